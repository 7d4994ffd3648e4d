/** What one Backspace removes in a line editor: a character with the marks that take no column of their own. */
const UNIT = /[^][\p{Mn}\p{Me}\u200d]*/gu;

/** The keys that turn a line that ends in `before` into one that ends in `after`. */
export function keysBetween(before: string, after: string): string {
  // A mark that is added needs no retyping of its letter.
  if (after.startsWith(before)) return typed(after.slice(before.length));
  const [had, has] = [before.match(UNIT) ?? [], after.match(UNIT) ?? []];
  const same = had.findIndex((unit, index) => unit !== has[index]);
  return '\x7f'.repeat(had.length - same) + typed(has.slice(same).join(''));
}

/** Keyboards put a no-break space where a page would collapse a plain one. */
function typed(text: string): string {
  return text.replaceAll('\n', '\r').replaceAll('\u00a0', ' ');
}
