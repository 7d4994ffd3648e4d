import type { Command } from 'commander';
import { examples, wholeNumber } from '../arguments.ts';
import type { Invocation } from '../invocation.ts';

export function addCallCommands(program: Command, invocation: Invocation): void {
  examples(
    program.command('call').description('call any method of the API; with none, list them'),
    'ptyline call',
    'ptyline call run.exec --schema',
    `ptyline call session.view '{"session":"build"}'`,
    'ptyline call session.start - < start.json',
  )
    .argument('[METHOD]')
    .argument('[JSON]', 'its input, or - to read that from stdin; -s fills in "session"')
    .option('--schema', "print the method's input and output as JSON Schema, and call nothing")
    .action(async (method: string | undefined, json: string | undefined, { schema }: { schema?: boolean }) => {
      if (method !== undefined && !schema) return (await import('../api/call.ts')).call(invocation, method, json);
      const { describeMethod, listMethods } = await import('../api/methods.ts');
      return method === undefined ? listMethods(invocation) : describeMethod(invocation, method);
    });

  examples(
    program.command('events').description('print the latest events, oldest first'),
    'ptyline events',
    'ptyline events --follow --json -s build',
  )
    .option('-f, --follow', 'go on with new ones, through restarts')
    .option('--limit <N>', 'how many of the latest to start with', wholeNumber, 20)
    .action(async (options: { follow?: boolean; limit: number }) =>
      (await import('../api/events.ts')).printEvents(invocation, options),
    );
}
