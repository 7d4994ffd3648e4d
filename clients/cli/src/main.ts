/** The CLI's entry point. */
import { toPtylineError } from '@ptyline/protocol';
import { CommanderError, type Command } from 'commander';
import { explainFailure } from './failure.ts';
import { Invocation, usage } from './invocation.ts';
import { programFor } from './program.ts';

const [, script = '', ...args] = process.argv;
const invocation = new Invocation(script, args, process.env);

// A reader that has seen enough, such as head(1), is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') invocation.note(`ptyline: ${toPtylineError(error).message}`);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});
process.stderr.on('error', () => undefined);

const program = programFor(invocation);

/** As far down as the arguments name a command. */
function helpFor(command: Command): string {
  const named = command.commands.find((each) => [each.name(), ...each.aliases()].includes(command.args[0] ?? ''));
  return `${command.name()} ${named ? helpFor(named) : '--help'}`;
}

async function run(): Promise<void> {
  try {
    await program.parseAsync(args[0] === '-v' ? ['version'] : args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) invocation.fail(await explainFailure(invocation, error));
    else if (error.exitCode !== 0)
      invocation.fail(
        usage(
          error.code === 'commander.help'
            ? 'Name a command.'
            : `${error.message.replace(/^error: /, '')}\nSee: ${helpFor(program)}`,
        ),
      );
  }
  // A service leaves its sockets and timers behind, and a pipe may still be taking the result.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
  );
  process.exit();
}
void run();
