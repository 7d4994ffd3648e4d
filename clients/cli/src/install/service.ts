/** Puts a service in place, or takes it away. */
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { PtylineError, shellWords, toPtylineError } from '@ptyline/protocol';
import { listenOn, readIfPresent, replaceFile, writeJson, type Home } from '@ptyline/system';
import type { Invocation } from '../invocation.ts';
import { asArguments, pick, type Variables } from '../launch/flags.ts';
import { installSocket } from '../launch/managed.ts';
import type { Report } from '../launch/service.ts';
import { launchd } from './launchd.ts';
import { serviceName, type Job, type Manager } from './manager.ts';
import { copyIn, lastingNode, lastingPath, lastingScript } from './program.ts';
import { readRecord, recordFile, type Kind, type ServiceRecord } from './record.ts';
import { enableLingering, systemd } from './systemd.ts';

/** Milliseconds for a service to show that its process is there, and then to be ready. */
const WAIT = { process: 8000, ready: 120_000 };
const DESCRIPTIONS = { up: 'ptyline relay and host', host: 'ptyline host' };

export interface Installed<Ready> {
  manager: Manager;
  /** Null where there is no such thing. */
  lingering: boolean | null;
  /** Null if the service runs, and has not said yet that it is ready. */
  ready: Ready | null;
}

export function managerOf(kind: Kind, { home, env }: Pick<Invocation, 'home' | 'env'>): Manager {
  const name = serviceName(kind, home);
  return process.platform === 'darwin' ? launchd(name, home, env) : systemd(name, env);
}

/** `makeWay` stops whatever runs in the service's place. If the service does not start, the one before it comes back. */
export async function installService<Ready>(
  invocation: Invocation,
  { kind, settings, makeWay }: { kind: Kind; settings: Variables; makeWay: () => Promise<unknown> },
): Promise<Installed<Ready>> {
  const { home, env, script } = invocation;
  const manager = managerOf(kind, invocation);
  // Lingering starts the manager of a user who has never logged in.
  const lingering = process.platform === 'darwin' ? null : await enableLingering(env);
  const problem = await manager.problem();

  const program: ServiceRecord['program'] = [lastingNode(env), lastingScript(script, home)];
  // Node reads this one as it starts.
  const needed = { PTYLINE_HOME: home.root, ...pick(settings, (name) => name === 'NODE_EXTRA_CA_CERTS') };
  const job: Job = {
    description: DESCRIPTIONS[kind],
    command: [...program, kind, ...asArguments(settings), '--service'],
    env: { ...needed, PATH: lastingPath(env).join(delimiter) },
  };
  const [unit, record] = [readIfPresent(manager.file), readRecord(home)];
  mkdirSync(dirname(manager.file), { recursive: true });
  replaceFile(manager.file, manager.render(job));
  writeJson(recordFile(home), { kind, file: manager.file, program, settings } satisfies ServiceRecord);
  if (problem)
    throw new PtylineError(
      'unreachable',
      `Wrote ${manager.file}, and cannot start it. ${problem}
Another supervisor can run this command instead. To keep sessions, it must stop only that process:
  ${shellWords(['env', ...Object.entries(needed).map((pair) => pair.join('=')), ...job.command])}`,
    );

  try {
    await makeWay();
    return { manager, lingering, ready: await start<Ready>(manager, home) };
  } catch (error) {
    const { code, message } = toPtylineError(error);
    const undoing = unit && record ? restore(manager, home, unit, record) : remove(manager, home, true);
    const outcome = await undoing.then(
      () => (unit && record ? 'The service is back on its earlier settings.' : 'No service was installed.'),
      (second: Error) => `Undoing the install failed too: ${second.message}`,
    );
    throw new PtylineError(code, `${message}\n${outcome} Sessions keep running.`);
  }
}

/** Null if there was none. It is not `stopped` where no manager answers. */
export async function uninstallService(
  invocation: Invocation,
  kind: Kind,
): Promise<{ name: string; stopped: boolean } | null> {
  const manager = managerOf(kind, invocation);
  if (!existsSync(manager.file) && readRecord(invocation.home)?.kind !== kind) return null;
  const stopped = existsSync(manager.file) && (await manager.problem()) === null;
  await remove(manager, invocation.home, stopped);
  return { name: manager.name, stopped };
}

async function start<Ready>(manager: Manager, home: Home): Promise<Ready | null> {
  const server = createServer();
  const connected = new Promise<{ said: Promise<string> }>((resolve) =>
    server.once('connection', (socket) => resolve({ said: text(socket).catch(() => '') })),
  );
  rmSync(installSocket(home), { force: true });
  await listenOn(server, installSocket(home));
  try {
    await manager.start();
    const service = await Promise.race([connected, sleep(WAIT.process, null)]);
    const said = service && (await Promise.race([service.said, sleep(WAIT.ready, null)]));
    if (said === null && (await manager.isRunning())) return null;
    const report = JSON.parse(said || '{}') as Report<Ready>;
    if ('ready' in report) return report.ready;
    if ('error' in report) throw PtylineError.from(report.error);
    throw new PtylineError('internal', `The service ended as it started. See why with: ${manager.hints.logs}`);
  } finally {
    server.close();
    rmSync(installSocket(home), { force: true });
  }
}

async function restore(manager: Manager, home: Home, unit: Buffer, record: ServiceRecord): Promise<void> {
  replaceFile(manager.file, unit);
  writeJson(recordFile(home), record);
  await start(manager, home);
}

async function remove(manager: Manager, home: Home, loaded: boolean): Promise<void> {
  const forget = (): void => {
    for (const path of [manager.file, recordFile(home), copyIn(home)]) rmSync(path, { recursive: true, force: true });
  };
  if (loaded) await manager.stop(forget);
  else forget();
}
