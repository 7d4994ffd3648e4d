/** The stdin of an `ssh run`, in its runner. The count of bytes is kept here, so it outlasts the link and the host. */
import { once } from 'node:events';
import { createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import type { Output, Parsed } from '@ptyline/protocol';
import { listenOn } from '@ptyline/system';

export type Piece = Omit<Parsed<'ssh.input'>, 'run'>;
export type Receipt = Output<'ssh.input'> | { refusal: string };

/** Bytes that are taken ahead of the command, in each half of the stream. */
const AHEAD = 512 * 1024;
/** Milliseconds that a piece waits for room, which is well within a call's time. */
const PATIENCE = 5000;
/** Milliseconds without a call after which input that has begun is taken to be cut off. */
const ABANDONED = 60_000;

export class Intake {
  readonly stream = new PassThrough({ highWaterMark: AHEAD });
  taken = 0;
  #unwanted = false;
  #silence: NodeJS.Timeout | undefined;
  readonly #cut: (why: string) => void;

  constructor(first: Buffer, open: boolean, cut: (why: string) => void) {
    this.#cut = cut;
    this.#take({ offset: 0, end: !open }, first);
  }

  /** A connection brings one piece as JSON, and takes its receipt. */
  async listen(path: string): Promise<void> {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      const chunks: Buffer[] = [];
      socket.on('error', () => undefined).on('data', (chunk: Buffer) => chunks.push(chunk));
      socket.on('end', () => {
        this.#receive(Buffer.concat(chunks).toString()).then(
          (receipt) => socket.end(JSON.stringify(receipt)),
          () => socket.destroy(),
        );
      });
    });
    await listenOn(server, path);
  }

  /** The command has closed its stdin. */
  unwanted(): void {
    this.#unwanted = true;
    clearTimeout(this.#silence);
  }

  async #receive(json: string): Promise<Receipt> {
    const piece = JSON.parse(json) as Piece;
    const data = Buffer.from(piece.data, 'base64');
    const { stream } = this;
    if (data.length > 0 && stream.writableNeedDrain)
      await once(stream, 'drain', { signal: AbortSignal.timeout(PATIENCE) }).catch(() => undefined);
    if (piece.offset > this.taken) return { refusal: `Its stdin has ${this.taken} bytes. Go on from that offset.` };
    if (stream.writableEnded && piece.offset + data.length > this.taken)
      return { refusal: `Its stdin has ended, after ${this.taken} bytes. To send more, start a run with stdinOpen.` };
    if (!this.#unwanted) this.#take(piece, stream.writableNeedDrain ? null : data, data.length);
    return { taken: this.taken, closed: this.#unwanted };
  }

  /** `data` is null if there is no room for it. What a repeat has already brought is passed over. */
  #take({ offset, end }: Omit<Piece, 'data'>, data: Buffer | null, length = data?.length ?? 0): void {
    const fresh = data?.subarray(this.taken - offset);
    if (fresh?.length) this.stream.write(fresh);
    this.taken += fresh?.length ?? 0;
    if (end && offset + length === this.taken) this.stream.end();
    clearTimeout(this.#silence);
    if (this.taken === 0 || this.stream.writableEnded) return;
    const why = `its caller went away after ${this.taken} bytes of stdin`;
    this.#silence = setTimeout(() => this.#cut(why), ABANDONED);
  }
}
