import type { Size } from '@ptyline/terminal';
import { momentAfter, type Entry } from '../entries.ts';
import { Masker } from '../masking/index.ts';
import type { Eraser } from './eraser.ts';
import { typedIn } from './typing.ts';

/** Parts that are given together at most, where output keeps looking like the start of the text. */
const MOST_JOINED = 64;
/** Characters of the text's start that are taken for the text, where its rest may be yet to come. */
const TELLING = 4;

/** Bytes in which a line editor echoes one text, at most. */
const LONGEST_ECHO = 16_384;
const ASTERISK = 0x2a;

interface Part {
  entries: Entry[];
  changed: boolean;
}

/**
 * Masks the bytes of the entries in a log's files or a recording's chunks where they lie, and sets `changed`. Parts that
 * share a match are given together: if only the first were stored, nothing could find the rest of the text again.
 */
export async function* maskInPlace<P extends Part>(
  parts: AsyncIterable<P> | Iterable<P>,
  eraser: Eraser,
  unfinished = false,
): AsyncGenerator<P[]> {
  if (!eraser.masks) throw new Error('Only a text is masked.');
  const masker = new Masker(eraser.masks);
  const joined: P[] = [];
  let waiting: { part: P; cursor: number; data: Uint8Array }[] = [];
  let next = 0;
  const write = (final: Entry[]): void => {
    for (const entry of final) {
      const target = waiting[next];
      if (!('data' in entry) || !target) continue;
      const at = entry.cursor - target.cursor;
      if (Buffer.compare(entry.data, target.data.subarray(at, at + entry.data.length)) !== 0) {
        target.data.set(entry.data, at);
        target.part.changed = true;
      }
      if (at + entry.data.length === target.data.length) next++;
    }
  };
  for await (const part of maskTyped(parts, eraser.texts[0] ?? '')) {
    for (const entry of part.entries) {
      if ('data' in entry && entry.data.length > 0) waiting.push({ part, ...entry });
      write(entry.type === 'gap' ? masker.end() : masker.push(entry));
    }
    [waiting, next] = [waiting.slice(next), 0];
    joined.push(part);
    if (waiting.length === 0) yield joined.splice(0);
    else if (joined.length > MOST_JOINED) yield joined.splice(0, joined.indexOf(waiting[0]?.part ?? part));
  }
  const held = unfinished ? masker.held() : [];
  const masked = held.flatMap((entry) => ('data' in entry ? [...entry.data] : [])).filter((byte) => byte === ASTERISK);
  write(masked.length >= TELLING ? held : masker.end());
  yield joined;
}

/** Each part is held until no echo that begins in it can still be going on. */
async function* maskTyped<P extends Part>(parts: AsyncIterable<P> | Iterable<P>, text: string): AsyncGenerator<P> {
  const held: P[] = [];
  let spans: { part: P; data: Uint8Array; from: number }[] = [];
  /** The end of the stream so far as it was printed, and its length in all. */
  let [recent, total] = ['', 0];
  for await (const part of parts) {
    const fresh = part.entries.flatMap((entry) => ('data' in entry ? entry.data : []));
    for (const data of fresh) spans.push({ part, data, from: (total += data.length) - data.length });
    recent += Buffer.concat(fresh).toString('latin1');
    for (const { at, length } of typedIn(recent, text))
      for (let byte = total - recent.length + at, left = length; left > 0; byte++, left--) {
        const span = spans.findLast(({ from }) => from <= byte);
        if (!span) continue;
        span.data[byte - span.from] = ASTERISK;
        span.part.changed = true;
      }
    recent = recent.slice(-LONGEST_ECHO);
    spans = spans.filter(({ from, data }) => from + data.length > total - recent.length);
    held.push(part);
    yield* held.splice(0, held.indexOf(spans[0]?.part ?? part));
  }
  yield* held;
}

/** The same entries, with those at the times that it `covers` as a gap. `size` is the one before the first. */
export function withoutStretch(entries: Entry[], size: Size, covers: (time: number) => boolean): Entry[] {
  const kept: Entry[] = [];
  let { cols, rows } = size;
  for (const entry of entries) {
    if ('cols' in entry) ({ cols, rows } = entry);
    if (entry.type === 'exit' || entry.type === 'gap' || !covers(entry.time)) {
      kept.push(entry);
      continue;
    }
    const last = kept.at(-1);
    const { cursor, offset, time } = last?.type === 'gap' && last.cause === 'erased' ? (kept.pop() ?? entry) : entry;
    const to = momentAfter(entry);
    kept.push({ type: 'gap', cursor, offset, time, cause: 'erased', reason: 'it was erased', cols, rows, to });
  }
  return kept;
}
