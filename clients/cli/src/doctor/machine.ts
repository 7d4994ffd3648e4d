import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { formatBytes } from '@ptyline/protocol';
import { isLocked, readEnrolment, type Home } from '@ptyline/system';
import type { Manager } from '../install/manager.ts';
import type { ServiceRecord } from '../install/record.ts';
import { isLingering, lingerCommand } from '../install/systemd.ts';
import type { Invocation } from '../invocation.ts';
import { before, fail, ok, skip, warn, type Finding } from './finding.ts';

/** One session's spool may take 256 MiB. */
const FREE = { warn: 1024 ** 3, fail: 128 * 1024 ** 2 };

export async function checkDisk(directory: string): Promise<Finding> {
  const { bavail, bsize, files, ffree } = await statfs(directory);
  const fix = 'Free some space, delete recordings or shorten their retention, or move PTYLINE_HOME to another disk.';
  if (files > 0 && ffree === 0) return fail(`The disk of ${directory} has no inodes left.`, fix);
  const free = bavail * bsize;
  const message = `${formatBytes(free)} is free for ${directory}.`;
  return free >= FREE.warn ? ok(message) : (free >= FREE.fail ? warn : fail)(message, fix);
}

export async function checkService(
  record: ServiceRecord | null,
  manager: Manager,
  home: Home,
  deadline: AbortSignal,
): Promise<Finding> {
  if (!record) return skip('None is installed. "ptyline up install" or "ptyline host install" keeps ptyline running.');
  const gone = [record.file, ...record.program].find((path) => !existsSync(path));
  if (gone) return fail(`${manager.name} cannot start again, since ${gone} is gone.`, `ptyline ${record.kind} install`);
  if (await before(deadline, manager.isRunning())) return ok(`${manager.name} is running.`);
  const problem = await before(deadline, manager.problem());
  if (problem && (await isLocked(record.kind === 'up' ? home.relay : home.host)))
    return skip(`No service manager answers, so something other than ${manager.name} is running ptyline.`);
  return fail(
    `${manager.name} is installed, and not running.`,
    problem ?? `See why with "${manager.hints.logs}", then: ${manager.hints.restart}`,
  );
}

export async function checkLingering({ home, env }: Invocation, installed: boolean, timeout: number): Promise<Finding> {
  if (process.platform === 'darwin')
    return skip('macOS has none: an agent runs while you are logged in. Turn automatic login on, and sleep off.');
  const lingering = await isLingering(env, timeout);
  if (lingering === null) return skip('No systemd-logind answers here.');
  if (lingering) return ok('It is on, so a service starts at boot and outlasts your logout.');
  if (installed) return fail('It is off, so logging out ends the service and its sessions.', lingerCommand(env));
  const message = 'It is off, so some systems end sessions when you log out.';
  return readEnrolment(home) ? warn(message, lingerCommand(env)) : skip(`${message} Installing a service turns it on.`);
}
