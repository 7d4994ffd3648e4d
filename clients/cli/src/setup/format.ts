export type Path = (string | number)[];

/** A configuration format that is edited in place, so that whatever is not set stays byte for byte. */
export interface Format {
  /** Throws, naming the line, if the text is not valid. */
  parse(text: string): unknown;
  /** An index one past an array's end appends. `newline` is the file's own. */
  set(text: string, path: Path, value: unknown, newline: string): string;
}

export function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
