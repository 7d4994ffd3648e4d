import { LIMITS, PtylineError } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';
import { z } from 'zod';

/** `at` is in seconds from the start. */
export type CastEvent = { at: number } & (
  | { type: 'output'; text: string }
  | ({ type: 'resize' } & Size)
  | { type: 'marker'; label: string }
  | { type: 'exit'; exitCode: number }
);

export interface CastHeader extends Size {
  version: 1 | 2 | 3;
  /** Unix milliseconds, if the file says. */
  startedAt: number | null;
}

/** What a player would take for a size of 0, which asciinema writes where its terminal has none. */
const UNKNOWN_SIZE = { cols: 80, rows: 24 };
/** Seconds. Both keep every time within what a date can hold. */
const LAST_TIMESTAMP = Date.UTC(9000, 0) / 1000;
const LONGEST = 100 * 365 * 86_400;

const cells = z.int().nonnegative();
const timestamp = z.number().min(0).max(LAST_TIMESTAMP, 'must be in Unix seconds').nullish();
const header = z.discriminatedUnion(
  'version',
  [
    z.object({ version: z.literal([1, 2]), width: cells, height: cells, timestamp }),
    z.object({ version: z.literal(3), term: z.object({ cols: cells, rows: cells }), timestamp }),
  ],
  'must be the number 1, 2 or 3',
);

/** Gives meaning to the JSON values of an asciicast. It throws a `Malformed` for one that has none. */
export class CastEvents {
  header: CastHeader | null = null;
  readonly warnings = new Set<string>();
  #at = 0;

  begin(fields: object): CastHeader {
    const { data, error } = header.safeParse(fields);
    if (!data) throw new Malformed(`the header's ${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
    const size = data.version === 3 ? data.term : { cols: data.width, rows: data.height };
    const startedAt = data.timestamp ? Math.round(data.timestamp * 1000) : null;
    return (this.header = { version: data.version, ...this.#fit(size), startedAt });
  }

  /** One of version 1's `stdout`. */
  frame(value: unknown): CastEvent {
    if (!Array.isArray(value) || typeof value[1] !== 'string') throw new Malformed('a frame is [delay, "text"]');
    return { at: this.#advance(value[0]), type: 'output', text: value[1] };
  }

  /** Null for input, and for a code of a later version. */
  event(value: unknown): CastEvent | null {
    if (typeof value === 'object' && value && 'version' in value)
      throw new Malformed('it is a second header. Import each recording by itself, or join them with "asciinema cat"');
    const [time, code, data] = Array.isArray(value) ? (value as unknown[]) : [];
    if (typeof code !== 'string' || data === undefined) throw new Malformed('an event is [time, "code", "data"]');
    const at = this.#advance(time);
    if (code === 'i') this.warnings.add('Its input events were left out: ptyline never stores keystrokes.');
    if (!['o', 'r', 'm', 'x'].includes(code)) return null;
    if (typeof data !== 'string') throw new Malformed("an event's data is a string");
    if (code === 'o') return { at, type: 'output', text: data };
    if (code === 'm') return { at, type: 'marker', label: data };
    if (code === 'x') {
      if (!/^-?\d{1,9}$/.test(data)) throw new Malformed('an exit status is a whole number');
      return { at, type: 'exit', exitCode: Number(data) };
    }
    const [, cols, rows] = /^(\d{1,9})x(\d{1,9})$/.exec(data) ?? [];
    if (!cols) throw new Malformed('a resize is "COLSxROWS"');
    return { at, type: 'resize', ...this.#fit({ cols: Number(cols), rows: Number(rows) }) };
  }

  /** Version 2 counts from the start, and the others from the event before. */
  #advance(time: unknown): number {
    if (typeof time !== 'number' || time < 0) throw new Malformed('its time must be a number of seconds, from 0');
    const at = this.header?.version === 2 ? time : this.#at + time;
    if (at > LONGEST) throw new Malformed('its time is over 100 years from the start');
    if (at < this.#at) this.warnings.add('Some of its times go backwards. Those events keep their order.');
    return (this.#at = Math.max(this.#at, at));
  }

  #fit(size: Size): Size {
    const [cols = 0, rows = 0] = (['cols', 'rows'] as const).map((side) =>
      Math.min(LIMITS[side].max, Math.max(LIMITS[side].min, size[side] || UNKNOWN_SIZE[side])),
    );
    if ((cols !== size.cols || rows !== size.rows) && this.warnings.size < 10)
      this.warnings.add(`Its size of ${size.cols}x${size.rows} is out of range, and became ${cols}x${rows}.`);
    return { cols, rows };
  }
}

/** What is wrong with a line, for whoever knows its number. */
export class Malformed extends PtylineError {
  constructor(why: string) {
    super('invalid_input', why);
  }
}
