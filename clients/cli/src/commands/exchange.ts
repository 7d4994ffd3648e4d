import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { exportFile, formatIn, formatOfFile } from '../exchange/export.ts';
import { importCast } from '../exchange/import.ts';
import { usage, type Invocation } from '../invocation.ts';
import type { ReplayOptions } from '../replay/replay.ts';
import { speed, start } from '../replay/start.ts';

const FORMATS = { cast: ['asciicast'], text: ['txt', 'log'], raw: ['bin'], markdown: ['md'], html: ['htm'] };

interface ExportOptions {
  format?: keyof typeof FORMATS;
  output?: string;
  v3?: boolean;
}

export function addExchangeCommands(program: Command, invocation: Invocation): void {
  examples(
    program.command('replay').description("play a session's recording in this terminal"),
    'ptyline replay incident',
    'ptyline replay incident --from 12:30 --speed 4',
  )
    .argument('[SESSION]')
    .option('--speed <X>', 'how many times as fast', speed, 1)
    .option('--from <T>', 'start at an offset such as 90s or 1:30, or at a date and time', start)
    .option('--keep-idle', 'wait out long silences too')
    .addHelpText(
      'after',
      '\nKeys: space pauses, the arrows seek, n and p go between commands, + and - set the speed, q quits.',
    )
    .action((argument: string | undefined, options: ReplayOptions) => {
      const session = invocation.session(argument);
      return using(connectRelay(invocation), async (client) => {
        const { replay } = await import('../replay/replay.ts');
        return replay(invocation, client, session, options);
      });
    });

  examples(
    program.command('export').description("write a session's recording as a file"),
    'ptyline export incident -o incident.cast',
    'ptyline export incident --format markdown',
    'ptyline export incident -o incident.html',
  )
    .argument('[SESSION]')
    .option(
      '--format <FORMAT>',
      "cast, text, raw, markdown or html; by default the file's extension, or cast",
      formatIn(FORMATS),
    )
    .option('-o, --output <FILE>', 'write this file, and not standard output')
    .option('--v3', 'asciicast v3, and not v2')
    .action((session: string | undefined, { output, v3, ...given }: ExportOptions) => {
      const format = given.format ?? formatOfFile(FORMATS, output) ?? 'cast';
      if (v3 && format !== 'cast') throw usage('--v3 goes only with --format cast.');
      const input = { recording: invocation.session(session), format, version: v3 ? 3 : 2 };
      return exportFile(invocation, 'recording.export', input, output);
    });

  examples(
    program.command('import').description('store an asciicast (v1, v2 or v3) as a recording'),
    'ptyline import demo.cast',
    'gunzip -c night.cast.gz | ptyline import - --name night --workspace ops',
  )
    .argument('<FILE>', 'the .cast file, or - for standard input')
    .option('--name <NAME>', "the recording's name; by default the file's")
    .option('--workspace <W>', 'its workspace; by default your private one')
    .action((file: string, options: { name?: string; workspace?: string }) => importCast(invocation, file, options));
}
