import type { Socket } from './peer.ts';

type Listener = (event: { data: unknown }) => void;

/** A socket with no WebSocket under it, so that a `Peer` can run on something else. */
export abstract class VirtualSocket implements Socket {
  binaryType = 'arraybuffer';
  readonly bufferedAmount = 0;
  readonly #listeners: { type: string; listener: Listener }[] = [];

  abstract send(data: string | Uint8Array<ArrayBuffer>): void;
  abstract close(): void;

  addEventListener(type: string, listener: (event: never) => void): void {
    this.#listeners.push({ type, listener: listener as Listener });
  }

  /** In order, and never while the sender is still running. */
  protected deliver(type: 'message' | 'close', data?: unknown): void {
    queueMicrotask(() => this.#listeners.forEach((each) => each.type === type && each.listener({ data })));
  }
}
