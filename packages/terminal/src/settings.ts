import type { Xterm } from './xterm/core.ts';
import type { Internals } from './xterm/internals.ts';
import type { InputModes } from './keyboard.ts';
import { ST } from './scanner.ts';

/** Something that a program has changed from the default, with the sequences that set it and put it back. */
export interface Setting {
  on: string;
  off: string;
}

/** Private modes that other terminals have and xterm.js does not keep: reverse video, blink, and mouse variants. */
const UNKEPT_MODES = new Set([5, 12, 1005, 1007, 1015]);
const MOUSE_MODES = { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 };
const MOUSE_ENCODINGS: Record<string, number> = { SGR: 1006, SGR_PIXELS: 1016 };

const privateMode = (mode: number): Setting => ({ on: `\x1b[?${mode}h`, off: `\x1b[?${mode}l` });
const when = (condition: unknown, setting: Setting): Setting[] => (condition ? [setting] : []);
export const invert = ({ on, off }: Setting): Setting => ({ on: off, off: on });
export const turnOn = (settings: Setting[]): string => settings.map(({ on }) => on).join('');
export const turnOff = (settings: Setting[]): string => settings.map(({ off }) => off).join('');

/** A terminal's state apart from its cells and cursor, including what xterm.js itself forgets. */
export class Settings {
  /** By OSC slot: `4;N`, `10`, `11` or `12`. */
  readonly colours = new Map<string, string>();
  readonly #terminal: Xterm;
  readonly #internals: Internals;
  readonly #modes = new Set<number>();
  /** xterm's key modifier resources, such as 4 for modifyOtherKeys. */
  readonly #keyModifiers = new Map<number, number>();
  #directory = '';

  constructor(terminal: Xterm, internals: Internals) {
    this.#terminal = terminal;
    this.#internals = internals;
    const { parser } = terminal;
    // Each handler returns false, so that xterm.js's own runs as well.
    const watch =
      <T>(note: (argument: T) => unknown) =>
      (argument: T): boolean => (note(argument), false);
    const unkept = (modes: unknown[]): number[] => modes.map(Number).filter((mode) => UNKEPT_MODES.has(mode));

    parser.registerCsiHandler(
      { prefix: '?', final: 'h' },
      watch((modes) => unkept(modes).forEach((mode) => this.#modes.add(mode))),
    );
    parser.registerCsiHandler(
      { prefix: '?', final: 'l' },
      watch((modes) => unkept(modes).forEach((mode) => this.#modes.delete(mode))),
    );
    parser.registerCsiHandler(
      { prefix: '>', final: 'm' },
      watch(([resource, value]) => {
        if (!resource && value === undefined) this.#keyModifiers.clear();
        else if (!value) this.#keyModifiers.delete(Number(resource));
        else if (Number(resource) < 8) this.#keyModifiers.set(Number(resource), Number(value));
      }),
    );
    parser.registerEscHandler({ final: 'c' }, () => {
      this.#modes.clear();
      this.#keyModifiers.clear();
      return false;
    });
    parser.registerOscHandler(
      7,
      watch((directory) => (this.#directory = directory)),
    );
    parser.registerOscHandler(
      4,
      watch((data) => this.colours.set(`4;${parseInt(data, 10)}`, data.slice(data.indexOf(';') + 1))),
    );
    parser.registerOscHandler(
      104,
      watch((data) => {
        const slots = data
          ? data.split(';').map((index) => `4;${Number(index)}`)
          : [...this.colours.keys()].filter((slot) => slot.startsWith('4;'));
        for (const slot of slots) this.colours.delete(slot);
      }),
    );
    for (const slot of [10, 11, 12]) {
      parser.registerOscHandler(
        slot,
        watch((colour) => this.colours.set(String(slot), colour)),
      );
      parser.registerOscHandler(
        slot + 100,
        watch(() => this.colours.delete(String(slot))),
      );
    }
  }

  /** What changes the bytes that keys, the mouse and pasting send. The kitty flags are apart: each screen has its own. */
  get input(): Setting[] {
    const { modes } = this.#terminal;
    const mouse = [MOUSE_MODES[modes.mouseTrackingMode], MOUSE_ENCODINGS[this.#internals.mouseEncoding] ?? 0];
    return [
      ...when(modes.applicationCursorKeysMode, privateMode(1)),
      ...when(modes.applicationKeypadMode, { on: '\x1b=', off: '\x1b>' }),
      ...when(modes.bracketedPasteMode, privateMode(2004)),
      ...when(modes.sendFocusMode, privateMode(1004)),
      // SGR encoding comes last, since terminals with one setting for all encodings keep the last that they got.
      ...[...[...this.#modes].filter((mode) => mode > 1000).sort(), ...mouse].filter(Boolean).map(privateMode),
      ...[...this.#keyModifiers]
        .sort()
        .map(([resource, value]) => ({ on: `\x1b[>${resource};${value}m`, off: `\x1b[>${resource}m` })),
    ];
  }

  get inputModes(): InputModes {
    const { modes } = this.#terminal;
    const { mouseEncoding, newlineMode, alternate } = this.#internals;
    const older = this.#modes.has(1015) ? 'urxvt' : this.#modes.has(1005) ? 'utf8' : 'bytes';
    return {
      applicationCursor: modes.applicationCursorKeysMode,
      applicationKeypad: modes.applicationKeypadMode,
      newline: newlineMode,
      bracketedPaste: modes.bracketedPasteMode,
      kittyFlags: this.#internals.grid().keyboard.at(-1) ?? 0,
      modifyOtherKeys: this.#keyModifiers.get(4) ?? 0,
      mouse: modes.mouseTrackingMode === 'none' ? 'none' : modes.mouseTrackingMode === 'x10' ? 'presses' : 'buttons',
      mouseEncoding: mouseEncoding === 'SGR' ? 'sgr' : mouseEncoding === 'SGR_PIXELS' ? 'pixels' : older,
      alternateScreen: alternate,
    };
  }

  get reverseVideo(): boolean {
    return this.#modes.has(5);
  }

  /** What changes how the screen looks. */
  get looks(): Setting[] {
    const { cursorShape, cursorHidden, titles } = this.#internals;
    return [
      ...[...this.#modes]
        .filter((mode) => mode < 1000)
        .sort()
        .map(privateMode),
      ...when(cursorShape, { on: `\x1b[${cursorShape} q`, off: '\x1b[0 q' }),
      ...when(cursorHidden, invert(privateMode(25))),
      ...[...this.colours].sort().map(([slot, colour]) => ({
        on: `\x1b]${slot};${colour}${ST}`,
        off: `\x1b]${slot.startsWith('4') ? '10' : '1'}${slot}${ST}`,
      })),
      ...titleStack(titles.icon, 1),
      ...titleStack(titles.window, 2),
      ...when(this.#directory, { on: `\x1b]7;${this.#directory}${ST}`, off: '' }),
    ];
  }

  /** What changes the effect of later output, apart from origin mode, which moves the cursor. */
  get drawing(): Setting[] {
    const { modes } = this.#terminal;
    return [
      ...when(!modes.wraparoundMode, invert(privateMode(7))),
      ...when(modes.reverseWraparoundMode, privateMode(45)),
      ...when(modes.insertMode, { on: '\x1b[4h', off: '\x1b[4l' }),
      ...when(this.#internals.newlineMode, { on: '\x1b[20h', off: '\x1b[20l' }),
      ...when(modes.synchronizedOutputMode, privateMode(2026)),
    ];
  }
}

function titleStack(titles: string[], which: 1 | 2): Setting[] {
  const on = titles
    .map((title, index) => (title === (titles[index - 1] ?? '') ? '' : `\x1b]${which};${title}${ST}`))
    .join(`\x1b[22;${which}t`);
  return when(on, {
    on,
    off: `\x1b[23;${which}t`.repeat(titles.length - 1) + (titles[0] ? `\x1b]${which};${ST}` : ''),
  });
}

/** `flags` is one screen's kitty keyboard stack, then its current flags. */
export function keyboardStack([first = 0, ...pushed]: number[]): Setting[] {
  const on = (first ? `\x1b[=${first};1u` : '') + pushed.map((flags) => `\x1b[>${flags}u`).join('');
  return when(on, { on, off: (pushed.length > 0 ? `\x1b[<${pushed.length}u` : '') + (first ? '\x1b[=0;1u' : '') });
}
