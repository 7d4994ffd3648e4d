/** Characters that `fold` changes. */
export const CAPITALS = /[\p{Changes_When_Lowercased}ς]+/gu;
/** Characters of a line that a hit shows. */
const EXCERPT = { most: 400, before: 120 };

/** Lower case, with every character where it was. The text must be in NFC, so that an accent is written one way. */
export function fold(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase().replaceAll('ς', 'σ');
}

/** What is searched for. A tab in it stands for the spaces that it was drawn as. */
export class Needle {
  /** For folded text, as is `longest`. Both may let through more than `find` does. */
  readonly like: string;
  /** Its longest part without a tab. */
  readonly longest: string;
  /** Its runs that have trigrams in every locale. */
  readonly words: string[];
  /** For Postgres's `~*` on text as it was typed, whose folding may know only ASCII. */
  readonly typed: string;
  readonly #pattern: RegExp;

  constructor(text: string) {
    const composed = text.normalize();
    const parts = fold(composed).split(/\t+/);
    this.like = `%${parts.map((part) => part.replace(/[\\%_]/g, '\\$&')).join('%')}%`;
    this.words = [...new Set(fold(composed).match(/[a-z\d]{3,}/g))];
    this.longest = parts.reduce((a, b) => (b.length > a.length ? b : a));
    this.typed = composed
      .split(/\t+/)
      .map((part) => part.replace(/./gsu, spellings))
      .join('[ \t]+');
    this.#pattern = new RegExp(parts.map(quote).join('[ \t]+'), 'g');
  }

  /** The first match in a folded line that ends after `from`. */
  find(line: string, from = 0): { start: number; end: number } | null {
    this.#pattern.lastIndex = 0;
    for (let found; (found = this.#pattern.exec(line)); this.#pattern.lastIndex = found.index + 1)
      if (this.#pattern.lastIndex > from) return { start: found.index, end: this.#pattern.lastIndex };
    return null;
  }
}

/** A long line is cut around the match. */
export function excerpt(line: string, { start, end }: { start: number; end: number }): string {
  if (line.length <= EXCERPT.most) return line;
  const from = Math.max(0, start - EXCERPT.before);
  const to = Math.max(from + EXCERPT.most, end);
  const part = line.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
  return `${from > 0 ? '…' : ''}${part}${to < line.length ? '…' : ''}`;
}

/** The same in a JavaScript and in a Postgres regular expression. */
function quote(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function spellings(character: string): string {
  if (character < '\x80') return quote(character);
  const cases = [character, fold(character), character.toLowerCase(), character.toUpperCase()];
  const all = new Set(cases.flatMap((each) => [each, each.normalize('NFD')]));
  return `(?:${[...all].map(quote).join('|')})`;
}
