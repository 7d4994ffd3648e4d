import { deflateSync, inflateSync } from 'node:zlib';
import { PtylineError } from '@ptyline/protocol';
import { z } from 'zod';
import type { Masks } from '../masking/index.ts';
import { CONTEXT, type RenderedLine } from './given.ts';

/** Of one list of lines. A chunk closes long before, unless a few bytes of it fill the screen over and over. */
const MOST = { characters: 1024 * 1024, lines: 100_000 };
/** JSON takes up to three bytes for a character that a screen can show. */
const MOST_INFLATED = 2 * (3 * MOST.characters + 80 * MOST.lines);

/** What a chunk adds to the search index. */
export interface ChunkText {
  /** The lines that became final in it. */
  lines: RenderedLine[];
  /** Those on the screen at its end, if it was the last so far. The next chunk's text takes their place. */
  showing: RenderedLine[];
}

const printable = z.string().regex(/^[^\x00-\x1f]*$/);
/** Each line's cursor, offset and time, less those of the line before; its text; and what it goes on from. */
const packedLines = z
  .array(
    z.tuple([
      z.int(),
      z.int(),
      z.int(),
      printable,
      z.object({ text: printable.max(CONTEXT), cursor: z.int().min(0) }).optional(),
    ]),
  )
  .max(MOST.lines)
  .refine((lines) => lines.reduce((sum, line) => sum + lengthOf(line[3], line[4]), 0) <= MOST.characters);
type PackedLines = z.infer<typeof packedLines>;

export function packText({ lines, showing }: ChunkText): Uint8Array {
  const lists = [packLines(lines), packLines(showing)];
  return lists.some(({ length }) => length > 0) ? deflateSync(JSON.stringify(lists), { level: 1 }) : new Uint8Array();
}

/** The bytes may be anything that a host sent. */
export function unpackText(bytes: Uint8Array): ChunkText {
  if (bytes.length === 0) return { lines: [], showing: [] };
  try {
    const json: unknown = JSON.parse(inflateSync(bytes, { maxOutputLength: MOST_INFLATED }).toString());
    const [lines, showing] = z.tuple([packedLines, packedLines]).parse(json);
    return { lines: unpackLines(lines), showing: unpackLines(showing) };
  } catch {
    throw new PtylineError('invalid_input', "A chunk's text cannot be read. Run the relay's version of ptyline.");
  }
}

/** Each line keeps its length. */
export function maskLines(masks: Masks, lines: string[]): string[] {
  const all = lines.join('\n');
  if (masks.apply(all) === all) return lines;
  return lines.map((line) => {
    const masked = masks.apply(line);
    if (masked.length === line.length) return masked;
    // A mask has an asterisk for each byte, so the characters of one that is not ASCII are matched by their bytes.
    const bytes = Buffer.from(masked);
    let at = 0;
    return line.replace(/./gsu, (character) => {
      const kept = bytes.toString('utf8', at, (at += Buffer.byteLength(character))) === character;
      return kept ? character : '*'.repeat(character.length);
    });
  });
}

/** A secret that was drawn in pieces is whole only once it is rendered. */
export function maskRendered(masks: Masks, lines: RenderedLine[]): RenderedLine[] {
  const texts = lines.map(({ text, after }) => (after?.text ?? '') + text);
  const masked = maskLines(masks, texts);
  if (masked === texts) return lines;
  return lines.map(({ moment, after }, index) => {
    const [whole = '', start = 0] = [masked[index], after?.text.length];
    return { text: whole.slice(start), moment, ...(after && { after: { ...after, text: whole.slice(0, start) } }) };
  });
}

function lengthOf(text: string, after: RenderedLine['after']): number {
  return text.length + (after?.text.length ?? 0);
}

function packLines(lines: RenderedLine[]): PackedLines {
  const packed: PackedLines = [];
  let [last, characters] = [{ cursor: 0, offset: 0, time: 0 }, 0];
  for (const { text, moment, after } of lines) {
    if (!text) continue;
    if ((characters += lengthOf(text, after)) > MOST.characters || packed.length === MOST.lines) break;
    const [cursor, offset, time] = [moment.cursor - last.cursor, moment.offset - last.offset, moment.time - last.time];
    packed.push(after ? [cursor, offset, time, text, after] : [cursor, offset, time, text]);
    last = moment;
  }
  return packed;
}

function unpackLines(packed: PackedLines): RenderedLine[] {
  let moment = { cursor: 0, offset: 0, time: 0 };
  return packed.map(([cursor, offset, time, text, after]) => {
    moment = { cursor: moment.cursor + cursor, offset: moment.offset + offset, time: moment.time + time };
    return after ? { text, moment, after } : { text, moment };
  });
}
