import { Option, type Command } from 'commander';
import { examples } from '../arguments.ts';
import type { Invocation } from '../invocation.ts';
import type { CpOptions } from '../transfer/cp.ts';

export function addTransferCommands(program: Command, invocation: Invocation): void {
  examples(
    program.command('cp').description("copy files to, from or between hosts and SSH profiles' servers"),
    'ptyline cp web1:/var/log/app.log .',
    'ptyline cp --force app.conf web1:/etc/app/',
    'ptyline cp -r site router:             into the home directory there',
    'ptyline cp web1:dump.sql db2:restore/  through the relay, and not through this machine',
  )
    .usage('[options] SRC... DST')
    .argument('<PATH...>', 'one source or more, then the destination; a remote one is HOST:PATH or PROFILE:PATH')
    .option('-r, --recursive', 'copy directories; symlinks in them stay symlinks')
    .addOption(new Option('-R').implies({ recursive: true }).hideHelp())
    .option('-f, --force', 'replace files that are there')
    .option('-p, --preserve', 'modes and times are always kept')
    .option('--workspace <W>', 'where two places have the same name')
    .action(async (words: string[], { recursive, force, workspace }: CpOptions) =>
      (await import('../transfer/cp.ts')).cp(invocation, words, { recursive, force, workspace }),
    );
}
