import { deflateSync, inflateSync } from 'node:zlib';
import type { Moment } from '@ptyline/recording';
import type { RenderedLine } from '@ptyline/recording/making';
import { CAPITALS, excerpt, fold, type Needle } from './folding.ts';

/**
 * A passage is closed at this many characters, or at this many in hexadecimal ids. Those have only 4,096 trigrams, and a
 * passage that had them all would be read in every search for an id.
 */
const FULL = { characters: 32 * 1024, hexadecimal: 4096 };
const ID = /[\da-f][\da-f-]{10,}/gi;

interface Layout {
  /** For each line, less the one before. `others` is the cursor less the offset, which seldom changes. */
  cursors: number[];
  others: number[];
  times: number[];
  /** By line, for one that goes on from another: the characters of that at its start, and the cursor where it began. */
  after: Record<number, [number, number] | undefined>;
  /** Each run of them, and the characters between it and the last. */
  capitals: string[];
  between: number[];
}

export interface Passage {
  body: string;
  layout: Buffer;
}

export interface Match {
  /** Its number in the passage. */
  index: number;
  line: string;
  moment: Moment;
}

export function divide(lines: RenderedLine[]): RenderedLine[][] {
  const groups: RenderedLine[][] = [];
  let [characters, hexadecimal] = [Infinity, 0];
  for (const line of lines) {
    if (characters >= FULL.characters || hexadecimal >= FULL.hexadecimal) {
      groups.push([]);
      characters = hexadecimal = 0;
    }
    groups.at(-1)?.push(line);
    characters += line.text.length + 1;
    for (const id of line.text.match(ID) ?? []) hexadecimal += id.length;
  }
  return groups;
}

export function writePassage(lines: RenderedLine[]): Passage {
  const layout: Layout = { cursors: [], others: [], times: [], after: {}, capitals: [], between: [] };
  let last: Moment = { cursor: 0, offset: 0, time: 0 };
  const texts = lines.map(({ text, moment, after }, index) => {
    layout.cursors.push(moment.cursor - last.cursor);
    layout.others.push(moment.cursor - moment.offset - (last.cursor - last.offset));
    layout.times.push(moment.time - last.time);
    last = moment;
    if (after) layout.after[index] = [after.text.normalize().length, after.cursor];
    return (after?.text ?? '') + text;
  });
  const text = texts.join('\n').normalize();
  let end = 0;
  for (const { 0: run, index } of text.matchAll(CAPITALS)) {
    layout.capitals.push(run);
    layout.between.push(index - end);
    end = index + run.length;
  }
  return { body: fold(text), layout: deflateSync(JSON.stringify(layout)) };
}

/** Its lines as they were written. One that goes on from another starts with `earlier` characters of that. */
export function readPassage({ body, layout: packed }: Passage): (RenderedLine & { earlier: number; began: number })[] {
  const layout = JSON.parse(inflateSync(packed).toString()) as Layout;
  let [written, end] = ['', 0];
  for (const [index, run] of layout.capitals.entries()) {
    written += body.slice(end, (end += layout.between[index] ?? 0)) + run;
    end += run.length;
  }
  let [cursor, other, time] = [0, 0, 0];
  return (written + body.slice(end)).split('\n').map((text, index) => {
    cursor += layout.cursors[index] ?? 0;
    other += layout.others[index] ?? 0;
    time += layout.times[index] ?? 0;
    const [earlier = 0, began = cursor] = layout.after[index] ?? [];
    return { text, moment: { cursor, offset: cursor - other, time }, earlier, began };
  });
}

/** The lines that have a text, each once. Nothing in them is from below the floor. */
export function matchesIn(passage: Passage, needle: Needle, floor: number): Match[] {
  const folded = passage.body.split('\n');
  const matches: Match[] = [];
  let matched = false;
  for (const [index, { text, moment, earlier, began }] of readPassage(passage).entries()) {
    matched &&= earlier > 0;
    if (matched || moment.cursor <= floor) continue;
    const hidden = began <= floor ? earlier : 0;
    const found = needle.find(folded[index]?.slice(hidden) ?? '', earlier - hidden);
    if (!found) continue;
    matched = true;
    matches.push({ index, line: excerpt(text.slice(hidden), found), moment });
  }
  return matches;
}
