import { setTimeout as sleep } from 'node:timers/promises';
import { relayUrl } from '@ptyline/client';
import { rememberProxy } from '@ptyline/client/network';
import { connectToHost } from '@ptyline/client/node';
import { PtylineError } from '@ptyline/protocol';
import { isListening, isLocked, readEnrolment, type Home, type HostLaunch, type RunningHost } from '@ptyline/system';
import { usage, type Invocation } from '../invocation.ts';
import type { Tell } from './managed.ts';
import { loadService, starting, stopRequested, tellParent } from './service.ts';

export interface HostOptions {
  url?: string;
  code?: string;
  onDemand?: boolean;
  supervised?: boolean;
}

export interface HostReady {
  hostId: string | null;
  pid: number;
  online: boolean;
}

/** The ready line waits this long for a relay that does not answer. The host goes on trying. */
const ONLINE_WAIT = 3000;
const STOP_TIMEOUT = 10_000;

/** The address to enrol at, or the new address of the relay that the host has. */
export function relayToJoin({ home, env }: Invocation, { url, code }: HostOptions): string | undefined {
  const address = url ?? (code && env.PTYLINE_URL);
  if (code ? !address : url && !readEnrolment(home))
    throw usage('To enrol, give both --url and --code. Get a code with: ptyline host enroll --name NAME');
  return address;
}

/** Under a service manager, `tell` takes the ready line in place of stdout. */
export async function runHost(invocation: Invocation, options: HostOptions, tell?: Tell): Promise<void> {
  const { home, env } = invocation;
  const { code, onDemand = false, supervised = false } = options;
  let online = false;
  let stoppedItself: () => void = () => undefined;
  const selfStopped = new Promise<'itself'>((resolve) => (stoppedItself = () => resolve('itself')));

  const host = await starting(async () => {
    const address = relayToJoin(invocation, options);
    if (!onDemand) await stopHost(home, 'if on demand');
    const start = await loadService<HostLaunch, RunningHost>('host');
    const running = await start({
      home,
      env,
      onDemand,
      url: address ? relayUrl(address) : undefined,
      code,
      stopped: stoppedItself,
    });
    // One that a command or a service manager started serves its socket whatever the relay says.
    if (onDemand) return running;
    const enrolment = readEnrolment(home);
    if (enrolment) rememberProxy(enrolment.url, invocation);
    const accepted = running.online.then(() => (online = enrolment !== null));
    await Promise.race([
      tell ? accepted.catch(() => undefined) : accepted,
      ...(supervised ? [] : [sleep(ONLINE_WAIT)]),
    ]);
    return running;
  });

  const stopped = stopRequested(supervised);
  const ready = { hostId: host.hostId, pid: process.pid };
  if (tell) await tell({ ready: { ...ready, online } satisfies HostReady });
  else if (supervised || onDemand) await tellParent({ ready });
  else
    invocation.result(
      ready,
      `The host is running (pid ${process.pid})${host.hostId ? '' : ', with no relay'}. Ctrl-C stops it; sessions keep running.`,
    );
  if ((await Promise.race([stopped, selfStopped])) === 'itself') await tellParent({ stopped: true });
  else await host.close();
}

/** Gives the pid of the host that it stopped, or null. */
export async function stopHost(home: Home, which: 'any' | 'if on demand'): Promise<number | null> {
  const giveUp = performance.now() + STOP_TIMEOUT;
  const waitFor = async (condition: () => Promise<boolean>): Promise<void> => {
    while (!(await condition())) {
      if (performance.now() > giveUp) throw new PtylineError('timeout', "This machine's host does not answer.");
      await sleep(20);
    }
  };
  // One that is starting or stopping has the lock and no socket.
  await waitFor(async () => (await isListening(home.hostSocket)) || !(await isLocked(home.host)));
  if (!(await isListening(home.hostSocket))) return null;
  const client = connectToHost(home.hostSocket);
  try {
    if (which !== 'any' && !(await client.call('host.describe', {})).onDemand) return null;
    const { pid } = await client.call('host.stop', {});
    await waitFor(async () => !(await isLocked(home.host)));
    return pid;
  } finally {
    client.close();
  }
}
