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

const ACTIVE = /[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/gu;
/** Whatever draws nothing, or looks like a plain space and is not one. The last is the blank Braille pattern. */
const HIDDEN = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** Text from a program or another person, made safe to print: controls and direction overrides show as escapes. */
export function inert(text: string): string {
  return text.replace(ACTIVE, escaped);
}

/** Like `inert`, for text that someone must judge, such as a command: every character that hides shows as an escape. */
export function printable(text: string): string {
  return text.replace(HIDDEN, escaped);
}

function escaped(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16);
  return code.length > 4
    ? `\\U${code.padStart(8, '0')}`
    : code.length > 2
      ? `\\u${code.padStart(4, '0')}`
      : `\\x${code.padStart(2, '0')}`;
}
