import { hash } from 'node:crypto';
import type { Moment } from '../entries.ts';

/** Several screenfuls, which is as far as people page back. */
const MOST = 1000;

export interface Departed {
  moment: Moment;
  given: boolean;
  /** The time at which it is forgotten. */
  until: number;
}

/** Lines that lately left the screen, so that one which is drawn again is known. It has digests, and none of their text. */
export class Lately {
  readonly #lines: Map<string, Departed>;

  constructor(saved: [string, Departed][] = []) {
    this.#lines = new Map(saved);
  }

  save(): [string, Departed][] {
    return [...this.#lines];
  }

  add(text: string, departed: Departed): void {
    this.#lines.set(digest(text), departed);
  }

  /** Gives what is known of a line at this time, and forgets it. */
  recall(text: string, time: number): Departed | undefined {
    for (const [key, { until }] of this.#lines) {
      if (until >= time && this.#lines.size <= MOST) break;
      this.#lines.delete(key);
    }
    if (this.#lines.size === 0) return undefined;
    const key = digest(text);
    const departed = this.#lines.get(key);
    this.#lines.delete(key);
    return departed && departed.until >= time ? departed : undefined;
  }
}

function digest(text: string): string {
  return hash('sha256', text, 'base64').slice(0, 8);
}
