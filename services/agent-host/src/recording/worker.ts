/** The thread that makes chunks and uploads them. It keeps nothing that it could not get again from the relay. */
import { setPriority } from 'node:os';
import { getEnvironmentData, parentPort, workerData } from 'node:worker_threads';
import { dialFrom, type Place } from '@ptyline/client/network';
import { connectToRelay } from '@ptyline/client/node';
import { hasCode, PtylineError, toPtylineError, type Peer } from '@ptyline/protocol';
import type { Job, Outcome, Progress } from './job.ts';
import { Take } from './take.ts';

/** Recorders that are kept between turns. Each has an emulator, of a megabyte or two. */
const MOST_KEPT = 64;
const NICENESS = 5;

try {
  // Elsewhere a priority is the whole process's.
  if (process.platform === 'linux') setPriority(NICENESS);
} catch {
  // The host's own is lower already.
}

dialFrom(getEnvironmentData('place') as Place);
const { url, token } = workerData as { url: string; token: string };
const credentials = { token: () => Promise.resolve(token) };
const client = connectToRelay(url, { reconnect: true, credentials }, 'upload');
/** Least recently used first. */
const takes = new Map<string, Take>();
client.on('state', () => takes.clear());

async function connected(): Promise<Peer> {
  // A job comes only while the host's own link is up, so the relay is there.
  if (client.state.status === 'offline') {
    const changed = new Promise((resolve) => {
      const stop = client.on('state', () => resolve(stop()));
    });
    client.retryNow();
    await changed;
  }
  await client.ready();
  if (!client.peer) throw new PtylineError('disconnected', 'The connection closed.');
  return client.peer;
}

async function run(job: Job): Promise<Progress> {
  const peer = await connected();
  const kept = takes.get(job.id);
  takes.delete(job.id);
  const take = kept?.revision === job.revision ? kept : await Take.open(peer, job);
  try {
    const progress = await take.turn(job);
    if (peer.open && (progress.more || job.next === 'output')) takes.set(job.id, take);
    if (takes.size > MOST_KEPT) takes.delete(takes.keys().next().value ?? '');
    return progress;
  } catch (error) {
    if (take === kept && hasCode(error, 'conflict')) return run(job);
    throw error;
  }
}

parentPort?.on('message', (job: Job) => {
  void run(job)
    .catch((error: unknown) => ({ error: toPtylineError(error).toJSON() }))
    .then((result) => parentPort?.postMessage({ id: job.id, ...result } satisfies Outcome));
});
