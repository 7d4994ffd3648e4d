const KiB = 1024;
/** Small enough that Ctrl-C shows within 100 ms on a 1 Mbit/s link. */
const SMALLEST = 8 * KiB;
const INITIAL = 32 * KiB;
const LARGEST = 2048 * KiB;
/** The queueing delay that a window aims for, which Ctrl-C waits behind. A terminal pauses to paint, and a relay does not. */
const TARGET_DELAY = { terminal: 25, relay: 8 };
/**
 * Delay shrinks the window, and speed grows it, only once it has lasted this long. A terminal that pauses to paint is
 * not a slow link, and a buffer that takes a burst is not a fast one.
 */
const STANDING = 60;
/** After this long with nothing in flight, the link's speed is unknown again. */
const IDLE = 100;
/** When shrinking has cured no delay for this long, the round trip itself may have grown. One frame then goes alone. */
const RETIMING = 1000;
/** What a frame weighs beyond its data, so that tiny frames are bounded too. */
const FRAME_WEIGHT = 32;

export type Receiver = keyof typeof TARGET_DELAY;

interface Sent {
  weight: number;
  at: number;
  /** Bytes in flight once it was sent. */
  load: number;
}

/** How much may be in flight to one subscriber: what its link and terminal take in a round trip plus the target delay. */
export class Window {
  readonly #target: number;
  #size = INITIAL;
  #flight: Sent[] = [];
  #load = 0;
  #acked = 0;
  #roundTrip = Infinity;
  #retiming = false;
  #timelyAt = 0;
  #progressAt = 0;
  /** Bytes acknowledged in a millisecond, averaged over about `STANDING`. */
  #rate = 0;
  /** While every acknowledgement is late: since when, and the largest window that any of them suggests. */
  #late: { since: number; ideal: number } | null = null;

  constructor(receiver: Receiver = 'terminal') {
    this.#target = TARGET_DELAY[receiver];
  }

  get size(): number {
    return this.#size;
  }

  get room(): number {
    return (this.#retiming ? 1 : this.#size) - this.#load;
  }

  get empty(): boolean {
    return this.#flight.length === 0;
  }

  /** How long frames have been in flight with no acknowledgement. */
  waited(now: number): number {
    return this.empty ? 0 : now - this.#progressAt;
  }

  sent(bytes: number, now: number): void {
    if (this.empty) {
      if (now - this.#progressAt > IDLE + this.#roundTrip) this.#size = Math.min(this.#size, INITIAL);
      this.#progress(0, now);
    }
    this.#load += bytes + FRAME_WEIGHT;
    this.#flight.push({ weight: bytes + FRAME_WEIGHT, at: now, load: this.#load });
  }

  /** `frames` counts from the first frame sent. False if it acknowledges nothing new. */
  acked(frames: number, now: number): boolean {
    const taken = this.#flight.splice(0, Math.max(0, frames - this.#acked));
    const last = taken.at(-1);
    if (!last) return false;
    const weight = taken.reduce((sum, frame) => sum + frame.weight, 0);
    this.#acked += taken.length;
    this.#load -= weight;
    this.#progress(weight, now);

    const delay = Math.max(now - last.at, 0.01);
    if (this.#retiming && last.load === last.weight) [this.#roundTrip, this.#retiming] = [delay, false];
    this.#roundTrip = Math.min(this.#roundTrip, delay);
    const allowed = this.#roundTrip + Math.max(this.#target, this.#roundTrip / 2);
    const ideal = (last.load / delay) * allowed;
    if (delay <= allowed) {
      [this.#late, this.#timelyAt] = [null, now];
      this.#resize(Math.max(this.#size, Math.min(ideal, this.#size + weight, this.#rate * allowed)));
    } else {
      this.#late = { since: this.#late?.since ?? now, ideal: Math.max(this.#late?.ideal ?? 0, ideal) };
      if (now - this.#late.since < STANDING) return true;
      this.#resize(Math.min(this.#size, this.#late.ideal));
      this.#retiming = now - this.#timelyAt > RETIMING;
      this.#late = null;
    }
    return true;
  }

  #progress(bytes: number, now: number): void {
    this.#rate = this.#rate * Math.exp((this.#progressAt - now) / STANDING) + bytes / STANDING;
    this.#progressAt = now;
  }

  #resize(size: number): void {
    this.#size = Math.round(Math.min(LARGEST, Math.max(SMALLEST, size)));
  }
}
