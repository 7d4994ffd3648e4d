import type { Output, Policy } from '@ptyline/protocol';
import { Argument, Option, type Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { callRelay } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { localTime } from '../time.ts';
import { addApprovalCommands } from './approvals.ts';

export const POLICIES = ['observe', 'ask', 'auto'];

export function addAgentCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);
  const ttl = ['--ttl <D>', 'how long its token lasts (default: 366d)', seconds] as const;
  const issued = (agent: Output<'agent.create'>): void => {
    invocation.result(agent, agent.token);
    if (!invocation.options.json)
      invocation.note(
        `This token is shown only now. ${agent.name} uses it as PTYLINE_TOKEN, with PTYLINE_URL=${agent.url}`,
      );
  };

  const agent = examples(
    program.command('agent').description('set up, create, list and revoke agents'),
    'ptyline agent setup claude',
    'ptyline agent create deployer --workspace ops --policy ask',
    'ptyline agent list',
    'ptyline agent policy deployer auto --workspace staging',
    'ptyline agent rotate deployer',
    'ptyline agent revoke deployer',
  );
  agent
    .command('create')
    .argument('<NAME>')
    .description('create an agent of yours, and print its token')
    .requiredOption('--workspace <W>', 'where it works')
    .addOption(
      new Option(
        '--policy <POLICY>',
        'observe: only watch; ask (the default): a person approves each act; auto: act freely',
      ).choices(POLICIES),
    )
    .option(...ttl)
    .action(async (name: string, { ttl: ttlMs, ...options }: { workspace: string; policy?: Policy; ttl?: number }) =>
      issued(await call('agent.create', { name, ...options, ttlMs })),
    );
  agent
    .command('list')
    .alias('ls')
    .description('list your agents, and those in your workspaces')
    .action(async () =>
      invocation.table(
        await call('agent.list', {}),
        {
          NAME: ({ name }) => name,
          USER: ({ owner }) => owner,
          POLICIES: ({ policies }) => policies.map(({ workspace, policy }) => `${workspace}: ${policy}`).join(', '),
          'TOKEN EXPIRES': ({ assistant, expiresAt }) =>
            assistant ? 'no token' : expiresAt ? localTime(expiresAt).slice(0, 10) : 'revoked',
        },
        'No agents. Set one up with: ptyline agent setup claude',
      ),
    );
  agent
    .command('policy')
    .argument('<NAME>')
    .addArgument(new Argument('<POLICY>', 'none takes it out of the workspace').choices([...POLICIES, 'none']))
    .description('set what an agent may do in a workspace')
    .option('--workspace <W>', 'the workspace (default: the one that it was created in)')
    .action(async (name: string, policy: Policy | 'none', options: { workspace?: string }) => {
      const workspace = options.workspace ?? (await homeOf(name));
      invocation.result(
        await call('agent.policy', { agent: name, workspace, policy: policy === 'none' ? null : policy }),
        policy === 'none' ? `${name} is out of ${workspace}.` : `The policy of ${name} in ${workspace} is ${policy}.`,
      );
    });
  agent
    .command('rotate')
    .argument('<NAME>')
    .description('print a new token for your agent, and revoke its last')
    .option(...ttl)
    .action(async (name: string, options: { ttl?: number }) =>
      issued(await call('agent.rotate', { agent: name, ttlMs: options.ttl })),
    );
  agent
    .command('revoke')
    .argument('<NAME>')
    .description('revoke an agent, with its leases and approvals; its sessions stay')
    .action(async (name: string) => invocation.result(await call('agent.revoke', { agent: name }), `Revoked ${name}.`));

  addApprovalCommands(program, invocation);

  async function homeOf(ref: string): Promise<string> {
    const own = (await call('agent.list', {})).find(
      ({ id, name, mine }) => mine && (id === ref || name.toLowerCase() === ref.toLowerCase()),
    );
    if (!own?.workspace)
      throw usage(`Name the workspace with --workspace W. List agents and theirs with: ptyline agent list`);
    return own.workspace;
  }
}
