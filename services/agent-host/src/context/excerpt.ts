import { momentAfter, slice, type Entry } from '@ptyline/recording';
import { Masker, type Masks } from '@ptyline/recording/masking';
import type { Turn } from '@ptyline/system';
import type { LogReader, Span } from '../log/reader.ts';
import { positionAfter, type LogRecord, type Position } from '../log/records.ts';
import { toEntry } from '../recording/entries.ts';
import { nextStretch, pastStretches, type Stretch } from '../recording/stretches.ts';

/** Bytes before and after a span that are read only so that a secret across its edge is known. The largest keys fit. */
const RUN_UP = 16 * 1024;
const RUN_OUT = 256;
/** Bytes that are masked between two chances for other work. */
const PIECE = 2 * 1024;

export const MISSING = '[Output is missing here: it was paused, erased or not logged.]';

/** Some spans of a log, masked as a recording is. */
export interface Excerpt {
  entries: Entry[];
  /** The offsets at which something was masked. */
  secrets: number[];
}

/** Nothing from `tip` on is read. What may be the start of a secret at the tip is masked as one. */
export async function readExcerpt(
  log: LogReader,
  spans: Span[],
  tip: Position,
  masks: Masks,
  turn: Turn,
): Promise<Excerpt> {
  const runs: LogRecord[][] = [];
  let end = -1;
  const wider = spans.map(({ since, until }) => ({ since: since - RUN_UP, until: until + RUN_OUT }));
  for (const whole of log.within(wider)) {
    if (whole.cursor >= tip.cursor) break;
    if (whole.type === 'gap' || whole.type === 'exit') continue;
    const record = whole.type === 'output' ? trimmed(whole, wider) : whole;
    if (record.cursor !== end) runs.push([]);
    runs.at(-1)?.push(record);
    end = positionAfter(record).cursor;
    if (turn.over) await turn.next();
  }

  const excerpt: Excerpt = { entries: [], secrets: [] };
  for (const run of runs) {
    const [masker, originals, masked] = [new Masker(masks), joined(run), [] as Entry[]];
    for (const entry of originals) {
      for (let at = entry.cursor; at < momentAfter(entry).cursor; at += PIECE) {
        masked.push(...masker.push(slice(entry, at, at + PIECE)));
        if (turn.over) await turn.next();
      }
    }
    masked.push(...masker.held());
    excerpt.secrets.push(...changedAt(originals, masked));
    excerpt.entries = excerpt.entries.concat(masked);
  }
  return excerpt;
}

/** The parts of the entries that lie in no stretch. */
export function* outside(entries: Entry[], stretches: readonly Stretch[]): Generator<Entry> {
  for (const entry of entries) {
    const end = momentAfter(entry).cursor;
    for (let from = entry.cursor; (from = pastStretches(stretches, from)) < end;) {
      const to = nextStretch(stretches, from);
      yield slice(entry, from, to);
      from = to;
    }
  }
}

/** One record of a flood is far longer than a span. */
function trimmed(record: LogRecord, spans: Span[]): LogRecord {
  const { cursor, offset, data } = record;
  const touched = spans.filter(({ since, until }) => offset <= until && since <= offset + data.length);
  const start = Math.max(0, Math.min(data.length, ...touched.map(({ since }) => since - offset)));
  const end = Math.max(start, ...touched.map(({ until }) => until - offset));
  return { ...record, cursor: cursor + start, offset: offset + start, data: data.subarray(start, end) };
}

/** Typing makes a record of each key, and masking costs by the entry. */
function joined(records: LogRecord[]): Entry[] {
  const groups: [LogRecord, ...LogRecord[]][] = [];
  for (const record of records) {
    const last = groups.at(-1);
    if (last && last[0].type === record.type && (record.type === 'output' || record.type === 'text')) last.push(record);
    else groups.push([record]);
  }
  return groups.map((group) => toEntry({ ...group[0], data: Buffer.concat(group.map(({ data }) => data)) }));
}

/** Where each masked entry that differs from its original ends. */
function changedAt(originals: Entry[], masked: Entry[]): number[] {
  let index = 0;
  return masked.flatMap((entry) => {
    while ((originals[index + 1]?.cursor ?? Infinity) <= entry.cursor) index++;
    const end = momentAfter(entry);
    const before = slice(originals[index] ?? entry, entry.cursor, end.cursor);
    return 'data' in entry && 'data' in before && Buffer.compare(entry.data, before.data) !== 0 ? [end.offset] : [];
  });
}
