import type { Erasure } from '@ptyline/protocol';
import { maskLines } from '../making/text.ts';
import { Masks } from '../masking/index.ts';
import { SHORTEST } from './typing.ts';

/** What stands for the text of a command or a step in an erased stretch. */
const ERASED = '[erased]';

/** The fields that hold what was typed or shown, and what each becomes in an erased stretch. */
const BLANKS = { command: ERASED, text: ERASED, cwd: '', cut: ERASED };

/** One erasure, as it applies to what is kept beside a session's output. A relay and a host each have their own. */
export class Eraser {
  readonly what: Erasure;
  /** The forms of the text that is erased, and masks for them alone. A stretch has neither. */
  readonly texts: string[];
  readonly masks: Masks | null;
  /** The runs, approvals and steps that were in the stretch. What is said of them outside it loses their text too. */
  readonly #within = new Set<unknown>();

  constructor(what: Erasure) {
    this.what = what;
    this.texts = 'text' in what ? [...new Set([what.text, JSON.stringify(what.text).slice(1, -1)])] : [];
    this.masks = 'text' in what ? new Masks(null, this.texts) : null;
  }

  covers(time: number): boolean {
    return 'from' in this.what && this.what.from <= time && time <= this.what.to;
  }

  /** Lines of a screen, each at its length. A line editor wraps by moving the cursor, so the text may run over any. */
  lines(lines: string[]): string[] {
    if (!this.masks) return lines;
    const text = (this.texts[0] ?? '').replace(/\s*\n/g, '');
    if (text.length < SHORTEST) return maskLines(this.masks, lines);
    const trimmed = lines.map((line) => line.trimEnd());
    const joined = trimmed.join('').replaceAll(text, '*'.repeat(text.length));
    let at = 0;
    const across = trimmed.map(
      ({ length }, index) => joined.slice(at, (at += length)) + (lines[index] ?? '').slice(length),
    );
    return maskLines(this.masks, across);
  }

  /** Whether the text is in a JSON value. */
  finds(value: unknown): boolean {
    return this.masks !== null && JSON.stringify(this.masks.applyWithin(value)) !== JSON.stringify(value);
  }

  /**
   * An event's details, a command or an approval, with the erasure made. It is the same object if that changes nothing.
   * A command goes by when it started, and anything else by `time`.
   */
  fields<T extends object>(value: T, time: number): T {
    const erased = this.masks ? this.masks.applyWithin(value) : this.#blanked(value, time);
    return JSON.stringify(erased) === JSON.stringify(value) ? value : erased;
  }

  /** A session's own command line and directory. */
  launch<T extends { command: string[]; cwd: string; createdAt: string }>(session: T): Pick<T, 'command' | 'cwd'> {
    const { command, cwd, createdAt } = session;
    if (this.masks) return { command: this.masks.applyToWords(command), cwd: this.masks.apply(cwd) };
    const erased = command.length > 1 && this.covers(Date.parse(createdAt));
    return { command: erased ? [...command.slice(0, 1), ERASED] : command, cwd };
  }

  #blanked<T extends object>(value: T, time: number): T {
    const { startedAt, runId, id, text, phase } = value as Record<string, unknown>;
    const ids = [runId, id].filter((each) => typeof each === 'string');
    const ends = phase === 'end' && this.#within.delete(text);
    const began = typeof startedAt === 'string' ? Date.parse(startedAt) : time;
    if (!ends && !this.covers(began) && !ids.some((each) => this.#within.has(each))) return value;
    for (const each of phase === 'start' ? [text] : ids) this.#within.add(each);
    return { ...value, ...Object.fromEntries(Object.entries(BLANKS).filter(([name]) => name in value)) };
  }
}
