import { PtylineError } from '../errors.ts';
import { concatBytes, type KeyframePart, type StreamFrame } from '../frames.ts';
import { LIMITS } from '../limits.ts';
import type { Clock } from './clock.ts';

/** Less than this waits briefly for company, which keeps acknowledgements out of the way of a keystroke's echo. */
const PROMPT_ACK_BYTES = 1024;
const ACK_DELAY = 10;

/** The receiving end of one channel: it puts keyframes back together and acknowledges what has been taken. */
export class Intake {
  readonly #clock: Clock;
  readonly #sendAck: (frames: number) => void;
  #parts: Uint8Array[] = [];
  #frames = 0;
  #unackedBytes = 0;
  #cancelAck: (() => void) | null = null;

  constructor(clock: Clock, sendAck: (frames: number) => void) {
    this.#clock = clock;
    this.#sendAck = sendAck;
  }

  /** The whole keyframe, once `part` is its last. */
  assemble(part: KeyframePart): KeyframePart | null {
    if (this.#parts.push(part.data) * LIMITS.frameData > LIMITS.serverMessage) {
      throw new PtylineError('too_large', `A keyframe is over the limit of ${LIMITS.serverMessage} bytes.`);
    }
    return part.more ? null : { ...part, data: concatBytes(this.#parts.splice(0)) };
  }

  /** Called once for each frame, in order, when it has gone as far as this end takes it. */
  taken(frame: StreamFrame): void {
    this.#frames++;
    this.#unackedBytes += 'data' in frame ? frame.data.length : 0;
    if (this.#unackedBytes >= PROMPT_ACK_BYTES) this.#ack();
    else this.#cancelAck ??= this.#clock.after(ACK_DELAY, () => this.#ack());
  }

  #ack(): void {
    this.#cancelAck?.();
    this.#cancelAck = null;
    this.#unackedBytes = 0;
    this.#sendAck(this.#frames);
  }
}
