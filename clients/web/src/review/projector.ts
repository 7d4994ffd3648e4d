import { SCROLLBACK, type Stage } from '@ptyline/recording';
import { Screen, type Size } from '@ptyline/terminal';
import { SearchAddon } from '@xterm/addon-search';
import type { Terminal } from '@xterm/xterm';
import { theme } from '../state/theme.svelte.ts';
import { newTerminal } from '../terminal/emulator.ts';
import { colourOptions, type Scheme } from '../terminal/palette.ts';
import { Sizing } from '../terminal/sizing.svelte.ts';
import { preferWebgl } from '../terminal/webgl.ts';

/** The terminal that a recording plays on. Nothing listens to it, so it has no input, replies or clipboard writes. */
export class Projector {
  readonly terminal: Terminal;
  readonly stage: Stage;
  readonly #sizing: Sizing;
  readonly #search = new SearchAddon();
  readonly #disposed = new AbortController();

  constructor(element: HTMLElement) {
    const terminal = (this.terminal = newTerminal(theme.scheme, {
      scrollback: SCROLLBACK,
      disableStdin: true,
      // Text stays selectable where the recorded program had the mouse.
      mouseEventsRequireAlt: true,
      linkHandler: { activate: () => undefined },
    }));
    const screen = new Screen(terminal);
    const open = (): boolean => !this.#disposed.signal.aborted;
    this.stage = {
      pieces: (bytes) => screen.pieces(bytes),
      write: (bytes) => open() && screen.write(bytes),
      resize: (size) => open() && screen.resize(size),
      restore: (keyframe, dropScrollback) => open() && screen.restore(keyframe, dropScrollback),
    };
    // Every key is the page's: Tab leaves, and the browser's own Copy takes the selection.
    terminal.attachCustomKeyEventHandler(() => false);
    terminal.loadAddon(this.#search);
    terminal.open(element);
    terminal.textarea?.setAttribute('aria-label', 'Recorded screen');
    void preferWebgl(terminal, this.#disposed.signal);
    this.#sizing = new Sizing(terminal, element, () => false);
  }

  get screen(): Size & { row: number } {
    const { cols, rows, buffer } = this.terminal;
    const selected = this.terminal.getSelectionPosition()?.start.y;
    return { cols, rows, row: selected === undefined ? buffer.active.cursorY : selected - buffer.active.viewportY };
  }

  /** Shows the newest rows, or selects the last place where a text shows. */
  point(text?: string): void {
    if (this.#disposed.signal.aborted) return;
    this.terminal.clearSelection();
    this.terminal.scrollToBottom();
    if (text) this.#search.findPrevious(text);
  }

  paint(scheme: Scheme): void {
    this.terminal.options = colourOptions(scheme);
  }

  dispose(): void {
    this.#disposed.abort();
    this.#sizing.dispose();
    this.terminal.dispose();
  }
}
