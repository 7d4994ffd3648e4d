/** Entered by itself, it puts an offered command on the input line. */
export const TAKE_UP = '##';
/** A shell reports this many characters of a line, or in the C locale this many bytes. */
const REPORTED = 8192;
const QUESTION = /^[ \t]*#[ \t]+(\S[^\n]*)\s*$/;

/** `text` is the question, and is empty for `TAKE_UP`. */
export interface Comment {
  text: string;
  cut: boolean;
}

/** Null unless this is one whole line that is meant for the assistant. The scripts look for the same. */
export function readComment(line: string): Comment | null {
  if (line.trim() === TAKE_UP) return { text: '', cut: false };
  const text = QUESTION.exec(line)?.[1]?.trimEnd();
  return text ? { text, cut: Buffer.byteLength(line) >= REPORTED } : null;
}
