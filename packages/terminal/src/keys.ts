export const PASTE_START = '\x1b[200~';
export const PASTE_END = '\x1b[201~';

/** What a terminal sends for pasted text. Control characters are left out, so the text cannot end its own bracket. */
export function paste(text: string, bracketed: boolean): string {
  const clean = text.replace(/\r?\n/g, '\r').replace(/[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g, '');
  return bracketed ? PASTE_START + clean + PASTE_END : clean;
}

const REPORTS = /^(?:\x1b\[(?:[IO]|<[\d;]+[Mm]|\d+;\d+;\d+M|M...))+$/s;

/** True for focus and mouse reports, which a terminal sends without anyone meaning to type. */
export function isReport(input: string): boolean {
  return REPORTS.test(input);
}

/** Text from a program or another person, made safe to print: controls and direction overrides show as escapes. */
export function printable(text: string): string {
  return text.replace(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
}
