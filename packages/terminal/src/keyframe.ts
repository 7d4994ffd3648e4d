import type { Xterm } from './xterm/core.ts';
import type { Grid, Internals } from './xterm/internals.ts';
import { ASCII, isPrintable, moveTo, Painter } from './painter.ts';
import { ST } from './scanner.ts';
import { keyboardStack, turnOff, turnOn, type Settings } from './settings.ts';
import { PLAIN } from './style.ts';

export interface State {
  terminal: Xterm;
  internals: Internals;
  settings: Settings;
}

export type KeyframeKind = 'full' | 'screens' | 'screen';

/** Cells of scrollback in a keyframe, where a cluster counts by its length. It bounds the keyframe's size and the time that it blocks the host. */
const HISTORY_CELLS = 600_000;

/** Erases without ED 2, or ED 0 from the top, on which some terminals copy the screen into their scrollback. */
export const CLEAR = '\x1b[2;1H\x1b[J\x1b[H\x1b[2K';

/** The text that brings a blank terminal in its default state to this state. It does not reset anything. */
export function writeKeyframe(state: State, kind: KeyframeKind): string {
  const {
    terminal: { cols, rows },
    internals,
    settings,
  } = state;
  const painter = new Painter(internals);
  const [main, alternate] = [internals.grid(false), internals.grid(true)];

  if (kind !== 'screen' || !internals.alternate)
    painter.grid(main, kind === 'full' ? keptHistory(main, cols) : 0, cols, rows);
  if (!internals.alternate && outlivesItsScreen(alternate)) {
    painter.add('\x1b[?47h');
    screenState(painter, alternate, cols);
    painter.add('\x1b[?47l');
  }
  screenState(painter, main, cols);
  painter.add(regionOf(main, rows));
  if (internals.alternate) {
    // Mode 1049 saves the cursor again as it switches, so the saved one is first made current.
    painter.add(`\x1b8\x1b[?1049h${NEUTRAL}\x1b[r${CLEAR}`);
    painter.grid(alternate, 0, cols, rows);
    screenState(painter, alternate, cols);
    painter.add(regionOf(alternate, rows));
  }
  return painter.text + turnOn([...settings.input, ...settings.looks]) + resume(state);
}

/** A plain pen, ASCII, and absolute positions with wrapping. It moves the cursor. */
const NEUTRAL = `\x1b[0m\x1b[0"q\x1b]8;;${ST}\x1b(B\x1b)B\x1b*B\x1b+B\x0f\x1b[?6l\x1b[?7h`;

/** Lets a terminal in this state be painted on with absolute positions. `resume` undoes it. */
export function suspend({ settings }: State): string {
  return turnOff(settings.drawing) + NEUTRAL;
}

/** From a neutral terminal with the right cells and scroll region: the cursor, the pen and the drawing modes. */
export function resume({ terminal: { cols, modes }, internals, settings }: State): string {
  const painter = new Painter(internals);
  const grid = internals.grid();
  const { row, col } = grid.cursor;
  const place = (at: number): void =>
    painter.add(moveTo(modes.originMode ? Math.max(0, row - grid.region.top) : row, at));
  if (modes.originMode) painter.add('\x1b[?6h');

  // No sequence can set a pending wrap, or the character that a combining mark or a repeat refers to. Printing it can.
  const line = grid.row(row);
  const lastCol = col - (col > 1 && line.cell(col - 2).width === 2 ? 2 : 1);
  const last = line.cell(lastCol);
  const printable = lastCol >= 0 && isPrintable(last, lastCol, col);
  const reprintLast =
    internals.justPrinted && printable && last.fg === internals.pen.fg && last.bg === internals.pen.bg;
  place(reprintLast || col === cols ? lastCol : col);
  if (col === cols && !reprintLast) {
    painter.pen(last);
    // Any sequence after it ends its being the last character. Insert mode is off already.
    painter.add(`${printable ? last.text : ' '}\x1b[4l`);
  }
  if (reprintLast && modes.insertMode) painter.add(`\x1b[${last.width}P`);
  painter.add(turnOn(settings.drawing));
  painter.charsets(internals.charsets);
  painter.pen(internals.pen);
  if (reprintLast) painter.add(last.text);
  return painter.text;
}

/** Takes a terminal in this state back to its defaults and its main screen, keeping the text there. It moves the cursor. */
export function undo(state: State): string {
  const {
    terminal: { cols },
    internals,
    settings,
  } = state;
  const leave = (grid: Grid): string =>
    turnOff(keyboardStack(grid.keyboard)) + (hasDefaultTabs(grid, cols) ? '' : setTabs(defaultTabs(cols)));
  const alternate = internals.grid(true);
  let text = suspend(state) + turnOff([...settings.input, ...settings.looks]);
  if (internals.alternate) text += `${leave(alternate)}\x1b[r\x1b7\x1b[?1049l${NEUTRAL}`;
  else if (outlivesItsScreen(alternate)) text += `\x1b[?47h${leave(alternate)}\x1b[r\x1b7\x1b[?47l`;
  return `${text}${leave(internals.grid(false))}\x1b[r`;
}

/** What each of the two screens has of its own: tab stops, keyboard flags and the saved cursor. */
function screenState(painter: Painter, grid: Grid, cols: number): void {
  const { row, col, pen, charsets, origin, wrap } = grid.saved;
  if (!hasDefaultTabs(grid, cols)) painter.add(setTabs(grid.tabs));
  painter.add(
    turnOn(keyboardStack(grid.keyboard)) + (origin ? '\x1b[?6h' : '') + (wrap ? '' : '\x1b[?7l') + moveTo(row, col),
  );
  painter.pen(pen);
  painter.charsets(charsets);
  painter.add('\x1b7' + (origin ? '\x1b[?6l' : '') + (wrap ? '' : '\x1b[?7h'));
  painter.pen(PLAIN);
  painter.charsets(ASCII);
}

/** The alternate screen keeps its saved cursor and keyboard flags while it is not in use. */
function outlivesItsScreen({ saved, keyboard }: Grid): boolean {
  const { row, col, pen, charsets, origin, wrap } = saved;
  return (
    Boolean(row || col || pen.fg || pen.bg || origin || !wrap || charsets.level) ||
    charsets.designators.some((designator) => designator !== 'B') ||
    keyboardStack(keyboard).length > 0
  );
}

function regionOf({ region: { top, bottom } }: Grid, rows: number): string {
  return top > 0 || bottom < rows - 1 ? `\x1b[${top + 1};${bottom + 1}r` : '';
}

function keptHistory(grid: Grid, cols: number): number {
  let rows = 0;
  for (let cells = 0; rows < grid.history && cells < HISTORY_CELLS;) {
    const row = grid.row(-++rows);
    cells += row.used(cols) + row.clusters();
  }
  return rows;
}

function defaultTabs(cols: number): number[] {
  return Array.from({ length: Math.floor((cols - 1) / 8) }, (_, index) => 8 * (index + 1));
}

function hasDefaultTabs(grid: Grid, cols: number): boolean {
  return grid.tabs.join() === defaultTabs(cols).join();
}

function setTabs(tabs: number[]): string {
  return `\x1b[3g${tabs.map((col) => `\x1b[${col + 1}G\x1bH`).join('')}`;
}
