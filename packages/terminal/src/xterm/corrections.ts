import {
  COMBINED,
  coreOf,
  showsAlternate,
  WIDTH_SHIFT,
  type Attributes,
  type Core,
  type Link,
  type RawLine,
  type Xterm,
} from './core.ts';

/** UTF-16 units in one cell. The longest real clusters have about half as many. */
const LONGEST_CELL = 32;
/** Hyperlinks that are remembered. Older ones become plain text. */
const MOST_LINKS = 10_000;

const cappedLines = new WeakSet<object>();

/** Changes a new terminal where xterm.js differs from other terminals, or where output could stall it. */
export function correct(terminal: Xterm): void {
  const core = coreOf(terminal);
  capCells(core);
  capRepeats(core, terminal);
  internLinks(core);
  saveWholeCursor(core);
  saveScreenRow(core);
  keepKeyboardFlags(core);
  // xterm.js leaves these two as they are on a full reset, which other terminals do not.
  terminal.parser.registerEscHandler({ final: 'c' }, () => {
    core.coreService.isCursorHidden = core.options.convertEol = false;
    return false;
  });
}

/**
 * Resizes, and drops what xterm.js would keep out of sight. No keyframe has that, so a later resize that brought it back
 * would show one thing to a view that was always there, and another to one that joined.
 */
export function resizeAlike(terminal: Xterm, cols: number, rows: number): void {
  const { normal, alt, active } = coreOf(terminal).buffers;
  const settle = (): void => {
    for (const buffer of [normal, alt]) {
      buffer.savedX = Math.min(buffer.savedX, terminal.cols - 1);
      buffer.savedY = Math.min(terminal.rows - 1, Math.max(0, buffer.savedY));
      for (const col of Object.keys(buffer.tabs).map(Number)) if (col >= terminal.cols) delete buffer.tabs[col];
    }
  };
  settle();
  if (active === alt) [normal.x, normal.y] = [normal.savedX, normal.savedY];
  // The saved cursor moves with its line, which xterm.js counts from the top of the scrollback.
  normal.savedY += normal.ybase;
  terminal.resize(cols, rows);
  normal.savedY -= normal.ybase;
  settle();
  for (let row = 0; row < alt.lines.length; row++) alt.lines.get(row).resize(cols, alt.getNullCell());
  // While it is not in use, the alternate screen keeps its old height, and would later scroll into it.
  alt.lines.maxLength = rows;
}

/** Other terminals save the underline's shape and colour with the cursor, and every charset slot. xterm.js does not. */
function saveWholeCursor(core: Core): void {
  const handler = core._inputHandler;
  const [save, restore] = [handler.saveCursor.bind(handler), handler.restoreCursor.bind(handler)];
  const copyUnderline = (from: Attributes, to: Attributes): void => {
    to.extended = to.extended.clone();
    to.extended._ext = from.extended._ext;
    to.updateExtended();
  };
  handler.saveCursor = () => {
    copyUnderline(handler._curAttrData, core.buffers.active.savedCurAttrData);
    return save();
  };
  handler.restoreCursor = () => {
    core.buffers.active.savedCharsets.length = 4;
    restore();
    copyUnderline(core.buffers.active.savedCurAttrData, handler._curAttrData);
    return true;
  };
}

/**
 * Other terminals save a row of the screen. xterm.js saves a line of its buffer, which scrolls away until the scrollback
 * is full, so two emulators with different scrollbacks would restore to different rows.
 */
function saveScreenRow({ _inputHandler: handler, buffers }: Core): void {
  for (const name of ['saveCursor', 'restoreCursor', 'softReset'] as const) {
    const act = handler[name].bind(handler);
    handler[name] = () => {
      buffers.active.savedY += buffers.active.ybase;
      act();
      buffers.active.savedY -= buffers.active.ybase;
      return true;
    };
  }
}

/** xterm.js mixes up the two screens' keyboard flags when told to switch to the screen that already shows. */
function keepKeyboardFlags(core: Core): void {
  const handler = core._inputHandler;
  for (const name of ['setModePrivate', 'resetModePrivate'] as const) {
    const change = handler[name].bind(handler);
    handler[name] = (modes) => {
      const kitty = core.coreService.kittyKeyboard;
      const [mainFlags, altFlags] = showsAlternate(core)
        ? [kitty.mainFlags, kitty.flags]
        : [kitty.flags, kitty.altFlags];
      change(modes);
      Object.assign(kitty, { mainFlags, altFlags, flags: showsAlternate(core) ? altFlags : mainFlags });
      return true;
    };
  }
}

/** Without a cap, a flood of combining marks grows one cell until memory runs out. */
function capCells(core: Core): void {
  const line = Object.getPrototypeOf(core.buffers.normal.lines.get(0)) as RawLine;
  if (cappedLines.has(line)) return;
  cappedLines.add(line);
  const add: (this: RawLine, index: number, codePoint: number, width: number) => void = Reflect.get(
    line,
    'addCodepointToCell',
  );
  line.addCodepointToCell = function (this: RawLine, index, codePoint, width) {
    const combined = ((this._data[index * 3] ?? 0) & COMBINED) !== 0;
    if (!combined || (this._combined[index]?.length ?? 0) < LONGEST_CELL) add.call(this, index, codePoint, width);
  };
}

/** Repeating a cluster, or inserting, costs many times what a plain repeat does, so those stop at a row's worth. */
function capRepeats(core: Core, terminal: Xterm): void {
  const handler = core._inputHandler;
  const repeat = handler.repeatPrecedingCharacter.bind(handler);
  handler.repeatPrecedingCharacter = (count) => {
    const { lines, ybase, x, y } = core.buffers.active;
    const { _data: cells } = lines.get(ybase + y);
    const last = cells[3 * x - 3] ?? 0;
    // A wide character's second cell has no width and no content.
    const cluster = (last >>> WIDTH_SHIFT ? last : (cells[3 * x - 6] ?? 0)) & COMBINED;
    if (cluster || terminal.modes.insertMode) count.params[0] = Math.min(count.params[0] ?? 1, terminal.cols);
    return repeat(count);
  };
}

/** xterm.js keeps a marker for every link and visits them all on each scroll, so many links would stall it. */
function internLinks(core: Core): void {
  const ids = new Map<string, number>();
  const links = new Map<number, Link>();
  let next = 1;
  Object.assign(core._oscLinkService, {
    addLineToLink: () => undefined,
    getLinkData: (id: number) => links.get(id),
    registerLink(link: Link): number {
      const known = ids.get(keyOf(link));
      if (known) return known;
      const oldest = links.get(next - MOST_LINKS);
      if (oldest) ids.delete(keyOf(oldest));
      links.delete(next - MOST_LINKS);
      ids.set(keyOf(link), next);
      links.set(next, link);
      return next++;
    },
  });
}

function keyOf({ id = '', uri }: Link): string {
  return `${id};${uri}`;
}
