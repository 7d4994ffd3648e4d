/** Finds a text as a line editor echoed it: in pieces, among typing errors, suggestions and redrawn words. */
import { MOVE, NOTHING, pieceAt, type Bytes } from '../masking/symbols.ts';

/** A shorter text could be spelled by chance. */
export const SHORTEST = 8;
/** Other runs that may come between two pieces. */
const MOST_BETWEEN = 8;
/** A piece this long counts whatever follows it, and a shorter one if no more than this is then rubbed out. */
const TELLING = 3;

/** A line's editing ends at a line feed, other than fish's for a wrap, and where a full-screen program places its cursor. */
const EDITING_ENDS = /(?<!\x1b\[A\r{0,4})\n|\x1b\[[\d;]*H|$/g;
const EDITS = /\x08|\r[^\r]|\x1b\[\d*[A-DG]/;

/** A character, and where its bytes are. */
export interface Drawn {
  symbol: string;
  at: number;
  length: number;
  /** An escape sequence came just before it, as before a suggestion. */
  restyled: boolean;
}

/** What was drawn between two moves of the cursor. */
interface Run {
  characters: Drawn[];
  rubbedOut: boolean;
}

/** Part of the text, and the pieces that it goes on from or draws again. */
interface Piece {
  characters: Drawn[];
  run: number;
  earlier: Piece[];
}

export function* typedIn(bytes: Bytes, text: string): Generator<Drawn> {
  const wanted = [...text];
  if (wanted.length < SHORTEST) return;
  let from = 0;
  for (const { index: to } of bytes.matchAll(EDITING_ENDS)) {
    if (EDITS.test(bytes.slice(from, to))) yield* spelled(runsIn(bytes, from, to), wanted);
    from = to;
  }
}

function runsIn(bytes: Bytes, from: number, to: number): Run[] {
  const runs: Run[] = [];
  let characters: Drawn[] = [];
  const close = (rubbedOut: boolean): void => {
    if (characters.some(({ symbol }) => symbol !== ' ')) runs.push({ characters, rubbedOut });
    characters = [];
  };
  for (let [at, restyled] = [from, false]; at < to;) {
    const { length, symbol } = pieceAt(bytes, at);
    if (symbol === MOVE || symbol === '\n') close(bytes[at] === '\b');
    else if (symbol !== NOTHING) characters.push({ symbol, at, length, restyled });
    [at, restyled] = [at + length, symbol === NOTHING];
  }
  close(false);
  return runs;
}

function spelled(runs: Run[], text: string[]): Drawn[] {
  /** By how many of the text's characters are there, the latest piece that got so far. */
  const reached = new Map<number, Piece>();
  const found = new Set<Piece>();
  for (const [index, run] of runs.entries()) {
    for (const [count, piece] of reached) if (index - piece.run > MOST_BETWEEN + 1) reached.delete(count);
    const before = new Map(reached);
    // Once it is whole, any part of it may be drawn again.
    const starts = [
      ...[...(found.size > 0 ? text.keys() : before.keys())].map((count) => [0, count] as const),
      ...run.characters.flatMap(({ symbol }, at) => (symbol === text[0] ? [[at, 0] as const] : [])),
    ];
    for (const [at, count] of starts) {
      const characters = pieceIn(run, at, text, count);
      const end = count + characters.length;
      if (end === count || (end === text.length && count === 0)) continue;
      const piece = { characters, run: index, earlier: [before.get(count) ?? []].flat() };
      if (found.size > 0 && characters.length >= TELLING) found.add(piece);
      if (count > 0 && !before.has(count)) continue;
      for (let each = count + 1; each <= end; each++) {
        const latest = extended(piece, reached.get(each));
        if (end === text.length) found.add(latest);
        else reached.set(each, latest);
      }
    }
  }
  for (const piece of found) for (const each of piece.earlier) found.add(each);
  return [...found].flatMap(({ characters }) => characters);
}

function extended(piece: Piece, superseded: Piece | undefined): Piece {
  return superseded ? { ...piece, earlier: [...piece.earlier, superseded] } : piece;
}

/** The characters from `at` that are the text's from `count`, unless they are merely the start of another word. */
function pieceIn({ characters, rubbedOut }: Run, at: number, text: string[], count: number): Drawn[] {
  let end = at;
  while (end < characters.length && characters[end]?.symbol === text[count + end - at]) end++;
  const next = characters[end];
  const stands = !next || next.restyled || (next.symbol === ' ' && end + 1 === characters.length);
  const counts =
    stands ||
    (rubbedOut && characters.length - end <= TELLING) ||
    end - at >= TELLING ||
    count + end - at === text.length;
  return counts ? characters.slice(at, end) : [];
}
