import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { shellWords } from '@ptyline/protocol';
import { osUser, type Environment } from '@ptyline/system';
import { mustRun, runTool, STOP_SECONDS, type Job, type Manager } from './manager.ts';

/** One word of a setting. `%` starts a specifier even inside quotes. */
function quote(word: string): string {
  if (/^[\w@+=:,./-]+$/.test(word)) return word;
  const escaped = word
    .replace(/[\\"]/g, '\\$&')
    .replace(/[\x00-\x1f\x7f]/g, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `"${escaped.replaceAll('%', '%%')}"`;
}

function renderUnit({ description, command, env }: Job): string {
  // systemd refuses these characters in a program's path. It expands `$` in the arguments alone.
  const [program = '', ...args] = /["'\\\x00-\x1f]/.test(command[0]) ? ['/usr/bin/env', ...command] : command;
  return `# Written by ptyline, and replaced at each install. Add your own settings with: systemctl --user edit

[Unit]
Description=${description}
# At boot its database or address may not be there yet, so it never gives up.
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=${[program, ...args.map((word) => word.split('$').join('$$'))].map(quote).join(' ')}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`)
  .join('\n')}
Restart=on-failure
RestartSec=2
TimeoutStopSec=${STOP_SECONDS}
SyslogIdentifier=ptyline
# Sessions are in this unit's cgroup. They outlive a stop, and one that runs out of memory stops nothing else.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
`;
}

export function systemd(name: string, given: Environment): Manager {
  // A shell from su or sudo lacks this, by which systemctl finds the user's manager.
  const env = { ...given, XDG_RUNTIME_DIR: given.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}` };
  const config = isAbsolute(given.XDG_CONFIG_HOME ?? '') ? (given.XDG_CONFIG_HOME ?? '') : join(homedir(), '.config');
  const unit = `${name}.service`;
  const systemctl = (...args: string[]): string[] => ['systemctl', '--user', ...args];
  return {
    name: unit,
    file: join(config, 'systemd/user', unit),
    hints: { restart: `systemctl --user restart ${unit}`, logs: `journalctl --user -u ${unit}` },
    render: renderUnit,
    async problem() {
      const { ok, missing, said } = await runTool(systemctl('show-environment'), env);
      if (ok) return null;
      if (missing) return 'This machine has no systemd.';
      return `No systemd user manager answers (${said}). Where systemd runs the machine, start yours with "${lingerCommand(env)}" and run this again.`;
    },
    async start() {
      for (const args of [['daemon-reload'], ['enable', unit], ['restart', unit]])
        await mustRun(systemctl(...args), env);
    },
    async stop(remove) {
      await mustRun(systemctl('disable', '--now', unit), env);
      remove();
      await mustRun(systemctl('daemon-reload'), env);
    },
    isRunning: async () => (await runTool(systemctl('is-active', unit), env)).ok,
  };
}

export const lingerCommand = (env: Environment): string =>
  `sudo loginctl enable-linger ${shellWords([osUser(env).name])}`;

/** Whether the user's manager runs while they are logged out. Null where there is no logind to ask. */
export async function isLingering(env: Environment, timeout?: number): Promise<boolean | null> {
  const { ok, stdout, said } = await runTool(
    ['loginctl', 'show-user', osUser(env).name, '--property=Linger'],
    env,
    timeout,
  );
  if (ok) return /\byes$/.test(stdout);
  return /not logged in or lingering|no user .* known/i.test(said) ? false : null;
}

/** Most systems let users do this for themselves. Gives whether it is on. */
export async function enableLingering(env: Environment): Promise<boolean> {
  if (await isLingering(env)) return true;
  return (await runTool(['loginctl', 'enable-linger', osUser(env).name, '--no-ask-password'], env)).ok;
}
