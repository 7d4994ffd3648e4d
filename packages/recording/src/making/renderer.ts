import type { Screen, Size } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { SCROLLBACK } from '../chunk.ts';
import { momentAfter, type Entry, type Moment } from '../entries.ts';
import type { RenderedLine } from './given.ts';
import { Showing, type Cause, type SavedLines } from './showing.ts';

/** Milliseconds without output after which the screen has settled. */
const QUIET = 400;
/** Bytes of plain lines that are taken between two chances for other work, and of the longest such line. */
const PLAIN = { run: 16_384, line: 4096 };

/** These match bytes, read as Latin-1. The first group is for clearing the screen, and the rest scroll or change it. */
const WIPE =
  /\x1b(?:(\[[12]J|\[[01;]{0,3}H\x1b\[0?J|c)|M|\[\d{0,4}[LMST]|\[\?(?:\d{1,4};)?(?:47|104[79])(?:;\d{1,4})?[hl])/g;
const LONGEST_WIPE = 20;
const EDIT = /\x08|\x1b\[\d*[P@]/;
const STYLE = /\x1b\[[\d;:]{0,64}m|\x1b\[0?K/g;
/** Controls, and the soft hyphen, do not show as themselves. Nor does hidden text. */
const NOT_PLAIN = /[\x00-\x1f\x7f]|\xc2[\x80-\x9f\xad]/;
const HIDES = /[[;]0*8[\d;:]*m/;
const LINE_END = /\r+\n$/;
const CUT_SHORT = /(?:\r+|\x1b(?:\[[\d;:]{0,64})?)$/;
/** A keyframe starts with this, which a terminal passes over. */
const SAVED = { start: '\x1b_lines', end: '\x1b\\' };

type Keyframe = Size & { data: Uint8Array };
type Saved = SavedLines & { now: Moment; recent: string };

/**
 * Turns entries into the lines that a person would have read, in order and each once. It goes by the entries' own times,
 * so the result is the same whenever it is run.
 */
export class Renderer {
  readonly #screen: Screen;
  readonly #showing: Showing;
  #now: Moment;
  /** The last bytes, in which a sequence may have started. */
  #recent: string;
  /** While plain lines are taken without a look at the screen: the bytes of the one that has not ended. */
  #appending: string | null = null;

  /** What a keyframe shows is given too, unless it is from `keyframe` here and had been given by then. */
  constructor(keyframe: Keyframe, start: Moment = { cursor: 0, offset: 0, time: 0 }) {
    const bytes = Buffer.from(keyframe.data);
    const saved =
      bytes.indexOf(SAVED.start) === 0
        ? (JSON.parse(bytes.toString('utf8', SAVED.start.length, bytes.indexOf(SAVED.end))) as Saved)
        : undefined;
    this.#screen = headlessScreen(keyframe, SCROLLBACK);
    this.#screen.restore(keyframe, true);
    [this.#now, this.#recent] = [saved?.now ?? start, saved?.recent ?? ''];
    this.#showing = new Showing(this.#screen.rows, this.#now, saved);
    this.#screen.rows.beforeScroll((row) => this.#appending === null && this.#showing.scroll(row, this.#now));
  }

  get size(): Size {
    return this.#screen.size;
  }

  /** How much text `take` has, at least. */
  get characters(): number {
    return this.#showing.given.characters;
  }

  /** It yields wherever other work may run, and must be run to its end. */
  *add(entry: Entry): Generator<void, void> {
    const quiet = entry.time - this.#now.time >= QUIET;
    if (quiet || !('data' in entry)) this.#stopAppending();
    if (quiet) this.#showing.settle();
    if ('data' in entry) return yield* this.#write(entry);
    if (entry.type === 'mark') this.#showing.mark(this.#screen.cursor.row);
    else if (entry.type !== 'resize') this.#showing.finish(this.#screen.cursor.row);
    this.#now = momentAfter(entry);
    if (!('cols' in entry)) return;
    this.#screen.resize(entry);
    this.#showing.look(this.#now, 'moved');
    if (entry.type === 'gap') this.#showing.finish(this.#screen.cursor.row);
  }

  /** The lines that have become final since the last call. Those on the screen have not. */
  take(): RenderedLine[] {
    this.#stopAppending();
    return this.#showing.take();
  }

  /** Those and all the rest, when no more will come. */
  end(): RenderedLine[] {
    this.#stopAppending();
    this.#showing.finish(this.#screen.cursor.row);
    return this.#showing.take();
  }

  /** Changes the screen's text for good. `mask` must keep each line's length. */
  conceal(mask: (lines: string[]) => string[]): void {
    this.#stopAppending();
    this.#screen.rows.conceal(mask);
    this.#showing.realign(this.#now, false);
    const { ending } = this.#showing.given;
    if (ending) this.#showing.given.ending = { ...ending, text: mask([ending.text]).join('') };
  }

  /** It rebuilds the screen, and lets another renderer go on from here. Lines that have not been taken are not in it. */
  keyframe(kind: 'full' | 'screens'): Uint8Array {
    this.#stopAppending();
    const recent = /(?:\x1b\[[01;]*H)?(?:\x1b(?:\[[?\d;]*)?)?$/.exec(this.#recent)?.[0] ?? '';
    const saved: Saved = { ...this.#showing.save(), now: this.#now, recent };
    return Buffer.concat([Buffer.from(SAVED.start + JSON.stringify(saved) + SAVED.end), this.#screen.keyframe(kind)]);
  }

  *#write(entry: Entry & { data: Uint8Array }): Generator<void, void> {
    const { cursor, offset, time, type, data } = entry;
    const first = this.#recent.length;
    const raw = this.#recent + Buffer.from(data.buffer, data.byteOffset, data.length).toString('latin1');
    const momentAt = (at: number): Moment => ({
      cursor: cursor + at - first,
      offset: type === 'output' ? offset + at - first : offset,
      time,
    });
    const { cols, rows } = this.size;
    // Whatever one step prints is still on the screen after it.
    const longest = Math.max(16, Math.floor((cols * rows) / 4));
    let wipe = { start: 0, end: 0, cause: 'moved' as Cause };
    for (let at = first; at < raw.length;) {
      let end = this.#appendLines(raw, at, momentAt);
      let cause: Cause | undefined;
      if (end === at) {
        this.#stopAppending();
        if (wipe.end <= at) wipe = nextWipe(raw, at);
        const step = raw.slice(at, Math.min(wipe.start, at + longest));
        end = wipe.start <= at ? wipe.end : at + (step.indexOf('\n') + 1 || step.length);
        cause = wipe.start <= at ? wipe.cause : EDIT.test(raw.slice(at, end)) ? 'edited' : 'drawn';
      }
      this.#now = momentAt(end);
      for (const piece of this.#screen.pieces(data.subarray(at - first, end - first))) {
        this.#screen.write(piece);
        yield;
      }
      if (cause) this.#showing.look(this.#now, cause);
      if (cause && type === 'text')
        this.#showing.inserted(this.#now, raw[end - 1] === '\n' ? this.#screen.cursor.row - 1 : null);
      at = end;
    }
    this.#recent = raw.slice(-LONGEST_WIPE);
  }

  /** Plain and coloured lines at the foot of the screen are their own rendering. Gives where they end. */
  #appendLines(raw: string, from: number, momentAt: (at: number) => Moment): number {
    const screen = this.#screen;
    if (this.#appending === null && !(this.#showing.endsBlank && screen.rows.appending && !screen.unfinished))
      return from;
    const { cols, rows } = screen.size;
    const longest = Math.min(PLAIN.line, (cols * (rows - 2)) / 2);
    let at = from;
    while (at < raw.length && at - from < PLAIN.run) {
      const ended = raw.indexOf('\n', at) + 1;
      const end = ended || raw.length;
      const bytes = (this.#appending ?? '') + raw.slice(at, end);
      if (bytes.length > longest) break;
      let text = bytes.replace(ended ? LINE_END : CUT_SHORT, '');
      if (text.includes('\x1b') && !HIDES.test(text)) text = text.replace(STYLE, '');
      if (NOT_PLAIN.test(text)) break;
      [this.#appending, at] = [ended ? '' : bytes, end];
      if (!ended) break;
      if (/[\x80-\xff]/.test(text)) text = Buffer.from(text, 'latin1').toString();
      this.#showing.append(text.trimEnd(), momentAt(end), rows);
    }
    return at;
  }

  #stopAppending(): void {
    if (this.#appending === null) return;
    this.#showing.realign(this.#now, true);
    this.#appending = null;
  }
}

/** The first one that ends after `at`. It may have started before. */
function nextWipe(raw: string, at: number): { start: number; end: number; cause: Cause } {
  WIPE.lastIndex = Math.max(0, at - LONGEST_WIPE);
  for (let found; (found = WIPE.exec(raw));)
    if (WIPE.lastIndex > at) return { start: found.index, end: WIPE.lastIndex, cause: found[1] ? 'cleared' : 'moved' };
  return { start: Infinity, end: Infinity, cause: 'moved' };
}
