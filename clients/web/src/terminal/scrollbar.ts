import type { Terminal } from '@xterm/xterm';

interface Viewport {
  _sync(): void;
  scrollToLine(line: number, atOnce: boolean): void;
}

/**
 * xterm.js keeps its scroll position in pixels and does not convert it when the font size changes, so the next turn of
 * the wheel would jump. It has no public way to do that. The version is pinned, and a browser test guards this.
 */
export function realignScrollbar(terminal: Terminal): void {
  const { _viewport: viewport } = (terminal as unknown as { _core: { _viewport: Viewport } })._core;
  const line = terminal.buffer.active.viewportY;
  viewport._sync();
  viewport.scrollToLine(line, true);
}
