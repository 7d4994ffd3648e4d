import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { importCast } from '../exchange/import.ts';
import type { Invocation } from '../invocation.ts';

export function addExchangeCommands(program: Command, invocation: Invocation): void {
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
