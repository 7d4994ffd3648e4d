import { LIMITS, type InputFrame, type Peer, type Receipt } from '@ptyline/protocol';

/** Small frames and few in flight, so that a long paste on a slow link is not late by the time it arrives. */
const FRAME_BYTES = 4096;
const IN_FLIGHT_BYTES = 32 * 1024;

export interface Line {
  peer: Peer;
  channel: number;
  epoch: number;
}

export type InputRefusal = Exclude<Receipt, 'written'> | 'offline';

/** Sends one view's input in order, and keeps it until the holder has it. Nothing is doubled, and nothing follows a hole. */
export class Typist {
  readonly #refused: (reason: InputRefusal) => void;
  #writer = newWriter();
  #seq = 0;
  /** `at` is on this machine's clock here. */
  #inFlight: InputFrame[] = [];
  #waiting: Uint8Array[] = [];
  #progressAt = 0;

  constructor(refused: (reason: InputRefusal) => void) {
    this.#refused = refused;
  }

  /** The holder has all that was typed, apart from what was refused. */
  get idle(): boolean {
    return this.#inFlight.length === 0;
  }

  type(data: Uint8Array, line: Line): void {
    if (this.#inFlight.length === 0) this.#progressAt = performance.now();
    for (let at = 0; at < data.length; at += FRAME_BYTES) this.#waiting.push(data.subarray(at, at + FRAME_BYTES));
    this.#flush(line);
  }

  receipt(writer: number, seq: number, receipt: Receipt, line: Line): void {
    if (writer !== this.#writer) return;
    if (receipt !== 'written') return this.#abandon(receipt);
    this.#inFlight = this.#inFlight.filter((frame) => frame.seq > seq);
    if (this.#waiting.length > 0 && performance.now() - this.#progressAt > LIMITS.inputAge) {
      this.#waiting = [];
      this.#refused('late');
    }
    this.#progressAt = performance.now();
    this.#flush(line);
  }

  /** After a reconnection. The holder acknowledges what it already has, and refuses what is now too old. */
  resend(line: Line): void {
    for (const frame of this.#inFlight) send(frame, line);
  }

  #flush(line: Line): void {
    let load = this.#inFlight.reduce((sum, frame) => sum + frame.data.length, 0);
    while (load < IN_FLIGHT_BYTES) {
      const data = this.#waiting.shift();
      if (!data) return;
      const frame: InputFrame = {
        type: 'input',
        epoch: line.epoch,
        writer: this.#writer,
        seq: ++this.#seq,
        at: performance.now(),
        data,
      };
      this.#inFlight.push(frame);
      load += data.length;
      send(frame, line);
    }
  }

  #abandon(reason: InputRefusal): void {
    this.#writer = newWriter();
    this.#seq = 0;
    this.#inFlight = [];
    this.#waiting = [];
    this.#refused(reason);
  }
}

function send(frame: InputFrame, { peer, channel }: Line): void {
  peer.sendFrame(channel, { ...frame, at: peer.toRemoteTime(frame.at) });
}

function newWriter(): number {
  return crypto.getRandomValues(new Uint8Array(6)).reduce((number, byte) => number * 256 + byte, 0);
}
