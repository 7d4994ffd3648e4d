import { Unicode11Addon } from '@xterm/addon-unicode11';

interface Widths {
  wcwidth(codePoint: number): number;
}

/** The add-on gives its table only to a terminal. */
function unicode11(): Widths {
  let table!: Widths;
  const terminal = { unicode: { register: (provider: Widths) => (table = provider) } };
  new Unicode11Addon().activate(terminal as never);
  return table;
}

let widths: Widths | undefined;

/** The cells that printable text takes on a session's screen. */
export function widthOf(text: string): number {
  widths ??= unicode11();
  let cells = 0;
  for (const character of text) cells += widths.wcwidth(character.codePointAt(0) ?? 0);
  return cells;
}
