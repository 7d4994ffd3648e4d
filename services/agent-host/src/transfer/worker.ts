/** The thread that serves transfers. Each has a socket of its own, and ends when that does. */
import { once } from 'node:events';
import { getPriority, homedir, setPriority } from 'node:os';
import { getEnvironmentData, parentPort, workerData } from 'node:worker_threads';
import { dialFrom, type Place } from '@ptyline/client/network';
import { openSocket } from '@ptyline/client/node';
import { LocalDisk, Receiver, sendFrom, SftpDisk, type Disk } from '@ptyline/files';
import {
  ArrivedBytes,
  lengthOf,
  Peer,
  PROTOCOL_VERSION,
  PtylineError,
  Sender,
  sendBytes,
  toPtylineError,
  TRANSFER_STEPS,
  validate,
  type Request,
} from '@ptyline/protocol';
import { releaseBuffers } from '@ptyline/system';
import { startSftp } from '../files/sftp.ts';
import { explainSsh } from '../ssh/explain.ts';
import type { Job, Report } from './thread.ts';

const DIAL_TIME = 15_000;
const NICENESS = 5;

// Keystrokes go first. Elsewhere a priority is the whole process's.
if (process.platform === 'linux') setPriority(Math.max(NICENESS, getPriority()));
dialFrom(getEnvironmentData('place') as Place);
const { url, token } = workerData as { url: string; token: string };
const report = (news: Report): void => parentPort?.postMessage(news);
/** By what they write. A repeat may come before the link of the last try is known to be dead. */
const receiving = new Map<string, () => Promise<unknown>>();

async function diskOf({ ssh, sftp, offLimits }: Job): Promise<Disk> {
  if (!ssh || !sftp) return new LocalDisk({ home: homedir(), offLimits });
  const prepared = { ...sftp, explain: (said: string) => explainSsh(said, ssh), done: () => undefined };
  return SftpDisk.open(await startSftp({ prepare: () => Promise.resolve(prepared) }, ssh), { offLimits });
}

async function step(end: Sender | Receiver, { method, input }: Request, peer: Peer, arrived: ArrivedBytes) {
  const { seq } = input as { seq: number };
  if (method === 'end') return end.end(validate(TRANSFER_STEPS.end.input, input));
  if (end instanceof Receiver) {
    if (method === 'offer') return end.offer(validate(TRANSFER_STEPS.offer.input, input));
    if (method === 'write')
      return end.write({ ...validate(TRANSFER_STEPS.write.input, input), bytes: arrived.take(seq) });
  } else if (method === 'list') return end.list();
  else if (method === 'want') return end.want(validate(TRANSFER_STEPS.want.input, input));
  else if (method === 'read') {
    const { bytes, ...batch } = await end.read(validate(TRANSFER_STEPS.read.input, input));
    sendBytes(peer, seq, bytes);
    releaseBuffers(lengthOf(bytes));
    return batch;
  }
  throw new PtylineError('invalid_input', `This end of a transfer has no step "${method}".`);
}

/** Gives why it ended. */
async function serve(job: Job, end: Sender | Receiver): Promise<PtylineError> {
  const socket = openSocket(url, 'transfer');
  await once(socket, 'open', { signal: AbortSignal.timeout(DIAL_TIME) }).catch((error: Error) => {
    socket.on('error', () => undefined).terminate();
    throw new PtylineError(
      'unreachable',
      `The host cannot open a WebSocket to ${url}/api/v1/transfer: ${error.message}.`,
    );
  });
  return new Promise((closed) => {
    const arrived = new ArrivedBytes();
    const peer: Peer = new Peer(socket, {
      request: (request) => step(end, request, peer, arrived),
      frame(channel, frame) {
        if (frame.type !== 'output') return;
        arrived.add(channel, frame.data);
        releaseBuffers(frame.data.length);
      },
      closed,
    });
    peer.call('hello', { protocol: PROTOCOL_VERSION, token, transfer: job.id }).then(
      () => report({ id: job.id, path: end.path }),
      (error: unknown) => peer.close(toPtylineError(error)),
    );
  });
}

async function run(job: Job): Promise<PtylineError> {
  const disk = await diskOf(job);
  try {
    const end = 'send' in job.end ? await sendFrom(disk, job.end.send) : await Receiver.open(disk, job.end.receive);
    const key = 'receive' in job.end ? JSON.stringify([job.ssh?.id, end.path, job.end.receive.source]) : job.id;
    const [earlier, pause] = [receiving.get(key), () => end.end({ how: 'pause' }).catch(() => undefined)];
    receiving.set(key, pause);
    await earlier?.();
    return await serve(job, end).finally(async () => {
      await pause();
      if (receiving.get(key) === pause) receiving.delete(key);
    });
  } finally {
    if (disk instanceof SftpDisk) disk.close();
  }
}

parentPort?.on('message', (job: Job) => {
  void run(job)
    .catch(toPtylineError)
    .then((error) => report({ id: job.id, error: error.toJSON() }));
});
