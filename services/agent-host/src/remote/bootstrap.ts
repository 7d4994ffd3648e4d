/**
 * What runs on the far side before the shell does. ssh is given a short command that holds no secret. That command
 * turns the echo off, greets the host, and evaluates what the host then types.
 */
import { basename } from 'node:path/posix';
import { markOf } from '../holder/marks.ts';
import type { Variables } from '../launch.ts';
import { FILL_FILE, REQUEST_FILE, SHELLS, SWITCH } from '../shell/injection.ts';
import { quote, type ShellName } from '../shell/quote.ts';
import bash from './courier.bash';
import fish from './courier.fish';
import zsh from './courier.zsh';
import { inPosixShell, signal } from './signals.ts';

const COURIERS = { bash, zsh, fish };
/** The script reaches its shell in a here-document, so it is never a file. */
const SCRIPT = '/dev/fd/3';

/** What is to run there. It is on the host's disk only until the far side has greeted. */
export interface Errand {
  secret: string;
  nonce: string;
  command: string[];
  /** With `orHome`, a directory that is gone is no failure. */
  cwd: string | undefined;
  orHome: boolean;
  env: Variables;
}

export interface Greeting {
  shell: string;
  machine: { host: string; os: string };
  /** Those of its variables that decide which start-up files are read. */
  env: Variables;
}

export function greeter(nonce: string): string {
  const os = '$(. /etc/os-release && printf "%s, " "$PRETTY_NAME")$(uname -srm)';
  return inPosixShell([
    'unset m n l s',
    `m=$(stty -g 2>/dev/null) && stty raw -echo -iexten || { printf "${signal(nonce, 'unable')}"; exit 0; }`,
    `{ printf "${signal(nonce, 'hello;%s;%s;%s;%s;%s;%s')}" "$SHELL" "$(uname -n)" "${os}" "$ZDOTDIR" "$ENV" "$HISTFILE"; } 2>/dev/null`,
    'n=$(printf "\\n.")',
    // What was typed ahead comes first.
    `while read -r l; do case $l in *${nonce}) break;; esac; done`,
    `while IFS= read -r l || exit; do case $l in ${nonce}) break;; esac; s=$s$l\${n%.}; done`,
    'stty "$m"',
    'eval "$s"',
  ]);
}

export function readGreeting([, shell, host = '', os = '', ZDOTDIR, ENV, HISTFILE]: string[]): Greeting {
  const set = Object.entries({ ZDOTDIR, ENV, HISTFILE }).filter((entry): entry is [string, string] => !!entry[1]);
  return {
    shell: shell || '/bin/sh',
    machine: { host: host.slice(0, 255), os: os.slice(0, 255) },
    env: Object.fromEntries(set),
  };
}

export function plainNotice(why: string): string {
  return `[ptyline: a plain terminal, without exec, the timeline or # questions: ${why}]`;
}

/** What the host types in answer, and the shell that then sends marks if all goes well. */
export function answerTo(greeting: Greeting, errand: Errand): { text: string; shell: ShellName | null } {
  const { nonce, command, cwd, orHome, env } = errand;
  const [program = greeting.shell, ...given] = command.length > 0 ? command : [greeting.shell, '-l'];
  const name = basename(program) as ShellName;
  const seen = { ...greeting.env, ...env };
  const switchedOff = /^(0|false|no|off)$/i.test(seen[SWITCH] ?? '');
  const known = Object.hasOwn(SHELLS, name);
  const plan = known && !switchedOff ? SHELLS[name].plan(given, seen, SCRIPT) : null;
  const fail = (why: string): string => `{ printf '%s\\n' ${word(why)}; exit 127; }`;
  const plain = (why: string | null): string[] => [
    `printf '${signal(nonce, 'plain;%s')}' ${word(why ?? '')}`,
    ...(why ? [`printf '%s\\n' ${word(plainNotice(why))}`] : []),
    `exec ${[program, ...given].map(word).join(' ')}`,
  ];
  const unless = (test: string, why: string): string[] => [`if ! ${test}`, 'then', ...plain(why), 'fi'];

  const lines = [
    ...(cwd === undefined
      ? []
      : [`cd ${directory(cwd)} 2>/dev/null || ${orHome ? ':' : fail(`Cannot start in ${cwd}: no such directory.`)}`]),
    ...Object.entries(env).map(([key, value]) => `export ${key}=${word(value)}`),
    `command -v ${word(program)} >/dev/null || ${fail(`Cannot execute ${JSON.stringify(program)}: command not found.`)}`,
  ];
  if (!plan) {
    const why = switchedOff ? `${SWITCH} is off` : `the shell there is ${name}, not bash, zsh or fish`;
    lines.push(...plain(command.length > 0 ? null : why));
    return { text: framed(nonce, lines), shell: null };
  }

  lines.push(...unless(`(test -r ${SCRIPT}) 2>/dev/null 3<<E\n.\nE`, 'that system has no /dev/fd'));
  if (name === 'bash') {
    const recent = `${word(program)} --norc -c '((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404))'`;
    lines.push(...unless(`BASH_ENV= ${recent}`, 'its bash is older than 4.4'));
  }
  if (name === 'zsh') lines.push(PRIVATE_ZDOTDIR, ...unless('[ -n "$d" ]', 'zsh found nowhere to write'), REMOVER);
  else lines.push(...Object.entries(plan.env).map(([key, value]) => `export ${key}=${word(value)}`));
  // fish sources only a regular file, or its stdin.
  const args = name === 'fish' ? [...plan.args.slice(0, -1), `command cat ${SCRIPT} | source`] : plan.args;
  const end = `END_${nonce}`;
  lines.push(`exec ${[program, ...args].map(word).join(' ')} 3<<'${end}'`, script(name, plan.startup, errand), end);
  return { text: framed(nonce, lines), shell: name };
}

/** zsh reads its start-up files from a directory only. This one holds a line without the secret, which removes it. */
const PRIVATE_ZDOTDIR = `for d in "$XDG_RUNTIME_DIR" "$TMPDIR" /tmp /dev/shm /var/tmp "$HOME"; do
  [ -d "$d" ] && d=$d/.ptyline-$$ && mkdir -m 700 "$d" 2>/dev/null || { d=; continue; }
  echo 'command rm -rf -- $ZDOTDIR; source ${SCRIPT}' >"$d/.zshenv" && break
  rm -rf "$d"; d=
done 2>/dev/null`;
/** For a link that drops before zsh has read it. */
const REMOVER = `( (trap '' HUP INT; while [ -d "$d" ] && kill -0 $$; do sleep 1; done; rm -rf "$d") >/dev/null 2>&1 & )
export ZDOTDIR="$d"`;

function script(shell: ShellName, startup: string[], { secret }: Errand): string {
  const words: Record<string, string> = {
    MARK: markOf(secret, '%s'),
    REQUEST: REQUEST_FILE,
    FILL: FILL_FILE,
    STARTUP: ['exec 3<&-', COURIERS[shell], ...startup].join('\n'),
  };
  const text = SHELLS[shell].text.replace(/@([A-Z]+)@/g, (found, name: string) => words[name] ?? found);
  return shell === 'fish' ? text + COURIERS.fish : text;
}

function framed(nonce: string, lines: string[]): string {
  return [nonce, ...lines, nonce, ''].join('\n');
}

function word(text: string): string {
  return quote('bash', text);
}

function directory(path: string): string {
  return /^~(\/|$)/.test(path) ? `"$HOME"/${word(path.slice(2))}` : word(path.replace(/^(?!\/)/, './'));
}
