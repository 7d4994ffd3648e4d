/** Web storage throws where it is full or turned off. Nothing kept there is worth an error. */
type Area = 'localStorage' | 'sessionStorage';

export function recall(area: Area, key: string): string | null {
  try {
    return window[area].getItem(`ptyline.${key}`);
  } catch {
    return null;
  }
}

/** The keys that start with `prefix`. */
export function keysFrom(area: Area, prefix: string): string[] {
  try {
    const keys = Object.keys(window[area]).filter((key) => key.startsWith(`ptyline.${prefix}`));
    return keys.map((key) => key.slice('ptyline.'.length));
  } catch {
    return [];
  }
}

export function store(area: Area, key: string, value: string | null): void {
  try {
    if (value === null) window[area].removeItem(`ptyline.${key}`);
    else window[area].setItem(`ptyline.${key}`, value);
  } catch {
    return;
  }
}
