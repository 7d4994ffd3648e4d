import type { Modifiers } from './key-names.ts';
import { encodeKey, type InputModes } from './keyboard.ts';

/** A click of a button, or a notch of the wheel. Rows and columns count from 0. */
export interface MouseAct extends Modifiers {
  button: keyof typeof BUTTONS;
  row: number;
  col: number;
}

const BUTTONS = { left: 0, middle: 1, right: 2, up: 64, down: 65 };
const RELEASED = 3;
/** The last row or column, counted from 1, that an encoding can carry. */
const REACH = { bytes: 223, utf8: 2015, urxvt: Infinity, sgr: Infinity, pixels: Infinity };
/** The size of a cell, for programs that ask for positions in pixels. */
const CELL = { width: 10, height: 20 };

const encoder = new TextEncoder();

/** What a terminal in these modes sends; `unwanted` where it would send nothing. */
export function encodeMouse(act: MouseAct, modes: InputModes): Uint8Array | 'unwanted' | 'out of reach' {
  const { mouse, mouseEncoding: encoding } = modes;
  const wheel = act.button === 'up' || act.button === 'down';
  if (wheel && mouse !== 'buttons') {
    // The alternate screen has no scrollback to move, so terminals press the arrow keys.
    const arrow = { name: act.button, ctrl: false, alt: false, shift: false };
    return modes.alternateScreen ? encoder.encode(encodeKey(arrow, modes)) : 'unwanted';
  }
  if (mouse === 'none') return 'unwanted';
  const [x, y] =
    encoding === 'pixels' ? [(act.col + 0.5) * CELL.width, (act.row + 0.5) * CELL.height] : [act.col + 1, act.row + 1];
  if (Math.max(x, y) > REACH[encoding]) return 'out of reach';

  const modifiers = mouse === 'buttons' ? 4 * +act.shift + 8 * +act.alt + 16 * +act.ctrl : 0;
  const report = (pressed: boolean): string => {
    if (encoding === 'sgr' || encoding === 'pixels')
      return `\x1b[<${BUTTONS[act.button] + modifiers};${x};${y}${pressed ? 'M' : 'm'}`;
    const code = 32 + (pressed ? BUTTONS[act.button] : RELEASED) + modifiers;
    return encoding === 'urxvt' ? `\x1b[${code};${x};${y}M` : `\x1b[M${String.fromCharCode(code, 32 + x, 32 + y)}`;
  };
  const text = report(true) + (mouse === 'buttons' && !wheel ? report(false) : '');
  return encoding === 'bytes' ? Uint8Array.from(text, (character) => character.charCodeAt(0)) : encoder.encode(text);
}
