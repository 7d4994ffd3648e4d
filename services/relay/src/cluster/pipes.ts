import { EventEmitter } from 'node:events';
import { newId, type Socket } from '@ptyline/protocol';
import type { Cluster } from './cluster.ts';
import { topic } from './topic.ts';

/** Bytes in one message through Redis, and how many may be under way to a node. Keystrokes wait behind no more. */
const BATCH = 128 * 1024;
const BATCHES = 4;

/** `opens` names what the pipe is for. With neither that nor `data`, it closes. */
interface Piece {
  pipe: string;
  opens?: string;
  data?: string | Uint8Array;
}

const PIECES = topic<Piece[]>('pipes');

class Pipe implements Socket {
  binaryType = 'nodebuffer';
  bufferedAmount = 0;
  readonly events = new EventEmitter();
  readonly node: string;
  readonly send: (data: string | Uint8Array) => void;
  readonly close: () => void;
  readonly terminate: () => void;

  constructor(node: string, send: Pipe['send'], close: () => void) {
    [this.node, this.send, this.close, this.terminate] = [node, send, close, close];
  }

  addEventListener(type: string, listener: (event: never) => void): void {
    this.events.on(type, listener as (event: unknown) => void);
  }
}

/** Sockets between nodes, for bulk. All to one node share a window, so they cannot fill Redis's buffers. */
export class Pipes {
  readonly #cluster: Cluster;
  readonly #pipes = new Map<string, Pipe>();
  readonly #acceptors = new Map<string, (socket: Socket) => void>();
  /** By node. */
  readonly #lanes = new Map<string, { waiting: Piece[]; underWay: number }>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    cluster.answer(PIECES, (pieces, { from }) => pieces.forEach((piece) => this.#receive(from, piece)));
    cluster.onNodeLost((node) => this.#lost(node));
  }

  accept(purpose: string, acceptor: (socket: Socket) => void): void {
    this.#acceptors.set(purpose, acceptor);
  }

  /** It closes if that node is out of contact. */
  open(node: string, purpose: string): Socket {
    const id = newId('p');
    this.#queue(node, { pipe: id, opens: purpose });
    return this.#add(node, id);
  }

  #add(node: string, id: string): Pipe {
    const pipe: Pipe = new Pipe(
      node,
      (data) => {
        pipe.bufferedAmount += data.length;
        this.#queue(node, { pipe: id, data });
      },
      () => void (this.#pipes.delete(id) && this.#queue(node, { pipe: id })),
    );
    this.#pipes.set(id, pipe);
    return pipe;
  }

  #receive(from: string, { pipe: id, opens, data }: Piece): void {
    if (opens) return (this.#acceptors.get(opens) ?? ((socket) => socket.close()))(this.#add(from, id));
    const pipe = this.#pipes.get(id);
    if (data === undefined) this.#pipes.delete(id);
    pipe?.events.emit(data === undefined ? 'close' : 'message', { data });
  }

  #queue(node: string, piece: Piece): void {
    const lane = this.#lanes.get(node) ?? { waiting: [], underWay: 0 };
    this.#lanes.set(node, lane);
    if (lane.waiting.push(piece) === 1) queueMicrotask(() => this.#pump(node));
  }

  #pump(node: string): void {
    const lane = this.#lanes.get(node);
    while (lane && lane.waiting.length > 0 && lane.underWay < BATCHES) {
      const batch: Piece[] = [];
      for (let bytes = 0, piece; bytes < BATCH && (piece = lane.waiting.shift()); batch.push(piece)) {
        const [pipe, length] = [this.#pipes.get(piece.pipe), piece.data?.length ?? 0];
        if (pipe) pipe.bufferedAmount -= length;
        bytes += length;
      }
      lane.underWay++;
      this.#cluster.ask(node, PIECES, batch).then(
        () => (lane.underWay--, this.#pump(node)),
        () => this.#lanes.get(node) === lane && this.#lost(node),
      );
    }
  }

  #lost(node: string): void {
    const pipes = [...this.#pipes].filter(([, pipe]) => pipe.node === node);
    for (const [id] of pipes) this.#pipes.delete(id);
    this.#lanes.delete(node);
    for (const [, pipe] of pipes) pipe.events.emit('close', {});
  }
}
