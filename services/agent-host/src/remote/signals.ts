/** How a few lines of sh are started on the far side, and how they are heard before any shell sends marks. */

/** For any login shell, csh and fish too: so a step has no single quote, newline, `!` or doubled backslash. */
export function inPosixShell(steps: string[]): string {
  return `exec sh -c '${steps.join('; ')}'`;
}

/** What has no shell behind it, such as a router's command line, names the word that it does not know. */
export function isComplaint(output: string): boolean {
  return output.length < 2048 && /\bexec\b/.test(output);
}

/** An escape sequence that views never get, as a format for printf. The nonce is no secret. */
export function signal(nonce: string, words: string): string {
  return `\\033]7771;${nonce};${words}\\007`;
}

/** The first signal's words, and the output around it. */
export function takeSignal(output: string, nonce: string): { before: string; words: string[]; after: string } | null {
  const found = new RegExp(`\x1b]7771;${nonce};([^\x07]*)\x07`).exec(output);
  if (!found) return null;
  const [before, after] = [output.slice(0, found.index), output.slice(found.index + found[0].length)];
  return { before, words: (found[1] ?? '').split(';'), after };
}
