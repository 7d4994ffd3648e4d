import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { waitFor } from './machine.ts';

export const SHELLS = ['bash', 'zsh', 'fish'];

/** A two-line coloured prompt, `set -u`, vi mode, and hooks that print and keep a log, all without a fork. */
export const RC_FILES = {
  bash: {
    '.bashrc': String.raw`set -u -o vi
PS1='\[\e[32m\]status $?\[\e[0m\]\n> '
PROMPT_COMMAND='echo "after $?" >>~/hooks; echo from a hook'
trap 'echo "before $BASH_COMMAND" >>~/hooks' DEBUG
`,
  },
  zsh: {
    '.zshrc': String.raw`set -u; bindkey -v
PROMPT=$'%F{green}status %?%f\n> '
precmd() { echo "after $?" >>~/hooks; echo from a hook }
preexec() { echo "before $1" >>~/hooks; echo from a hook }
`,
    '.zshenv': 'skip_global_compinit=1\n',
  },
  fish: {
    '.config/fish/config.fish': `fish_vi_key_bindings
function fish_mode_prompt; end
function fish_prompt; set -l code $status; set_color green; echo status $code; set_color normal; echo -n '> '; end
function after --on-event fish_postexec; echo "after $status" >>~/hooks; echo from a hook; end
function before --on-event fish_preexec; echo "before $argv" >>~/hooks; echo from a hook; end
`,
    // Without this directory, fish starts a long job that fills it.
    '.local/share/fish/generated_completions/none': '',
  },
};

/** A shell with `RC_FILES` in a home of its own, at its first prompt. `start` is more input for `session.start`. */
export async function startShell(machine, client, shell, { env, ...start } = {}) {
  const home = mkdtempSync(join(machine.directory, shell));
  for (const [path, text] of Object.entries(RC_FILES[shell])) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  const { id: session, pid } = await client.call('session.start', {
    command: [shell],
    cwd: home,
    env: { HOME: home, LANG: 'C.UTF-8', ...env },
    ...start,
  });
  const screen = async () => (await client.call('session.view', { session })).lines.join('\n').trimEnd();
  const started = {
    session,
    pid,
    home,
    screen,
    exec: (command, more, options) => client.call('run.exec', { session, command, ...more }, options),
    refusal: (command, more) => started.exec(command, more).catch(({ code, message }) => `${code}: ${message}`),
    run: (command, options) => client.call('run.start', { session, command }, options),
    wait: ({ runId }, more) => client.insist('run.wait', { run: runId, ...more }),
    type: (data) => client.call('session.write', { session, data }),
    prompt: () => client.call('session.wait', { session, prompt: true }),
    commands: () => client.call('command.list', { session }),
    shows: (pattern) => waitFor(`${shell} to show ${pattern}`, async () => pattern.test(await screen())),
    file: (path) => (existsSync(join(home, path)) ? readFileSync(join(home, path), 'utf8') : null),
    create: (path, text = '') => writeFileSync(join(home, path), text),
  };
  await started.prompt();
  return started;
}

/** A command that prints `text` and waits until the file `name` exists. */
export const until = (name, text = 'waiting') => `sh -c 'echo ${text}; until [ -e ${name} ]; do sleep 0.02; done'`;
