import { VERSION } from '@ptyline/system';
import { Command } from 'commander';
import { examples, examplesOf } from './arguments.ts';
import { addAgentCommands } from './commands/agents.ts';
import { addAssistantCommands } from './commands/assistant.ts';
import { addAskCommands } from './commands/ask.ts';
import { addAuditCommands } from './commands/audit.ts';
import { addBackupCommands } from './commands/backup.ts';
import { addCallCommands } from './commands/call.ts';
import { addTransferCommands } from './commands/cp.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addEraseCommand } from './commands/erase.ts';
import { addExchangeCommands } from './commands/exchange.ts';
import { addFsCommands } from './commands/fs.ts';
import { addHistoryCommand } from './commands/history.ts';
import { addInputCommands } from './commands/input.ts';
import { addLeaseCommands } from './commands/lease.ts';
import { addLoginCommands } from './commands/login.ts';
import { addMcpCommands } from './commands/mcp.ts';
import { addMemoryCommands } from './commands/memory.ts';
import { addNotifyCommands } from './commands/notify.ts';
import { addNotesCommands } from './commands/notes.ts';
import { addOutputCommand } from './commands/output.ts';
import { addRecordingCommands } from './commands/recordings.ts';
import { addRunCommands } from './commands/runs.ts';
import { addScreenCommands } from './commands/screen.ts';
import { addSearchCommand } from './commands/search.ts';
import { addServiceCommands } from './commands/services.ts';
import { addSessionCommands } from './commands/sessions.ts';
import { addSharingCommands } from './commands/sharing.ts';
import { addSshRunCommand } from './commands/ssh-run.ts';
import { addSshCommands } from './commands/ssh.ts';
import { addStartingCommands } from './commands/starting.ts';
import { addSummariseCommand } from './commands/summarise.ts';
import { addTeamCommands } from './commands/team.ts';
import type { GlobalOptions, Invocation } from './invocation.ts';
import { addNetworkOption } from './network.ts';

/** Every command, with its options and help. */
export function programFor(invocation: Invocation): Command {
  const program = new Command('ptyline')
    .description('Share real terminals through a relay of your own.')
    .version(VERSION)
    .option('-s, --session <NAME>', 'the session: a name, host/name or an id')
    .option('--json', 'print JSON')
    .option('--local', "use this machine's host directly, and no relay")
    .option('--agent <NAME>', 'act as this agent, and never as yourself')
    .option('--idempotency-key <KEY>', 'repeating a command with this key does it only once')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .addHelpText('afterAll', ({ command }) => examplesOf(command))
    .exitOverride()
    .hook('preAction', () => void (invocation.options = program.opts<GlobalOptions>()));
  examples(
    program,
    'ptyline up                  run a relay and a host, and print a login link',
    'ptyline new incident        start a shell and attach; Ctrl-\\ opens the menu',
    'ptyline attach incident     join it from somewhere else',
  );

  for (const add of [
    addNetworkOption,
    addStartingCommands,
    addSessionCommands,
    addSharingCommands,
    (program: Command, invocation: Invocation) => addSshRunCommand(addSshCommands(program, invocation), invocation),
    addInputCommands,
    addScreenCommands,
    addOutputCommand,
    addRunCommands,
    addHistoryCommand,
    addFsCommands,
    addTransferCommands,
    addLeaseCommands,
    addAgentCommands,
    addAssistantCommands,
    addNotifyCommands,
    addMcpCommands,
    addCallCommands,
    addRecordingCommands,
    addSearchCommand,
    addNotesCommands,
    addAskCommands,
    addMemoryCommands,
    addSummariseCommand,
    addExchangeCommands,
    addEraseCommand,
    addAuditCommands,
    addServiceCommands,
    addDoctorCommand,
    addBackupCommands,
    addLoginCommands,
    addTeamCommands,
  ])
    add(program, invocation);

  examples(program.command('version').description('print the version'), 'ptyline version').action(() =>
    invocation.result({ version: VERSION }, `ptyline ${VERSION}`),
  );

  return program;
}
