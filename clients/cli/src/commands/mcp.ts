import { Option, type Command } from 'commander';
import { examples } from '../arguments.ts';
import type { Invocation } from '../invocation.ts';
import { chooseRelay } from '../login.ts';
import type { Wishes } from '../setup/identity.ts';
import { POLICIES } from './agents.ts';

/** What an agent's own client needs: MCP, the guide, its configuration and its hooks. */
export function addMcpCommands(program: Command, invocation: Invocation): void {
  examples(
    program.command('mcp').description('serve MCP on stdin and stdout, as an agent and never as yourself'),
    'ptyline mcp --agent claude',
    'PTYLINE_URL=https://ptyline.example.com PTYLINE_TOKEN=TOKEN ptyline mcp',
  ).action(async () => (await import('../mcp/serve.ts')).serve(invocation));

  const agent = program.commands.find((command) => command.name() === 'agent');
  if (!agent) throw new Error('The agent command has to be added first.');

  examples(
    agent
      .command('setup')
      .description("make an agent on this machine, and configure its client's MCP, skill and hooks")
      .argument('<CLIENT>', 'claude, codex or cursor'),
    'ptyline agent setup claude',
    'ptyline agent setup codex --policy auto --workspace builds',
  )
    .option('--name <NAME>', "the agent's name (default: the client's)")
    .addOption(new Option('--policy <POLICY>', 'what it may do (default: ask)').choices(POLICIES))
    .option('--workspace <W>', 'where its sessions start (default: a new workspace, named after it)')
    .action(async (client: string, wishes: Wishes) =>
      (await import('../setup/setup.ts')).setUp(invocation, client, wishes),
    );

  examples(agent.command('guide').description('print the guide for agents'), 'ptyline agent guide').action(async () => {
    const { guide } = await import('@ptyline/mcp');
    const text = guide((invocation.options.local ? null : chooseRelay(invocation))?.url ?? null);
    invocation.result({ guide: text }, ...text.trimEnd().split('\n'));
  });

  // Wrong usage exits with 2, which a client would take as an order to block its tool.
  examples(
    program
      .command('hook')
      .description("report an agent's step, read from stdin, to the session that it runs in")
      .argument('[CLIENT]', 'claude, codex or cursor', 'agent'),
    'ptyline hook claude < payload.json',
  )
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (client: string) => (await import('../hook/hook.ts')).runHook(invocation, client));
}
