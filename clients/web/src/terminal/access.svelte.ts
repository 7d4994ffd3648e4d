import type { Terminal } from '@xterm/xterm';
import { device } from '../phone/device.svelte.ts';
import { notices } from '../state/notices.svelte.ts';

/** As in VS Code on a Mac. A terminal sends nothing for it. */
export const LEAVE_CHORD = 'Ctrl+Shift+M';

const MODIFIERS = ['Shift', 'Control', 'Alt', 'Meta'];
const LEAVING = { text: 'Tab or Shift+Tab now leaves the terminal.' };

/** Follows the choice of screen reader mode, and gives the keyboard a way out, since Tab belongs to the program. */
export function makeAccessible(terminal: Terminal, element: HTMLElement, signal: AbortSignal): void {
  const stop = $effect.root(() => {
    $effect(() => void (terminal.options.screenReaderMode = device.screenReader));
  });
  signal.addEventListener('abort', stop);
  terminal.textarea?.setAttribute('aria-description', `To leave the terminal, press ${LEAVE_CHORD} and then Tab.`);

  let leaving = false;
  const leave = (now: boolean): void => {
    if (now) notices.show(LEAVING);
    else if (leaving) notices.dismiss(LEAVING);
    leaving = now;
  };
  const onkeydown = (event: KeyboardEvent): void => {
    const { key, code, ctrlKey, shiftKey, altKey, metaKey } = event;
    if (MODIFIERS.includes(key)) return;
    const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace('Key', '');
    const chord = ctrlKey && shiftKey && !altKey && !metaKey && letter === 'M';
    if (chord) event.preventDefault();
    if (chord || (leaving && key === 'Tab')) event.stopPropagation();
    if (key !== 'Tab') leave(chord);
  };
  element.addEventListener('keydown', onkeydown, { capture: true, signal });
  element.addEventListener('focusout', ({ relatedTarget }) => element.contains(relatedTarget as Node) || leave(false), {
    signal,
  });
}
