import type { Matcher, Reading, State } from './matcher.ts';
import { NOTHING, pieceAt, type Bytes } from './symbols.ts';

/** The most that is held back. The largest private keys are half of this. */
export const LONGEST_HELD = 32 * 1024;

/**
 * Masks a stream of bytes. It lets them go only up to places where the matcher is idle, which depend on nothing but the
 * bytes. So the result is the same however they arrive, and a new sieve can take over wherever this one let go.
 */
export class Sieve {
  readonly #matcher: Matcher;
  #state: State;
  /** What has been read since the last such place, whether it has a match, and a sequence or character that is cut off. */
  #held: Bytes = '';
  #found = false;
  #unread: Bytes = '';

  constructor(matcher: Matcher) {
    this.#matcher = matcher;
    this.#state = matcher.start;
  }

  /** The bytes that are now final. */
  push(more: Bytes): Bytes {
    const matcher = this.#matcher;
    const bytes = this.#unread + more;
    const raw = Buffer.from(bytes, 'latin1');
    // Positions are in `bytes`, and what is held is before 0.
    const reading = { state: this.#state, at: 0, idleAt: -this.#held.length };
    const between = (from: number, to: number): Bytes =>
      from === to ? '' : (from < 0 ? this.#held : '') + bytes.slice(Math.max(0, from), to);
    let given = '';
    let givenTo = reading.idleAt;
    for (;;) {
      if (!this.#found) matcher.skim(raw, reading, Math.min(raw.length, reading.idleAt + LONGEST_HELD - 1));
      if (!this.#read(bytes, reading)) break;
      const { state, at, idleAt } = reading;
      if (!state.idle && at - idleAt < LONGEST_HELD) continue;
      if (this.#found || state.threads.length > 0) {
        given += between(givenTo, idleAt) + matcher.mask(between(idleAt, at), true);
        [givenTo, this.#found] = [at, false];
      }
      reading.idleAt = at;
      reading.state = matcher.start;
    }
    const { state, at, idleAt } = reading;
    given += between(givenTo, idleAt);
    [this.#held, this.#unread, this.#state] = [between(idleAt, at), bytes.slice(at), state];
    return given;
  }

  /** What it holds back. With `cutShort`, whatever may be the start of a secret is masked as one. */
  rest(cutShort: boolean): Bytes {
    const rest = this.#held + this.#unread;
    const clean = !cutShort && !this.#found && !this.#unread && !this.#matcher.after(this.#state, '\n').found;
    return clean || !rest ? rest : this.#matcher.mask(rest, cutShort);
  }

  /** Reads one character or sequence, if a whole one is there. */
  #read(bytes: Bytes, reading: Reading): boolean {
    const { state, at } = reading;
    if (at === bytes.length) return false;
    const byte = bytes.charCodeAt(at);
    if (byte < 0x80 && byte !== 0x1b) {
      reading.state = this.#matcher.afterByte(state, byte);
      reading.at++;
    } else {
      const { length, symbol, inner, unfinished } = pieceAt(bytes, at);
      if (unfinished) return false;
      const text = inner ? bytes.slice(at + inner[0], at + inner[1]) : '';
      if (text && sift(this.#matcher, text) !== text) this.#found = true;
      reading.state = symbol === NOTHING ? state : this.#matcher.after(state, symbol);
      reading.at += length;
    }
    this.#found ||= reading.state.found;
    return true;
  }
}

export function sift(matcher: Matcher, bytes: Bytes): Bytes {
  const sieve = new Sieve(matcher);
  return sieve.push(bytes) + sieve.rest(false);
}
