import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { PtylineError } from '@ptyline/protocol';
import { problemWith, type Variables } from '../launch.ts';
import type { Injection } from './injection.ts';
import { quote, type ShellName } from './quote.ts';

/** A command of plain words is whole, which spares starting a shell to parse it. */
const PLAIN_WORDS = /^[\w./][\w ./:,@%+=-]*$/;
const KEYWORD =
  /(^| )(if|then|elif|else|fi|for|foreach|select|while|until|repeat|do|done|case|esac|function|coproc|time|end)( |$)/;
/** In a script zsh lets these go without what should follow, and at its prompt it waits for more. */
const ZSH_MAY_WAIT =
  /(^|[\n;&|({!]|\btime)[ \t]*(if|for|foreach|select|while|until|repeat|function)\b|\(\)|(&&|\|\|)[ \t]*(#|$)/m;
const ONLY_COMMENTS = /^(\s*#.*(\n|$))*\s*$/;
const OPEN_QUOTE = /looking for matching `["'`]'|unmatched ["'`]|quotes are not balanced/;
const PARSE_ONLY = { bash: ['--norc', '-O', 'extglob', '-n'], zsh: ['-f', '-n'], fish: ['--no-config', '-n'] };
const PARSE_TIMEOUT = 5000;
const SHELL_DIRECTORIES = ['/opt/homebrew/bin', '/usr/local/bin', '/usr/bin', '/bin'];

/** For a shell on another machine: its namesake here, or else sh, whose language bash and zsh include. */
export function parserFor(name: ShellName): string {
  return SHELL_DIRECTORIES.map((each) => join(each, name)).find((path) => !problemWith(path, 'file')) ?? '/bin/sh';
}

/**
 * Whether the shell's editor can be given the command as it stands. If not it goes through `eval`, which neither
 * waits for more lines nor goes on after a syntax error. `directory` is the session's.
 */
export async function isWhole(
  { name, program }: Injection['shell'],
  command: string,
  directory: string,
): Promise<boolean> {
  if (PLAIN_WORDS.test(command) && !KEYWORD.test(command)) return true;
  if (ONLY_COMMENTS.test(command)) return false;
  // fish cannot read a script from Node's pipes, which are sockets, and an argument would be shown by `ps`.
  const path = join(directory, `parse-${randomUUID()}`);
  const standIn = basename(program) === 'sh';
  let complaint: string | null;
  try {
    // An open here-document or a trailing backslash swallows the closing word, and so shows as an error.
    writeFileSync(path, name === 'fish' ? command : `f() { if :; then\n${command}\nfi; }\n`, { mode: 0o600 });
    complaint = await new Promise((resolve) => {
      execFile(
        program,
        [...(standIn ? ['-n'] : PARSE_ONLY[name]), path],
        { env: { LC_ALL: 'C' }, timeout: PARSE_TIMEOUT },
        (error, _out, stderr) => resolve(error || stderr ? stderr : null),
      );
    });
  } finally {
    rmSync(path, { force: true });
  }
  if (complaint && !standIn && OPEN_QUOTE.test(complaint))
    throw new PtylineError(
      'invalid_input',
      'The command has a quote that is never closed, so nothing was typed. Close it.',
    );
  return complaint === null && !(name === 'zsh' && ZSH_MAY_WAIT.test(command));
}

export function checkNames(env: Variables): void {
  const bad = Object.keys(env).find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (bad !== undefined)
    throw new PtylineError(
      'invalid_input',
      `A shell cannot set ${JSON.stringify(bad.slice(0, 80))}. A variable's name is letters, digits and "_".`,
    );
}

/** What goes into the editor. It names the variables, whose values the shell has apart, so that they are not echoed. */
export function lineFor(
  shell: ShellName,
  { command, whole, cwd, names }: { command: string; whole: boolean; cwd: string | null; names: string[] },
): string {
  const evaluate = `eval ${quote(shell, command.replace(/^-/, ' -'))}`;
  if (cwd === null && names.length === 0) {
    if (shell !== 'bash') return whole ? command : evaluate;
    // A line that ends too soon inside `eval` makes bash 5.0 exit, and upsets the parser of later ones.
    if (!whole) return `(${evaluate})`;
    // Each line in bash's editor is a command of its own, so Ctrl-C would stop one and start the next.
    return command.includes('\n') ? `{ ${command}\n}` : command;
  }
  const steps =
    shell === 'fish'
      ? [
          cwd && `__ptyline_cd ${quote(shell, cwd)}`,
          ...names.map((name, at) => `set -lx ${name} $__ptyline_env[${at + 1}]`),
        ]
      : [
          cwd && `builtin cd ${shell === 'zsh' ? '-q ' : ''}${quote(shell, cwd)}`,
          ...names.map((name, at) => `export ${name}="\${__ptyline_env[${at + 1}]}"`),
        ];
  const line = [...steps.filter(Boolean), evaluate].join(' && ');
  return shell === 'fish' ? `begin; ${line}; end` : `(${line})`;
}
