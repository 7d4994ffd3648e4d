import type { Size } from './filter.ts';
import { headlessTerminal } from './headless.ts';
import { Scanner } from './scanner.ts';
import { Screen } from './screen.ts';

/** Sequences that draw nothing: colours, titles and links, the cursor's look, input modes, and clearing the line's end. */
const UNSEEN =
  /\x1b(?:\[[\d;:]*m|\][^\x07\x1b]*(?:\x07|\x1b\\)|\[\?(?:1|12|25|1004|2004)[hl]|\[\d? q|\(B|[=>])|(?<=[^\r\n])\x1b\[K|\x07/g;
const MOVES = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;
/** All that `clear` prints. */
const CLEARS = /^(?:\x1b\[(?:H|[23]?J))+$/;
/** Bytes parsed between two looks at the scrollback. Each can add a row. */
const STEP = 1024;
/** Milliseconds of parsing before other work gets a turn. */
const TURN = 8;

/** Output as a person would read it on a terminal of this size: wrapped lines whole, and redrawn ones as they ended. */
export async function plainText(bytes: Uint8Array, size: Size): Promise<string> {
  // Text that only ever moves on needs no emulator, and so keeps its tabs.
  const text = new TextDecoder('utf-8', { ignoreBOM: true })
    .decode(bytes)
    .replace(UNSEEN, '')
    .replace(/^\r+|(?<!\r)\r+\n/g, (end) => end.replaceAll('\r', ''));
  if (!MOVES.test(text)) return text;
  if (CLEARS.test(text)) return '';

  const terminal = headlessTerminal(size, 2 * STEP);
  const screen = new Screen(terminal);
  const { normal, alternate } = terminal.buffer;
  const rows = (buffer: typeof normal, from: number, to: number): string => {
    let all = '';
    for (let row = from; row < to; row++)
      all +=
        (buffer.getLine(row)?.translateToString(true) ?? '') +
        (buffer.getLine(row + 1)?.isWrapped && row + 1 < buffer.length ? '' : '\n');
    return all;
  };
  let gone = '';
  let turnEnds = performance.now() + TURN;
  for (let at = 0; at < bytes.length; at += STEP) {
    for (const piece of screen.pieces(bytes.subarray(at, at + STEP))) {
      screen.write(piece);
      if (performance.now() < turnEnds) continue;
      await new Promise((resolve) => setTimeout(resolve));
      turnEnds = performance.now() + TURN;
    }
    if (normal.baseY < STEP) continue;
    gone += rows(normal, 0, normal.baseY);
    terminal.options.scrollback = 0;
    terminal.options.scrollback = 2 * STEP;
  }
  const cursor = normal.baseY + normal.cursorY;
  const main = gone + rows(normal, 0, cursor) + rows(normal, cursor, normal.length).replace(/(?<!\n)\n+$/, '');
  const over = terminal.buffer.active === alternate ? rows(alternate, 0, alternate.length).trimEnd() : '';
  terminal.dispose();
  // A line is often wiped by writing spaces over it.
  return (main + over).replace(/(?<! ) +$/gm, (spaces, at: number, all: string) =>
    at + spaces.length === all.length && all[at - 1] !== '\n' && at > 0 ? spaces : '',
  );
}

/** How many bytes at the end are part of a character or an escape sequence that has not ended. */
export function unfinishedBytes(bytes: Uint8Array): number {
  const scanner = new Scanner();
  scanner.push(bytes.subarray(-STEP), { text: () => undefined, sequence: () => undefined });
  return Math.min(bytes.length, scanner.unfinished.length);
}

/** Whole lines where there are any, and never half a character. */
export function firstLines(text: string, most: number): string {
  const part = text.slice(0, most);
  const end = part.lastIndexOf('\n') + 1;
  return end > part.length / 2 ? part.slice(0, end) : part.replace(/[\ud800-\udbff]$/, '');
}

export function lastLines(text: string, most: number): string {
  if (text.length <= most) return text;
  const part = text.slice(-most);
  const start = part.indexOf('\n') + 1;
  return start > 0 && start < most / 2 ? part.slice(start) : part.replace(/^[\udc00-\udfff]/, '');
}
