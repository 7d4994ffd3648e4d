const APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);
const KEYS = { copy: 'C', paste: 'V', find: 'F' } as const;

export type Shortcut = keyof typeof KEYS;

/** Only chords for which a terminal sends nothing, so that the shell loses no key. */
export function shortcutOf(event: KeyboardEvent): Shortcut | null {
  const chord = APPLE ? event.metaKey && !event.ctrlKey : event.ctrlKey && event.shiftKey && !event.metaKey;
  if (!chord || event.altKey) return null;
  // A layout without Latin letters goes by the key's position.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace('Key', '');
  return (Object.keys(KEYS) as Shortcut[]).find((name) => KEYS[name] === letter) ?? null;
}

export function describeShortcut(shortcut: Shortcut): string {
  return (APPLE ? '⌘' : 'Ctrl+Shift+') + KEYS[shortcut];
}
