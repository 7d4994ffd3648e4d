const APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** None is a key that browsers keep from a page, as they do N, P, Q, T and W. */
export const SHORTCUTS = {
  palette: { key: 'K', does: 'Open the command palette' },
  copy: { key: 'C', does: 'Copy' },
  paste: { key: 'V', does: 'Paste' },
  find: { key: 'F', does: 'Find in the terminal' },
  leave: { key: 'G', does: 'Go from the terminal to its bar' },
  assistant: { key: 'Y', does: 'Go to the assistant, or close it' },
  splitRight: { key: 'D', does: 'Split to the right', room: true },
  splitBelow: { key: 'B', does: 'Split below', room: true },
  nextPane: { key: 'O', does: 'Go to the next pane', room: true },
  zoom: { key: 'Z', does: 'Zoom the pane, or show all again', room: true },
  closePane: { key: 'X', does: 'Close the pane', room: true },
  previousTab: { key: '[', does: 'Go to the previous tab', room: true },
  nextTab: { key: ']', does: 'Go to the next tab', room: true },
} as const;

export type Shortcut = keyof typeof SHORTCUTS;

const BRACKETS: Partial<Record<string, string>> = { BracketLeft: '[', BracketRight: ']' };

/** Only chords for which a terminal sends nothing, so that the shell loses no key. */
export function shortcutOf(event: KeyboardEvent): Shortcut | null {
  const chord = APPLE ? event.metaKey && !event.ctrlKey : event.ctrlKey && event.shiftKey && !event.metaKey;
  if (!chord || event.altKey) return null;
  // A layout without Latin letters goes by the key's position.
  const key = /^[a-z]$/i.test(event.key)
    ? event.key.toUpperCase()
    : (BRACKETS[event.code] ?? event.code.replace('Key', ''));
  return (Object.keys(SHORTCUTS) as Shortcut[]).find((name) => SHORTCUTS[name].key === key) ?? null;
}

export function describeShortcut(shortcut: Shortcut): string {
  return (APPLE ? '⌘' : 'Ctrl+Shift+') + SHORTCUTS[shortcut].key;
}

/** A dialog or a text field has the keyboard, and its own use for such chords as cut and undo. */
export function isEditing({ target }: KeyboardEvent): boolean {
  if (!(target instanceof Element) || target.closest('.xterm')) return false;
  return target.closest('dialog, input, textarea, [contenteditable]') !== null;
}
