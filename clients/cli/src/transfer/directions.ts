import { homedir, hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { openDownload, openUpload, type RelayLink } from '@ptyline/client';
import { LocalDisk, Receiver, sendFrom } from '@ptyline/files';
import {
  backoff,
  copy,
  describeTransfer,
  formatBytes,
  isCut,
  LIMITS,
  nameOfSource,
  PtylineError,
  TRANSFER,
  type Copied,
  type Progress,
  type TransferProgress,
} from '@ptyline/protocol';
import type { Side } from '../files/sides.ts';
import type { CpOptions } from './cp.ts';
import { promiseOf } from './promise.ts';

/** Milliseconds between two lines of progress. */
const REDRAW = 100;

export interface Order {
  relay: RelayLink;
  source: Side;
  target: Side;
  options: CpOptions;
  signal: AbortSignal;
  show(this: void, news: string): void;
}

export async function copyOne(order: Order): Promise<Copied> {
  const { relay, source, target, options, signal } = order;
  const { recursive = false, force = false, workspace } = options;
  if (source.place !== null && target.place !== null) return copyBetween(order, source.place, target.place);
  const here = new LocalDisk({ home: homedir(), cwd: process.cwd() });
  const origin = source.place === null ? [hostname(), here.absolute(source.path)] : [source.place, source.path];
  const into = { path: target.path, name: nameOfSource(source.path), force, source: JSON.stringify(origin) };
  const byAgent = source.place === null && (await relay.client.ready()).actor.kind === 'agent';
  const promised = byAgent
    ? await promiseOf(await sendFrom(here, { path: source.path, recursive }), signal)
    : undefined;
  return copy({
    signal,
    progress: meter(order.show),
    openSource: () =>
      source.place === null
        ? sendFrom(here, { path: source.path, recursive })
        : openDownload(relay, { place: source.place, workspace, path: source.path, recursive }),
    openSink: (terms) =>
      target.place === null
        ? Receiver.open(here, { ...into, ...terms, recursive: recursive && terms.recursive })
        : openUpload(relay, { ...into, ...terms, place: target.place, workspace, promised }),
  });
}

/** The relay copies, and mends the links to its hosts. Only a cut between here and the relay needs the call again. */
async function copyBetween(order: Order, place: string, toPlace: string): Promise<Copied> {
  const { relay, source, target, options, signal, show } = order;
  const input = { ...options, place, path: source.path, toPlace, to: target.path };
  let [heardAt, tries]: [number | null, number] = [null, 0];
  function progress({ message }: Progress): void {
    if (message === undefined) return;
    [heardAt, tries] = [performance.now(), 0];
    show(message);
  }
  relay.client.persist();
  for (; ; relay.client.retryNow()) {
    try {
      const how = { progress, signal, timeout: LIMITS.longestWait };
      return await relay.client.call('file.copy', { ...input, again: heardAt !== null }, how);
    } catch (error) {
      if (signal.aborted) throw new PtylineError('conflict', 'The copy was stopped. Repeat it to go on from there.');
      const wasOurs = relay.client.peer === null || tries > 0;
      if (heardAt === null || !isCut(error) || !wasOurs || performance.now() - heardAt > TRANSFER.patience) throw error;
      show(`Trying again: ${error.message}`);
      await sleep(backoff(tries++, Math.random()));
    }
  }
}

function meter(show: (news: string) => void): (progress: TransferProgress) => void {
  let drawnAt = 0;
  const samples: [time: number, bytes: number][] = [];
  return (progress) => {
    const now = performance.now();
    if (progress.waiting) return void ((samples.length = 0), show(describeTransfer(progress)));
    if (now - drawnAt < REDRAW) return;
    drawnAt = now;
    if (samples.push([now, progress.bytes]) > 30) samples.shift();
    const [[since, from]] = samples as [[number, number]];
    const rate = (1000 * (progress.bytes - from)) / (now - since);
    const left = Math.ceil((progress.totalBytes - progress.bytes) / rate);
    const pace =
      rate > 0 ? `, ${formatBytes(rate)}/s, ${left < 120 ? `${left} s` : `${Math.round(left / 60)} min`} left` : '';
    show(describeTransfer(progress) + pace);
  };
}
