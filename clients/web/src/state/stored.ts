/** Web storage throws where it is full or turned off. Nothing kept there is worth an error. */
type Area = 'localStorage' | 'sessionStorage';

export function recall(area: Area, key: string): string | null {
  try {
    return window[area].getItem(`ptyline.${key}`);
  } catch {
    return null;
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
