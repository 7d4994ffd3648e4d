import type { Terminal } from '@xterm/xterm';
import { device } from '../phone/device.svelte.ts';
import { describeShortcut } from './shortcuts.ts';

/**
 * Follows the choice of screen reader mode, and keeps the terminal from trapping the keyboard: Tab belongs to the
 * program, but whoever came by Tab and has typed nothing is passing through.
 */
export function makeAccessible(terminal: Terminal, element: HTMLElement, signal: AbortSignal): void {
  const stop = $effect.root(() => {
    $effect(() => void (terminal.options.screenReaderMode = device.screenReader));
  });
  signal.addEventListener('abort', stop);
  terminal.textarea?.setAttribute('aria-description', `To leave the terminal, press ${describeShortcut('leave')}.`);

  let passing = false;
  const onkeydown = (event: KeyboardEvent): void => {
    const inside = element.contains(event.target as Node);
    if (event.key === 'Shift') return;
    passing = event.key === 'Tab' && (passing || !inside);
    if (passing && inside) event.stopPropagation();
  };
  addEventListener('keydown', onkeydown, { capture: true, signal });
  addEventListener('pointerdown', () => (passing = false), { capture: true, signal });
}
