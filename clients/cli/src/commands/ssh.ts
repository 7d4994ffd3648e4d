import { formatSshAddress } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { callRelay, connectRelay, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { importProfiles, type ImportFlags } from '../ssh/importing.ts';
import { addProfile, editProfile, testProfile, withSettings, type Flags } from '../ssh/profiles.ts';

const WHICH = ['--workspace <W>', 'its workspace, if several have a profile of that name'] as const;
const WHERE = ['--workspace <W>', 'whose operators may use it; by default your private one'] as const;
const HOST = ['--host <H>', 'the host that dials it; by default this machine'] as const;

/** Gives the `ssh` group. */
export function addSshCommands(program: Command, invocation: Invocation): Command {
  const call = callRelay(invocation);
  const ssh = examples(
    program.command('ssh').description('reach servers that run no host, through the ssh of one that does'),
    'ptyline ssh add db deploy@db.internal:2222 --workspace ops',
    'ptyline ssh add router admin@192.168.1.1 --host office --password',
    'ptyline ssh import --workspace ops',
    'ptyline ssh list',
    'ptyline ssh test db',
    'ptyline ssh trust db SHA256:nThbg6kXUpJWGl7E1IGOCspRomTxdCARLviKw6E5SY8',
    'ptyline ssh edit db --jump bastion --identity ~/.ssh/deploy',
    'ptyline ssh remove db',
  );

  withSettings(ssh.command('add').usage('[options] [NAME] [USER@]SERVER[:PORT]'))
    .argument('<NAME>', "by default the server's")
    .argument('[SERVER]', '[user@]server[:port], an ssh:// URL, or a Host of the ssh config')
    .description('add a profile')
    .option(...HOST)
    .option(...WHERE)
    .option('--no-test', 'do not try it; it is tried only in a terminal')
    .action((first: string, second: string | undefined, flags: Flags) =>
      addProfile(invocation, second === undefined ? { target: first } : { name: first, target: second }, flags),
    );

  ssh
    .command('list')
    .alias('ls')
    .description('list the profiles that you may use')
    .option('--workspace <W>', "only this workspace's")
    .action(async (flags: Flags) =>
      invocation.table(
        await call('ssh.list', flags),
        {
          NAME: ({ name }) => name,
          SERVER: (profile) => `${formatSshAddress(profile)}${profile.jump ? ` via ${profile.jump}` : ''}`,
          HOST: ({ host, open, online }) => `${host}${!open ? ' (closed)' : online ? '' : ' (offline)'}`,
          WORKSPACE: ({ workspace }) => workspace,
          LOGIN: ({ identity, secret }) => [identity, secret].filter(Boolean).join(', '),
        },
        'No SSH profiles. Add one with: ptyline ssh add NAME USER@SERVER, or: ptyline ssh import',
      ),
    );

  withSettings(ssh.command('edit'))
    .argument('<PROFILE>')
    .argument('[SERVER]', 'a new [user@]server[:port]')
    .description("change a profile; an option given as '' is cleared")
    .option('--name <NAME>', 'rename it')
    .option('--target <SERVER>', 'the same as SERVER')
    .option('--host <H>', 'the host that dials it')
    .option('--forget-secret', 'delete the stored password or passphrase')
    .option(...WHICH)
    .action((profile: string, target: string | undefined, flags: Flags) =>
      editProfile(invocation, profile, { ...flags, target: target ?? flags.target }),
    );

  ssh
    .command('remove')
    .alias('rm')
    .argument('<PROFILE>')
    .description('remove a profile and its secret')
    .option(...WHICH)
    .action(async (profile: string, { workspace }: Flags) => {
      const removed = await call('ssh.remove', { profile, workspace });
      invocation.result(removed, `Removed ${removed.name} (${formatSshAddress(removed)}).`);
    });

  ssh
    .command('test')
    .argument('<PROFILE>')
    .description('log in, or say why that fails')
    .option(...WHICH)
    .action((profile: string, { workspace }: Flags) =>
      using(connectRelay(invocation), (client) => testProfile(invocation, client, { profile, workspace })),
    );

  ssh
    .command('trust')
    .argument('<PROFILE>')
    .argument('<FINGERPRINT>')
    .description("trust the first key of a profile's server or jump host")
    .option(...WHICH)
    .action(async (profile: string, fingerprint: string, { workspace }: Flags) => {
      const trusted = await call('ssh.trust', { profile, fingerprint, workspace });
      invocation.result(trusted, trusted.added ? 'Trusted.' : `Nothing was added: ${trusted.name} has no unknown key.`);
    });

  ssh
    .command('import')
    .argument('[ALIAS...]', 'without any, it offers them all')
    .description("make profiles of the servers in a host's ssh config")
    .option('--all', 'import every one that is new, without asking')
    .option(...HOST)
    .option(...WHERE)
    .action((aliases: string[], flags: ImportFlags) => importProfiles(invocation, aliases, flags));

  return ssh;
}
