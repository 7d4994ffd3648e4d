/** Which of a recording's chunks an erasure changes, and what their entries become. */
import { setImmediate } from 'node:timers/promises';
import type { Moment } from '@ptyline/recording';
import { maskInPlace, withoutStretch, type Eraser } from '@ptyline/recording/erasing';
import { entriesOf, keyframeOf } from '@ptyline/recording/making';
import { and, asc, eq, gte, or, sql } from 'drizzle-orm';
import { chunks } from '../../store/recording-schema.ts';
import { passages } from '../../store/search-schema.ts';
import type { Db } from '../../store/store.ts';
import { fold } from '../search/folding.ts';
import { readPassage } from '../search/passage.ts';
import type { Part } from './remaking.ts';

const PAGE = 16;

/** Where a text shows that is nowhere whole in the output: the line's moment, and the chunk that indexed it. */
export interface Redrawn extends Moment {
  seq: number;
}

async function* partsOf(db: Db, id: string): AsyncGenerator<Part> {
  for (let seq = 0, full = true; full; seq += PAGE) {
    const page = await db
      .select()
      .from(chunks)
      .where(and(eq(chunks.recordingId, id), gte(chunks.seq, seq)))
      .orderBy(asc(chunks.seq))
      .limit(PAGE);
    for (const chunk of page) {
      yield { chunk, entries: entriesOf(chunk), changed: false, stale: false };
      await setImmediate();
    }
    full = page.length === PAGE;
  }
}

/**
 * `stale` takes in what an erasure that was cut off may have left. `unfinished` is for a recording whose host has yet
 * to erase from the rest.
 */
export async function* erasedParts(db: Db, id: string, eraser: Eraser, unfinished: boolean): AsyncGenerator<Part[]> {
  if (eraser.masks) {
    for await (const joined of maskInPlace(partsOf(db, id), eraser, unfinished))
      yield joined.map((part) => ({
        ...part,
        stale: eraser.finds(Buffer.from(keyframeOf(part.chunk).data).toString()),
      }));
    return;
  }
  for await (const { chunk, entries: before } of partsOf(db, id)) {
    const entries = withoutStretch(before, chunk, (time) => eraser.covers(time));
    const changed = entries.some((entry, index) => entry !== before[index]);
    yield [{ chunk, entries, changed, stale: before.some(({ time }) => eraser.covers(time)) }];
  }
}

export async function findRedrawn(db: Db, id: string, eraser: Eraser): Promise<Redrawn[]> {
  if (eraser.texts.length === 0) return [];
  const unbroken = (text: string): string => fold(text.normalize()).replaceAll('\n', '');
  const has = eraser.texts.map((text) => sql`strpos(replace(${passages.body}, chr(10), ''), ${unbroken(text)}) > 0`);
  const suspects = await db
    .select()
    .from(passages)
    .where(and(eq(passages.recordingId, id), or(...has)))
    .orderBy(asc(passages.seq), asc(passages.line));
  return suspects.flatMap((passage) => {
    const lines = readPassage(passage);
    const masked = eraser.lines(lines.map(({ text }) => text));
    return lines.flatMap(({ text, moment }, index) => (text === masked[index] ? [] : { ...moment, seq: passage.seq }));
  });
}

/** The chunks as they are, with those stale that have such a line on their screen. */
export async function* redrawnParts(db: Db, id: string, lines: Redrawn[]): AsyncGenerator<Part[]> {
  for await (const part of partsOf(db, id)) {
    const { seq, endCursor } = part.chunk;
    yield [{ ...part, stale: lines.some((line) => line.cursor <= endCursor && seq <= line.seq) }];
  }
}
