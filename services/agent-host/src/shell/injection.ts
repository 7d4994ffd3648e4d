import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { markOf } from '../holder/marks.ts';
import { checkExecutable, type Origin, type Variables } from '../launch.ts';
import bash from './integration.bash';
import fish from './integration.fish';
import zsh from './integration.zsh';
import { quote, type ShellName } from './quote.ts';

/** Set to 0, false, no or off in a session's environment, it leaves the shell as it is. */
export const SWITCH = 'PTYLINE_SHELL_INTEGRATION';
/** In a session's directory: the script, until its shell has read it, and a run, until its shell has taken it. */
export const SCRIPT_DIRECTORY = 'shell';
export const REQUEST_FILE = 'request';
/** A suggestion, until the shell has put it on its line. */
export const FILL_FILE = 'suggestion';

/** How to start a shell so that it reads our script, and none of the user's files is touched. */
export interface Injection {
  /** `program` is its executable, and `args` are what it is really given. */
  shell: { name: ShellName; program: string; args: string[] };
  command: string[];
  env: Variables;
  script: { path: string; text: string };
}

/** `startup` is the part of the script that undoes the injection and reads what the shell would have read. */
export interface Plan {
  args: string[];
  env: Variables;
  startup: string[];
}

export const SHELLS = {
  bash: { file: 'init.bash', text: bash, plan: planBash },
  zsh: { file: '.zshenv', text: zsh, plan: planZsh },
  fish: { file: 'init.fish', text: fish, plan: planFish },
};

/** Null unless the command is an interactive bash, zsh or fish, by itself or after `env`, with flags that are known. */
export function inject(command: string[], { cwd, env }: Origin, directory: string, secret: string): Injection | null {
  const { at, seen } = skipEnv(command, env);
  const shell = basename(command[at] ?? '') as ShellName;
  if (!Object.hasOwn(SHELLS, shell) || /^(0|false|no|off)$/i.test(seen[SWITCH] ?? '')) return null;
  const path = join(directory, SCRIPT_DIRECTORY, SHELLS[shell].file);
  const plan = SHELLS[shell].plan(command.slice(at + 1), seen, path);
  if (!plan) return null;
  const words: Record<string, string> = {
    MARK: markOf(secret, '%s'),
    REQUEST: quote(shell, join(directory, REQUEST_FILE)),
    FILL: quote(shell, join(directory, FILL_FILE)),
    STARTUP: plan.startup.join('\n'),
  };
  const assignments = at > 0 ? Object.entries(plan.env).map(([name, value]) => `${name}=${value}`) : [];
  return {
    shell: { name: shell, program: checkExecutable(command[at] ?? '', { cwd, env: seen }), args: plan.args },
    command: [...command.slice(0, at), ...assignments, command[at] ?? '', ...plan.args],
    env: { ...env, ...(at === 0 && plan.env) },
    script: { path, text: SHELLS[shell].text.replace(/@([A-Z]+)@/g, (word, name: string) => words[name] ?? word) },
  };
}

export function writeScript({ script }: Injection): void {
  mkdirSync(dirname(script.path), { mode: 0o700 });
  writeFileSync(script.path, script.text, { mode: 0o600 });
}

/** Where the program is in `env [-i] [-u NAME] [NAME=VALUE]... PROGRAM`, and the environment that it gets. */
function skipEnv(command: string[], env: Variables): { at: number; seen: Variables } {
  if (basename(command[0] ?? '') !== 'env') return { at: 0, seen: env };
  const seen = new Map(Object.entries(env));
  for (let at = 1; ; at++) {
    const word = command[at] ?? '';
    const [, name, value = ''] = /^([^-=][^=]*)=(.*)$/s.exec(word) ?? [];
    if (name) seen.set(name, value);
    else if (['-i', '-', '--ignore-environment'].includes(word)) seen.clear();
    else if (word === '-u' || word === '--unset') seen.delete(command[++at] ?? '');
    else if (word !== '--') return { at, seen: Object.fromEntries(seen) };
  }
}

function restore(shell: ShellName, name: string, env: Variables): string {
  return env[name] === undefined ? `unset ${name}` : `${name}=${quote(shell, env[name])}`;
}

function planBash(given: string[], env: Variables, script: string): Plan | null {
  const args: string[] = [];
  let rcfile = '~/.bashrc';
  for (let at = 0; at < given.length; at++) {
    const word = given[at] ?? '';
    if (word === '--rcfile' || word === '--init-file') {
      const file = given[++at];
      if (file === undefined) return null;
      // `.` would look for a bare name along PATH.
      rcfile = file.startsWith('~/')
        ? `~/${quote('bash', file.slice(2))}`
        : quote('bash', file.replace(/^(?!\/)/, './'));
    } else if (/^[-+][abefhiklmsuvxBCEHPT]*[oO]$/.test(word) && given[at + 1] !== 'posix') {
      args.push(word, given[++at] ?? '');
    } else if (/^(--(login|norc|noprofile|verbose)|[-+][abefhiklmsuvxBCEHPT]+)$/.test(word)) {
      args.push(word);
    } else return null;
  }
  if (env.POSIXLY_CORRECT !== undefined) return null;
  const login = args.some((word) => /^(--login|-\w*l\w*)$/.test(word));
  if (!login && !args.includes('--norc'))
    return {
      args: ['--init-file', script, ...args],
      env: {},
      startup: [`if [[ -e ${rcfile} ]]; then . ${rcfile}; fi`],
    };

  // These ignore --init-file. In POSIX mode bash reads $ENV and nothing else, and is still a true login shell.
  const profiles = [
    'if [[ -e /etc/profile ]]; then . /etc/profile; fi',
    `${['~/.bash_profile', '~/.bash_login', '~/.profile'].map((file) => `if [[ -e ${file} ]]; then . ${file}; `).join('el')}fi`,
  ];
  return {
    args: ['--posix', ...args],
    env: { ENV: script.replace(/[$`\\]/g, '\\$&') },
    startup: [
      'set +o posix',
      'shopt -u inherit_errexit 2>/dev/null',
      restore('bash', 'ENV', env),
      ...(env.HISTFILE === undefined ? ['HISTFILE=~/.bash_history'] : []),
      ...(login && !args.includes('--noprofile') ? profiles : []),
    ],
  };
}

function planZsh(given: string[], env: Variables, script: string): Plan | null {
  // This is the default. It tells this zsh and its subshells from one that is started inside it.
  const args = ['--rcs'];
  let rcs = true;
  for (let at = 0; at < given.length; at++) {
    const word = given[at] ?? '';
    const option = word === '-o' ? given[++at] : /^--([\w-]+)$/.exec(word)?.[1];
    if (option === undefined && !/^[-+][adefgilmsuvxyEV]+$/.test(word)) return null;
    if (/^(emulate|help|version)$/.test(option ?? '')) return null;
    // With this option zsh would skip our file too, so the script sets it.
    if (option ? /^no[-_]?rcs$/i.test(option) : /^-.*f/.test(word)) rcs = false;
    if (option) args.push(...(/^no[-_]?rcs$/i.test(option) ? [] : [`--${option}`]));
    else if (!/^-f+$/.test(word)) args.push(word.startsWith('-') ? word.replaceAll('f', '') : word);
  }
  const own = '"${ZDOTDIR-$HOME}/.zshenv"';
  return {
    args,
    env: { ZDOTDIR: dirname(script) },
    startup: [restore('zsh', 'ZDOTDIR', env), rcs ? `if [[ -r ${own} ]]; then source ${own}; fi` : 'unsetopt rcs'],
  };
}

function planFish(given: string[], _env: Variables, script: string): Plan | null {
  for (let at = 0; at < given.length; at++) {
    const word = given[at] ?? '';
    if (/^(-[ilNP]*[Cf]|--init-command|--features)$/.test(word)) at++;
    else if (!/^(-[ilNP]+|--(interactive|login|no-config|private|(init-command|features)=.*))$/s.test(word))
      return null;
  }
  return { args: [...given, '--init-command', `source ${quote('fish', script)}`], env: {}, startup: [] };
}
