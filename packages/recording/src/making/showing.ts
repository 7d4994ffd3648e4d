import type { Leaving, Rows, WholeLine } from '@ptyline/terminal';
import type { Moment } from '../entries.ts';
import { Given, type RenderedLine, type Shown } from './given.ts';
import { Lately, type Departed } from './lately.ts';

/** Milliseconds. A line that stays this long has settled, however busy the rest of the screen is. */
const LASTING = 5000;
/** Milliseconds for which a line that comes back is the same line. People page to and fro on the alternate screen. */
const REDRAWN = { main: 1000, alternate: 60_000 };

/** What output did to the screen. `moved` is scrolling, resizing and changing screens. That and `cleared` print nothing. */
export type Cause = 'drawn' | 'edited' | 'cleared' | 'moved';

/** All that a keyframe's screen does not tell. */
export interface SavedLines {
  shown: Omit<Shown, 'text' | 'rows'>[];
  latest: number;
  ending: Given['ending'];
  lately: [string, Departed][];
}

/** A line that was given as it was drawn over. It is withdrawn if the next one in its place stands for it. */
interface Frame {
  line: Shown;
  parts: RenderedLine[];
  time: number;
  /** One with only other figures does, as in a progress bar. */
  counting: boolean;
  /** One that starts with all of it does, as when a shell redraws its prompt. */
  growing: boolean;
}

/** Follows the lines on a screen, and gives each one once, as it leaves: unless it was drawn over before it settled. */
export class Showing {
  readonly given = new Given();
  readonly #rows: Rows;
  #shown: Shown[];
  #alternate: boolean;
  #lately: Lately;
  /** By their place on the screen. */
  readonly #frames = new Map<number, Frame>();

  constructor(rows: Rows, now: Moment, saved?: SavedLines) {
    this.#rows = rows;
    this.#alternate = rows.alternate;
    this.#shown = rows.lines().map((line, index) => ({ ...fresh(line, now), ...saved?.shown[index] }));
    this.#lately = new Lately(saved?.lately);
    [this.given.latest, this.given.ending] = [this.#shown[saved?.latest ?? -1], saved?.ending];
  }

  get endsBlank(): boolean {
    const last = this.#shown.at(-1);
    return last?.text === '' && last.rows === 1;
  }

  save(): SavedLines {
    const latest = this.#shown.findIndex((line) => line === this.given.latest);
    const shown = this.#shown.map(({ text: _text, rows: _rows, ...rest }) => rest);
    return { shown, latest, ending: latest < 0 ? undefined : this.given.ending, lately: this.#lately.save() };
  }

  take(): RenderedLine[] {
    this.#frames.clear();
    return this.given.take();
  }

  settle(): void {
    for (const line of this.#shown) line.settled = line.text !== '';
  }

  /** A command starts or ends, with the cursor in this row. */
  mark(row: number): void {
    const line = this.#shown.find(({ rows }) => (row -= rows) < 0);
    if (line?.text) line.part ??= { length: line.text.length, moment: line.moment };
    for (const frame of this.#frames.values()) frame.counting = false;
    if (!this.#alternate) this.#lately = new Lately();
  }

  /** What has just arrived is inserted text, of which the line in the row `ended` is final. It may be an empty one. */
  inserted(now: Moment, ended: number | null): void {
    for (const line of this.#shown) if (line.moment === now && line.text) line.open = true;
    let row = ended ?? Infinity;
    const line = this.#shown.find(({ rows }) => (row -= rows) < 0);
    if (!line) return;
    for (const above of this.#shown.slice(0, this.#shown.indexOf(line) + 1)) delete above.open;
    [line.settled, line.given] = [line.text !== '', line.text ? line.given : -1];
  }

  /** Gives all that shows. Whatever the line in this row gains later is a line of its own. */
  finish(row: number): void {
    this.#giveAbove(this.#shown.findLastIndex(({ text }) => text) + 1);
    const line = this.#shown.find(({ rows }) => (row -= rows) < 0);
    [this.given.latest, this.given.ending, this.#lately] = [line, undefined, new Lately()];
    this.#frames.clear();
  }

  /** Compares the screen with how it last was. */
  look(now: Moment, cause: Cause): void {
    const [old, seen] = [this.#shown, this.#rows.lines()];
    const places = seen.map((): Shown | undefined => undefined);
    let [head, tail] = [0, 0];
    const most = this.#alternate === this.#rows.alternate ? Math.min(old.length, seen.length) : 0;
    for (; head < most && old[head]?.text === seen[head]?.text; head++) places[head] = old[head];
    for (; head + tail < most && old.at(-1 - tail)?.text === seen.at(-1 - tail)?.text; tail++)
      places[seen.length - 1 - tail] = old.at(-1 - tail);

    const left = new Set(old.slice(head, old.length - tail).filter((line) => line.text || line === this.given.latest));
    for (let index = head; index < seen.length - tail && left.size > 0; index++) {
      const text = seen[index]?.text;
      for (const line of text ? left : []) {
        if (line.text !== text) continue;
        left.delete((places[index] = line));
        break;
      }
    }
    const printed = cause === 'drawn' || cause === 'edited';
    for (let index = head; printed && index < seen.length - tail; index++) {
      const line = old[index];
      if (line && !places[index] && seen[index]?.text.startsWith(line.text) && left.delete(line)) places[index] = line;
    }
    for (const line of left) {
      // A screen that scrolls by being redrawn has a line in its new place before the old one is drawn over.
      const copy = places.find((each) => each?.text === line.text && isCopy(each, line, now));
      if (copy && printed) [copy.moment, copy.given, copy.settled] = [line.moment, line.given, line.settled];
      else this.#depart(line, now.time, cause, left.size === 1);
    }
    if (most === 0) [this.#alternate, this.#lately] = [this.#rows.alternate, new Lately()];

    const lastText = printed ? -1 : seen.findLastIndex(({ text }) => text);
    this.#shown = seen.map((whole, index) => {
      const line = places[index];
      if (line?.text === whole.text) return ((line.rows = whole.rows), line);
      if (!printed) return { ...fresh(whole, now), given: index <= lastText ? whole.text.length : -1 };
      return this.#arrive(Object.assign(line ?? fresh(whole, now), whole, { moment: now }), index);
    });
  }

  scroll({ row, text, wraps }: Leaving, now: Moment): void {
    const find = (): number => {
      let above = 0;
      return this.#shown.findIndex(({ rows }) => (above += rows) - rows === row && rows > 0);
    };
    const known = this.#shown[find()];
    if (!known || (wraps ? known.rows < 2 || !known.text.startsWith(text) : known.text !== text.trimEnd()))
      this.look(now, 'drawn');
    const index = find();
    const line = this.#shown[index];
    if (!line) return;
    this.#frames.clear();
    if (wraps) line.text = line.text.padEnd(text.length);
    if (!wraps || line.given < text.length) this.#give(line);
    if (this.#alternate) this.#remember(line, now.time);
    if (!wraps) this.#shown.splice(index, 1);
    else [line.text, line.given, line.rows] = [line.text.slice(text.length), line.given - text.length, line.rows - 1];
  }

  /** A line is printed in the last row of a screen of this height. Nothing is looked at until `realign`. */
  append(text: string, now: Moment, height: number): void {
    const blank = this.#shown.pop();
    this.#shown.push(this.#arrive(fresh({ text, rows: 1 }, now), -1), blank ?? fresh({ text: '', rows: 1 }, now));
    if (this.#shown.length > height) this.#scrollOut(1);
  }

  /** Finds the same lines on the screen, after some were appended or had cells concealed. */
  realign(now: Moment, appended: boolean): void {
    const seen = this.#rows.lines();
    this.#scrollOut(this.#shown.length - seen.length);
    for (const [index, line] of this.#shown.slice(0, appended ? -1 : undefined).entries()) {
      const whole = seen[index] ?? line;
      if (appended && index === 0 && line.text !== whole.text) this.#give(line);
      Object.assign(line, whole, line.given >= line.text.length && { given: whole.text.length });
    }
    this.look(now, 'drawn');
  }

  #scrollOut(count: number): void {
    if (count > 0 && this.#frames.size > 0) this.#frames.clear();
    for (let line; count-- > 0 && (line = this.#shown.shift());) this.#give(line);
  }

  #arrive(line: Shown, index: number): Shown {
    const { text, moment } = line;
    if (!text) return line;
    const frame = this.#frames.get(index);
    if (
      frame &&
      moment.time - frame.time <= REDRAWN.main &&
      standsFor(text, frame) &&
      this.given.withdraw(frame.parts)
    ) {
      this.#remember({ ...frame.line, given: -1 }, moment.time);
      this.#frames.delete(index);
      line.settled = frame.line.settled;
    }
    const departed = this.#lately.recall(text, moment.time);
    if (departed) [line.moment, line.given] = [departed.moment, departed.given ? text.length : line.given];
    return line;
  }

  #depart(line: Shown, time: number, cause: Cause, alone: boolean): void {
    const lasted = (each: Shown): boolean => time - each.moment.time >= LASTING;
    const wiped = cause === 'cleared' || cause === 'moved';
    const inPlace = alone && !this.#alternate;
    const [index, { part }] = [this.#shown.indexOf(line), line];
    if (line.text && (wiped || ((line.settled || lasted(line)) && !(inPlace && cause === 'edited')))) {
      this.#giveAbove(
        cause === 'cleared' ? index : this.#closedAbove(index),
        (above) => !this.#alternate && (wiped || !above.text || above.settled || lasted(above)),
      );
      const counting =
        !lasted(line) && (wiped ? cause === 'cleared' && !line.settled && lettersOf(line.text) !== '' : inPlace);
      this.#giveAsFrame(index, { line, time, counting, growing: inPlace && !wiped });
    } else if (part && !this.#alternate) {
      // A shell draws its prompt over output that has no last newline, and also over the prompt itself.
      this.#giveAbove(this.#closedAbove(index));
      [line.text, line.moment] = [line.text.slice(0, part.length), part.moment];
      this.#giveAsFrame(index, { line, time, counting: false, growing: true });
    }
    this.#remember(line, time);
    if (line === this.given.latest) this.given.latest = undefined;
  }

  #remember({ text, moment, given }: Shown, time: number): void {
    const whole = given >= text.length;
    const until = time + (whole && this.#alternate ? REDRAWN.alternate : REDRAWN.main);
    if (text) this.#lately.add(text, { moment, given: whole, until });
  }

  /** A prompt is redrawn while an answer grows above it. */
  #closedAbove(index: number): number {
    const open = this.#shown.findIndex((line) => line.open);
    return open < 0 ? index : Math.min(open, index);
  }

  /** So that lines are given in the order in which they are read. */
  #giveAbove(index: number, ready: (line: Shown) => boolean = () => true): void {
    for (const line of this.#shown.slice(0, index)) if (ready(line)) this.#give(line);
  }

  #giveAsFrame(index: number, frame: Omit<Frame, 'parts'>): void {
    const parts = this.#give(frame.line);
    if (parts.length > 0) this.#frames.set(index, { ...frame, parts });
  }

  #give(line: Shown): RenderedLine[] {
    return line.text || !this.#alternate ? this.given.add(line) : [];
  }
}

function fresh({ text, rows }: WholeLine, moment: Moment): Shown {
  return { text, rows, moment, given: -1, settled: false, part: undefined };
}

function isCopy({ given, moment }: Shown, original: Shown, now: Moment): boolean {
  return given < 0 && moment.cursor > original.moment.cursor && now.time - moment.time <= REDRAWN.main;
}

function standsFor(text: string, { line, counting, growing }: Frame): boolean {
  return (
    (growing && text.startsWith(line.text)) ||
    (counting && text !== line.text && lettersOf(text) === lettersOf(line.text))
  );
}

/** What stays the same from one frame of a progress bar to the next. */
function lettersOf(text: string): string {
  return text.replace(/\P{L}+/gu, '');
}
