import type { Terminal } from '@xterm/xterm';
import { COMPOSING } from '../terminal/keys.svelte.ts';
import type { Emulator } from '../terminal/emulator.ts';
import { keysBetween } from './edits.ts';
import { viewport } from './viewport.svelte.ts';

/** Stands for the unknown text before the cursor, so that Backspace always has something to delete and is seen. */
const START = ' ';

/**
 * An on-screen keyboard edits a text field, and its key events say nothing: it composes words, reopens them and swaps
 * them for suggestions. So the terminal's field is watched in place of xterm.js's own handling, which doubles such
 * text, and each change is sent at once as the keys that make the same change in a line editor.
 */
export class SoftKeyboard {
  readonly #emulator: Emulator;
  readonly #terminal: Terminal;
  readonly #field: HTMLTextAreaElement;
  /** The field's text as the program has been told it. */
  #sent = START;
  /** A key that xterm.js has sent, and has let through to the field for a screen reader to speak. */
  #spoken: KeyboardEvent | null = null;

  constructor(element: HTMLElement, emulator: Emulator, signal: AbortSignal) {
    const { terminal, keys } = emulator;
    const field = terminal.textarea;
    if (!field) throw new Error('The terminal is not open.');
    [this.#emulator, this.#terminal, this.#field] = [emulator, terminal, field];
    const before = <Name extends keyof HTMLElementEventMap>(
      name: Name,
      listener: (event: HTMLElementEventMap[Name]) => void,
    ): void => element.addEventListener(name, listener, { capture: true, signal });

    for (const name of ['compositionstart', 'compositionupdate', 'compositionend', 'keypress'] as const)
      before(name, (event) => event.stopPropagation());
    before('keyup', () => (this.#spoken = null));
    before('keydown', (event) => {
      this.#spoken = null;
      if (event.keyCode === COMPOSING && !event.ctrlKey) event.stopPropagation();
    });
    before('input', (event) => {
      event.stopPropagation();
      this.#changed();
    });
    terminal.onKey(({ domEvent }) => {
      this.#spoken = domEvent;
      if (terminal.options.screenReaderMode) this.#sent = field.value;
      else this.forget();
    });
    let { breaks } = keys;
    terminal.onData(() => {
      if (breaks !== (breaks = keys.breaks)) this.forget();
    });

    // Having the focus is not enough to raise the keyboard, or opening a session to watch it would.
    field.inputMode = 'none';
    field.addEventListener('focus', () => this.forget(), { signal });
    field.addEventListener('blur', () => document.activeElement !== field && (field.inputMode = 'none'), { signal });
  }

  /** Only a tap can do this. */
  show(): void {
    if (this.#field.inputMode === 'text' && viewport.keyboard) return;
    if (this.#field.inputMode !== 'text') this.#field.blur();
    this.#field.inputMode = 'text';
    this.#terminal.focus();
  }

  /** A hardware keyboard goes on working. */
  hide(): void {
    this.#field.blur();
    this.#terminal.focus();
  }

  /** What is in the field no longer ends at the cursor, so the keyboard must not correct it. */
  forget(): void {
    this.#sent = START;
    if (this.#field.value !== START) this.#field.value = START;
  }

  #changed(): void {
    const { value } = this.#field;
    const echo = this.#spoken !== null && !this.#spoken.defaultPrevented;
    const text = echo ? '' : keysBetween(this.#sent, value);
    [this.#sent, this.#spoken] = [value, null];
    if (!value.startsWith(START) || value.includes('\n')) this.forget();
    // A sticky modifier belongs to the first key alone.
    const pieces = this.#emulator.keys.armed ? [...text] : [text];
    for (const piece of pieces) if (piece) this.#terminal.input(piece);
  }
}
