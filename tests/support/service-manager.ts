import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { shellWords } from '@ptyline/protocol';
import { ROOT } from './machine.ts';

/**
 * Puts stand-ins for systemctl, loginctl and launchctl first on a machine's PATH. They run one service. With `absent` set
 * there is no user manager, and with `strict` only root may enable lingering.
 */
export function standInManager(machine) {
  const directory = join(machine.directory, 'manager');
  const at = (name) => join(directory, name);
  mkdirSync(directory);
  for (const tool of ['systemctl', 'loginctl', 'launchctl']) {
    const command = shellWords([process.execPath, join(ROOT, 'tests/support/service-manager.cjs'), tool]);
    writeFileSync(at(tool), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  }
  Object.assign(machine.env, { MANAGER: directory, PATH: directory + delimiter + machine.env.PATH });
  const manager = {
    read: (name) => (existsSync(at(name)) ? readFileSync(at(name), 'utf8') : ''),
    set: (name, on) => (on ? writeFileSync(at(name), '') : rmSync(at(name), { force: true })),
    systemctl: (...args) => promisify(execFile)(at('systemctl'), ['--user', ...args], { env: machine.env }),
  };
  machine.onClose(() => (manager.set('absent', false), manager.read('pid') && manager.systemctl('stop')));
  return manager;
}
