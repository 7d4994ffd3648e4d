import { PtylineError } from '../errors.ts';
import { concatBytes } from '../frames.ts';
import { LIMITS } from '../limits.ts';
import type { Peer } from '../peer.ts';
import { TRANSFER } from './steps.ts';

const NEWLINE = 10;

export const lengthOf = (bytes: Uint8Array[]): number => bytes.reduce((sum, { length }) => sum + length, 0);

/** Over HTTP, a step and its answer are each one line of JSON and then the bytes. */
export function packParcel(head: object, bytes: Uint8Array[]): Uint8Array[] {
  return [new TextEncoder().encode(`${JSON.stringify(head)}\n`), ...bytes];
}

/** Null for what is no parcel. */
export function unpackParcel(chunks: Uint8Array[]): { head: Record<string, unknown>; bytes: Uint8Array[] } | null {
  const index = chunks.findIndex((chunk) => chunk.includes(NEWLINE));
  const chunk = chunks[index] ?? new Uint8Array();
  const end = chunk.indexOf(NEWLINE);
  const line = concatBytes(index < 0 ? chunks : [...chunks.slice(0, index), chunk.subarray(0, end)]);
  try {
    const head = { ...(JSON.parse(new TextDecoder().decode(line)) as object) };
    return { head, bytes: index < 0 ? [] : [chunk.subarray(end + 1), ...chunks.slice(index + 1)] };
  } catch {
    return null;
  }
}

/** On a transfer's socket, the bytes of a step go just before it, as frames on the channel of its number. */
export function sendBytes(peer: Peer, channel: number, bytes: Uint8Array[]): void {
  for (const chunk of bytes)
    for (let at = 0; at < chunk.length; at += LIMITS.frameData)
      peer.sendFrame(channel, { type: 'output', cursor: 0, data: chunk.subarray(at, at + LIMITS.frameData) });
}

/** The frames that wait for their step. */
export class ArrivedBytes {
  readonly #channels = new Map<number, Uint8Array[]>();
  #held = 0;

  add(channel: number, data: Uint8Array): void {
    if (data.length === 0) return;
    if ((this.#held += data.length) > TRANSFER.window * TRANSFER.piece || this.#channels.size > TRANSFER.window)
      throw new PtylineError('too_large', 'The other end of a transfer sent more than it was asked for.');
    if (!this.#channels.get(channel)?.push(data)) this.#channels.set(channel, [data]);
  }

  take(channel: number): Uint8Array[] {
    const bytes = this.#channels.get(channel) ?? [];
    this.#channels.delete(channel);
    this.#held -= lengthOf(bytes);
    return bytes;
  }
}
