/** Reading a model's summary, in the form that it was asked for or in those that models give instead. */

export interface Statement {
  text: string;
  /** The commands that it names, which may not exist. */
  numbers: number[];
}

const NUMBER = String.raw`(?:[#^]|c|cmd ?|commands? ?#?)?\d{1,6}`;
const NUMBERS = String.raw`${NUMBER}(?: ?(?:, and|[,;、，&–-]|and|to) ?${NUMBER}){0,20}`;
/** Code comes first, so that `argv[1]` in it names nothing. A bare number in round brackets is more likely an exit code. */
const REFERENCE = new RegExp(
  String.raw`(\`[^\`]*\`)| ?(?:(?<![a-z_])\[{1,2} ?(${NUMBERS}) ?\]{1,2}(?:\([^()\s]*\))?|【(${NUMBERS})】|\((?=#|c)(${NUMBERS})\))`,
  'gi',
);
/** Stands for a reference while sentences are told apart. The text has no control characters of its own. */
const HELD = /\x01([^\x02]*)\x02/g;
const SENTENCE_END = /(?<=\x02[.。!！]|[.。!！]\x01[^\x02]{1,200}\x02)(?![\x01.])\s*/;
const BULLET = /^\s*(?:[-*+•–]|\d{1,3}[.)])\s+/;
/** Fences, headings, rules and tags around the answer. */
const WRAPPING = /^\s*(?:```|~~~|#{1,6}\s|[-*_=|: ]{3,}$|\*\*[^*]+\*\*:?\s*$|<\/?[\w-]+>\s*$)/;
const FLAT_OBJECT = /\{(?:"(?:\\.|[^"\\])*"|[^{}"])*\}/g;
const LONGEST_RANGE = 20;

/** While the text is `growing`, its last line may not be whole, and is left for later. */
export function statementsIn(text: string, growing: boolean): Statement[] {
  if (/^\s*(?:```\w*\s*)?(?:\[\s*)?\{\s*"|```json/.test(text)) {
    const objects = [...text.matchAll(FLAT_OBJECT)].flatMap(([json]) => fromObject(json));
    if (objects.length > 0 || growing) return objects;
  }
  const items: string[] = [];
  let open = false;
  for (const line of text.split('\n').slice(0, growing ? -1 : undefined)) {
    const empty = line.trim() === '' || WRAPPING.test(line);
    const last = items.at(-1) ?? '';
    const goesOn =
      open && !BULLET.test(line) && (!/[.\]】)。!:]$/.test(last) || line.replace(REFERENCE, '$1').trim().length < 2);
    if (!empty && goesOn) items[items.length - 1] = `${last} ${line.trim()}`;
    else if (!empty) items.push(line.replace(BULLET, '').trim());
    open = !empty;
  }
  // A line that only leads in, as "Here is what happened:" does, states nothing.
  return items.flatMap(sentencesOf).filter(({ text, numbers }) => numbers.length > 0 || !/[:：]$/.test(text));
}

function sentencesOf(item: string): Statement[] {
  const marked = item.replace(REFERENCE, (whole, code?: string, ...lists: unknown[]) =>
    code ? whole : `\x01${String(lists.slice(0, 3).find(Boolean))}\x02`,
  );
  return marked
    .split(SENTENCE_END)
    .map((sentence) => ({
      text: plain(sentence.replace(/\x02,\x01/g, ',').replace(HELD, '')),
      numbers: [...new Set([...sentence.matchAll(HELD)].flatMap(([, list = '']) => numbersIn(list)))],
    }))
    .filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
}

function numbersIn(list: string): number[] {
  return [...list.matchAll(/(\d+)(?: ?(?:[–-]|to) ?\D{0,9}(\d+))?/g)].flatMap(([, from, to = from]) => {
    const [first, last] = [Number(from), Number(to)];
    if (last < first || last - first > LONGEST_RANGE) return [first, last];
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

/** Without emphasis, and without the addresses of links. */
function plain(text: string): string {
  return text
    .replace(/(`[^`]*`)|\*\*(?=[^\s*])([^*]+)\*\*|!?\[([^[\]]+)\]\([^()\s]*\)/g, '$1$2$3')
    .replace(/^[\s:|–-]+|(?<![\s|])[\s|]+$/g, '');
}

function fromObject(json: string): Statement[] {
  let fields: [string, unknown][];
  try {
    fields = Object.entries(JSON.parse(json) as object);
  } catch {
    return [];
  }
  const names = ([name]: [string, unknown]): boolean => /^(command|cmd|ref|source|cit|number)/i.test(name);
  const cited = fields.filter(names).flatMap(([, value]) => [value].flat());
  const numbers = cited.flatMap(
    (value) => /^\W{0,2}(\d{1,6})\W?$/.exec(JSON.stringify(value).replaceAll('"', ''))?.[1] ?? [],
  );
  const texts = fields.flatMap((field) => (!names(field) && typeof field[1] === 'string' ? [field[1]] : []));
  const [longest = ''] = texts.sort((a, b) => b.length - a.length);
  return sentencesOf(longest.replace(/\p{Cc}+/gu, ' ')).map((statement) => ({
    ...statement,
    numbers: [...new Set([...statement.numbers, ...numbers.map(Number)])],
  }));
}
