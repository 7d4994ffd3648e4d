import { encodeKey, parseKey, type InputModes, type Key } from '@ptyline/terminal';
import type { Terminal } from '@xterm/xterm';
import { device } from '../phone/device.svelte.ts';

export type Modifier = 'ctrl' | 'alt';
/** A sticky modifier applies to no key, to the next one, or to all. */
export type Latch = 'off' | 'once' | 'locked';

const NEXT: Record<Latch, Latch> = { off: 'once', once: 'locked', locked: 'off' };
const NAMES: Record<string, string> = { '\r': 'Enter', '\t': 'Tab', '\x7f': 'Backspace', '\x1b': 'Esc' };
/** The `keyCode` of a key that an input method has taken. */
export const COMPOSING = 229;

/** Keys that a terminal's own keyboard handling lacks or gets wrong, encoded for the modes that the program has set. */
export class Keys {
  held = $state<Record<Modifier, Latch>>({ ctrl: 'off', alt: 'off' });
  /** Counts what was sent that is not plain typing, after which the text before the cursor is unknown. */
  breaks = 0;
  readonly #terminal: Terminal;
  readonly #modes: () => InputModes;
  #encoded = false;

  constructor(terminal: Terminal, modes: () => InputModes) {
    this.#terminal = terminal;
    this.#modes = modes;
  }

  get armed(): boolean {
    return this.held.ctrl !== 'off' || this.held.alt !== 'off';
  }

  latch(modifier: Modifier): void {
    this.held[modifier] = NEXT[this.held[modifier]];
  }

  /** Presses a key, named as `ptyline keys` takes it, with the sticky modifiers. Gives the way to press the same again. */
  press(name: string): () => void {
    const parsed = parseKey(name);
    if (!parsed) throw new Error(`${name} is not a key.`);
    const key = this.#withHeld(parsed);
    const again = (): void => this.send(encodeKey(key, this.#modes()));
    again();
    return again;
  }

  /** Sends text as it is. */
  send(text: string): void {
    this.breaks++;
    this.#encoded = true;
    this.#terminal.input(text);
    this.#encoded = false;
  }

  /** What to send for something typed on a keyboard, given the sticky modifiers. */
  modify(text: string): string {
    const key = this.armed && !this.#encoded ? parseKey(NAMES[text] ?? (text.length <= 2 ? text : '')) : null;
    if (!key || key.ctrl || (!NAMES[text] && /\p{Cc}/u.test(text))) return text;
    this.breaks++;
    return encodeKey(this.#withHeld(key), this.#modes());
  }

  /**
   * Sends a Ctrl chord whose `keyCode` is not its key's, and says whether it did. An iPad gives that of a control
   * character, such as Enter's for Ctrl-C, and Android may give the input method's. xterm.js goes by `keyCode`.
   */
  correct(event: KeyboardEvent): boolean {
    const { type, key, code, keyCode, ctrlKey, altKey, shiftKey, metaKey } = event;
    const misnumbered = keyCode < 32 || (keyCode === COMPOSING && device.touch);
    if (type !== 'keydown' || !ctrlKey || metaKey || !misnumbered || key.length !== 1) return false;
    if (event.getModifierState('AltGraph')) return false;
    // A layout without Latin letters goes by the key's position.
    const name = /^[ -~]$/.test(key) ? key : /^Key(\w)$/.exec(code)?.[1];
    if (!name) return false;
    event.preventDefault();
    const shift = shiftKey && /[a-z]/i.test(name);
    this.send(encodeKey({ name: name.toLowerCase(), ctrl: true, alt: altKey, shift }, this.#modes()));
    return true;
  }

  #withHeld(key: Key): Key {
    const modified = { ...key };
    for (const modifier of ['ctrl', 'alt'] as const) {
      modified[modifier] ||= this.held[modifier] !== 'off';
      if (this.held[modifier] === 'once') this.held[modifier] = 'off';
    }
    return modified;
  }
}
