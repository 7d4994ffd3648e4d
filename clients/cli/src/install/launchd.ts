import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shellWords } from '@ptyline/protocol';
import type { Environment, Home } from '@ptyline/system';
import { mustRun, runTool, STOP_SECONDS, type Job, type Manager } from './manager.ts';

const escape = (text: string): string => text.replace(/[&<>\r]/g, (special) => `&#${special.charCodeAt(0)};`);
const string = (text: string): string => `<string>${escape(text)}</string>`;

function renderAgent(label: string, log: string, { command, env }: Job): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by ptyline, and replaced at each install. -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    ${string(word)}`).join('\n')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([name, value]) => `    <key>${escape(name)}</key>${string(value)}`)
  .join('\n')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>${STOP_SECONDS}</integer>
  <key>StandardOutPath</key>${string(log)}
  <key>StandardErrorPath</key>${string(log)}
  <!-- Sessions outlive a stop, and are not throttled as background work. -->
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}

export function launchd(label: string, home: Home, env: Environment): Manager {
  const domain = `gui/${process.getuid?.()}`;
  const [target, log] = [`${domain}/${label}`, join(home.root, 'service.log')];
  const file = join(homedir(), 'Library/LaunchAgents', `${label}.plist`);
  const print = (what: string): ReturnType<typeof runTool> => runTool(['launchctl', 'print', what], env);

  /** bootout returns before the job has gone, and until then bootstrap fails with an I/O error. */
  async function unload(): Promise<void> {
    if (!(await print(target)).ok) return;
    await runTool(['launchctl', 'bootout', target], env);
    for (const giveUp = performance.now() + STOP_SECONDS * 1000; performance.now() < giveUp; await sleep(100))
      if (!(await print(target)).ok) return;
    await mustRun(['launchctl', 'bootout', target], env);
  }

  return {
    name: label,
    file,
    hints: { restart: `launchctl kickstart -k ${target}`, logs: shellWords(['tail', log]) },
    render: (job) => renderAgent(label, log, job),
    async problem() {
      const { ok, said } = await print(domain);
      if (ok) return null;
      return `launchd runs a user's agents only while they are logged in at the desktop (${said}). Log in there, and it starts.`;
    },
    async start() {
      await unload();
      await mustRun(['launchctl', 'enable', target], env);
      await mustRun(['launchctl', 'bootstrap', domain, file], env);
    },
    async stop(remove) {
      await unload();
      remove();
    },
    isRunning: async () => /^\s*state = running$/m.test((await print(target)).stdout),
  };
}
