import type { Output, Role } from '@ptyline/protocol';
import { Option, type Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { callRelay } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { localTime } from '../time.ts';
import { addReopenCommand } from './reopen.ts';
import { addWorkspaceRecordingCommand } from './workspace-recording.ts';

const roleOption = (): Option =>
  new Option('--role <ROLE>', 'what they may do there').choices(['observer', 'operator', 'admin']);

/** Users, tokens and workspaces. */
export function addTeamCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);
  const invitation = (invited: Output<'user.invite'>): void => {
    invocation.result(invited, invited.link);
    if (!invocation.options.json)
      invocation.note(
        `Send this to ${invited.name}. It works once, for 7 days, in a browser or with: ptyline login LINK`,
      );
  };

  const user = examples(
    program.command('user').description('add, invite, list and remove users'),
    'ptyline user add reviewer --workspace ops --role observer',
    'ptyline user invite reviewer',
    'ptyline user list',
    'ptyline user remove reviewer',
  );
  user
    .command('add')
    .argument('<NAME>')
    .description('create a user and print their invitation link')
    .option('--workspace <W>', 'a workspace to add them to')
    .addOption(roleOption())
    .option('--admin', 'make them a relay admin')
    .action(async (name: string, options: { workspace?: string; role?: Role; admin?: boolean }) => {
      if (options.role && !options.workspace) throw usage('A role is in a workspace. Add --workspace W.');
      invitation(await call('user.add', { name, ...options }));
    });
  user
    .command('invite')
    .argument('<NAME>')
    .description('print a new link, with which a user chooses a new password')
    .action(async (name: string) => invitation(await call('user.invite', { user: name })));
  user
    .command('list')
    .alias('ls')
    .description('list the users')
    .action(async () =>
      invocation.table(
        await call('user.list', {}),
        {
          NAME: ({ name }) => name,
          ROLE: ({ admin }) => (admin ? 'relay admin' : 'user'),
          PASSWORD: ({ hasPassword }) => (hasPassword ? 'set' : 'not set'),
        },
        'No users.',
      ),
    );
  user
    .command('remove')
    .argument('<NAME>')
    .description('remove a user, with their tokens and hosts')
    .action(async (name: string) => invocation.result(await call('user.remove', { user: name }), `Removed ${name}.`));

  const token = examples(
    program.command('token').description('create, list and revoke tokens'),
    'ptyline token create --ttl 8h --label deploy',
    'ptyline token list',
    'ptyline token revoke ID',
  );
  token
    .command('create')
    .description('print a new token')
    .option('--user <NAME>', 'for another user; for relay admins, and audited')
    .option('--ttl <D>', 'how long it lasts (default: 30d)', seconds)
    .option('--label <TEXT>', 'what it is for')
    .option('--no-renew', 'cut an attached view too when it expires')
    .action(
      async ({ user: name, ttl, label, renew }: { user?: string; ttl?: number; label?: string; renew: boolean }) => {
        const created = await call('token.create', { user: name, ttlMs: ttl, label, renews: renew });
        invocation.result(created, created.token);
        if (!invocation.options.json)
          invocation.note(
            `It is ${created.user}'s, expires at ${created.expiresAt}, and is shown only now. Its id is ${created.id}.`,
          );
      },
    );
  token
    .command('list')
    .alias('ls')
    .description('list logins and tokens')
    .action(async () =>
      invocation.table(
        await call('token.list', {}),
        {
          ID: ({ id, current }) => (current ? `${id} *` : id),
          KIND: ({ kind }) => kind,
          USER: ({ user: name }) => name,
          'ISSUED BY': ({ issuedBy }) => issuedBy,
          EXPIRES: ({ expiresAt }) => localTime(expiresAt),
          LABEL: ({ label }) => label,
        },
        'No tokens.',
      ),
    );
  token
    .command('revoke')
    .argument('<ID>')
    .description('revoke a login or token, and cut its views')
    .action(async (id: string) => invocation.result(await call('token.revoke', { id }), `Revoked ${id}.`));

  const workspace = examples(
    program.command('workspace').description('create workspaces, and choose their members and hosts'),
    'ptyline workspace create ops',
    'ptyline workspace add ops oncall --role operator',
    'ptyline workspace allow-host ops build-box',
    'ptyline workspace list',
    'ptyline workspace reopen ops',
    'ptyline workspace remove ops oncall',
    'ptyline workspace deny-host ops build-box',
  );
  workspace
    .command('create')
    .argument('<NAME>')
    .description('create a workspace')
    .action(async (name: string) =>
      invocation.result(
        await call('workspace.create', { name }),
        `Created ${name}. Open a host to it with: ptyline workspace allow-host ${name} HOST`,
      ),
    );
  workspace
    .command('list')
    .alias('ls')
    .description('list your workspaces')
    .action(async () =>
      invocation.table(
        await call('workspace.list', {}),
        {
          NAME: ({ name }) => name,
          'YOUR ROLE': ({ role }) => role,
          HOSTS: ({ hosts }) => hosts.join(', '),
          MEMBERS: ({ members }) => members.map(({ name, role }) => `${name} (${role})`).join(', '),
        },
        'No workspaces.',
      ),
    );
  workspace
    .command('add')
    .argument('<W>')
    .argument('<USER>')
    .description('add a member, or change their role')
    .addOption(roleOption().makeOptionMandatory())
    .action(async (where: string, who: string, { role }: { role: Role }) =>
      invocation.result(
        await call('workspace.add', { workspace: where, user: who, role }),
        `${who} is now an ${role} in ${where}.`,
      ),
    );
  workspace
    .command('remove')
    .argument('<W>')
    .argument('<USER>')
    .description('remove a member')
    .action(async (where: string, who: string) =>
      invocation.result(
        await call('workspace.remove', { workspace: where, user: who }),
        `Removed ${who} from ${where}.`,
      ),
    );
  workspace
    .command('allow-host')
    .argument('<W>')
    .argument('<HOST>')
    .description("let the workspace's operators start shells on your host")
    .action(async (where: string, host: string) =>
      invocation.result(await call('workspace.allowHost', { workspace: where, host }), `${host} is open to ${where}.`),
    );
  workspace
    .command('deny-host')
    .argument('<W>')
    .argument('<HOST>')
    .description('close your host to the workspace')
    .action(async (where: string, host: string) => {
      const closed = await call('workspace.denyHost', { workspace: where, host });
      invocation.result(
        closed,
        `${host} is closed to ${where}.`,
        ...closed.moved.map((name) => `${name} moved to your private workspace.`),
      );
    });
  addReopenCommand(workspace, invocation);
  addWorkspaceRecordingCommand(workspace, invocation);
}
