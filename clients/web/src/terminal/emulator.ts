import '@xterm/xterm/css/xterm.css';
import './box.css';
import type { Display } from '@ptyline/client';
import type { KeyframePart } from '@ptyline/protocol';
import { EMULATION, isReport, paste, Screen, type InputModes, type Size } from '@ptyline/terminal';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal, type ITerminalOptions } from '@xterm/xterm';
import { makeAccessible } from './access.svelte.ts';
import { FONT_FAMILY } from './font.ts';
import { Keys } from './keys.svelte.ts';
import { enableLinks } from './links.ts';
import { colourOptions, type Scheme } from './palette.ts';
import { shortcutOf } from './shortcuts.ts';
import { inSlices } from './turns.ts';
import { preferWebgl } from './webgl.ts';

export interface EmulatorHandlers {
  /** `report` is true for focus and mouse reports, which nobody meant as typing. */
  input(data: Uint8Array, report: boolean): void;
  /** The program wants this in the clipboard. */
  clipboard(text: string): void;
  link(target: string | null): void;
  /** A paste had no text, but these files or none. */
  files(files: File[]): void;
}

const SCROLLBACK = 10_000;
const encoder = new TextEncoder();

/** A terminal in the app's look, as a `Screen` needs it. */
export function newTerminal(scheme: Scheme, options: ITerminalOptions): Terminal {
  const terminal = new Terminal({
    ...EMULATION,
    fontFamily: FONT_FAMILY,
    ...colourOptions(scheme),
    showCursorImmediately: true,
    ...options,
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  return terminal;
}

/** An xterm.js terminal on the page. Only its `Screen` writes to it, and only a person makes it send anything. */
export class Emulator implements Display {
  readonly terminal: Terminal;
  readonly keys: Keys;
  readonly #screen: Screen;
  readonly #handlers: EmulatorHandlers;
  readonly #disposed = new AbortController();
  #drawing = false;
  #scrolling = false;

  constructor(element: HTMLElement, scheme: Scheme, handlers: EmulatorHandlers) {
    const drawing = (): boolean => this.#drawing;
    const terminal = (this.terminal = newTerminal(scheme, {
      scrollback: SCROLLBACK,
      macOptionClickForcesSelection: true,
      // On only while output is parsed: the key bar learns the flags that a program has set, and xterm.js, for which
      // the host claims no such protocol, encodes a keyboard as ever.
      vtExtensions: {
        get kittyKeyboard() {
          return drawing();
        },
      },
    }));
    this.#screen = new Screen(terminal);
    this.#handlers = handlers;

    this.keys = new Keys(terminal, () => this.modes);

    terminal.onData((text) => {
      if (this.#drawing) return;
      const report = isReport(text) || this.#scrolling;
      this.#send(encoder.encode(report ? text : this.keys.modify(text)), report);
    });
    terminal.onBinary((text) =>
      this.#send(
        Uint8Array.from(text, (character) => character.charCodeAt(0)),
        true,
      ),
    );
    terminal.parser.registerOscHandler(52, (payload) => {
      const text = decodeClipboard(payload);
      if (text) handlers.clipboard(text);
      return true;
    });
    terminal.attachCustomKeyEventHandler((event) => shortcutOf(event) === null && !this.keys.correct(event));
    // On the alternate screen xterm.js turns the wheel into arrow keys, at once.
    terminal.attachCustomWheelEventHandler(() => {
      this.#scrolling = true;
      queueMicrotask(() => (this.#scrolling = false));
      return true;
    });
    // Caught before xterm.js's own handler, so that every client cleans pasted text in the same way.
    element.addEventListener(
      'paste',
      (event) => {
        event.preventDefault();
        event.stopPropagation();
        const text = event.clipboardData?.getData('text/plain');
        if (text) this.paste(text);
        else handlers.files([...(event.clipboardData?.files ?? [])]);
      },
      { capture: true, signal: this.#disposed.signal },
    );
    enableLinks(terminal, (target) => handlers.link(target));

    terminal.open(element);
    makeAccessible(terminal, element, this.#disposed.signal);
    void preferWebgl(terminal, this.#disposed.signal);
  }

  /** The person is reading or selecting, and a redraw would lose their place. */
  get inUse(): boolean {
    const { viewportY, baseY } = this.terminal.buffer.active;
    return viewportY < baseY || this.terminal.hasSelection();
  }

  get modes(): InputModes {
    return this.#screen.inputModes;
  }

  keyframe(keyframe: KeyframePart): void {
    this.#draw(() => this.#screen.restore(keyframe, keyframe.full));
  }

  output(data: Uint8Array, controlling: boolean): void | Promise<void> {
    return inSlices(this.#screen.pieces(data), (piece) =>
      this.#draw(() => this.#screen.write(piece, { clipboard: controlling })),
    );
  }

  resize(size: Size): void {
    this.#draw(() => this.#screen.resize(size));
  }

  paste(text: string): void {
    if (text) this.keys.send(paste(text, this.terminal.modes.bracketedPasteMode));
  }

  paint(scheme: Scheme): void {
    this.terminal.options = colourOptions(scheme);
  }

  dispose(): void {
    this.#disposed.abort();
    this.terminal.dispose();
  }

  #draw(work: () => void): void {
    if (this.#disposed.signal.aborted) return;
    this.#drawing = true;
    try {
      work();
    } finally {
      this.#drawing = false;
    }
  }

  /** What xterm.js says while it draws is a reply to the program, and only the host replies. */
  #send(data: Uint8Array, report: boolean): void {
    if (!this.#drawing) this.#handlers.input(data, report);
  }
}

function decodeClipboard(payload: string): string | null {
  try {
    return new TextDecoder().decode(
      Uint8Array.from(atob(payload.slice(payload.indexOf(';') + 1)), (character) => character.charCodeAt(0)),
    );
  } catch {
    return null;
  }
}
