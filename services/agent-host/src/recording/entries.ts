import type { GapKind } from '@ptyline/protocol';
import { momentAfter, slice, type Entry, type Moment } from '@ptyline/recording';
import { jsonOf, type Gap, type LogRecord, type Size } from '../log/records.ts';
import type { Job, Tip } from './job.ts';
import { covering, nextStretch } from './stretches.ts';

const REASONS = {
  paused: 'recording was paused',
  off: 'the workspace was not recording',
  full: "the workspace's quota was used up",
  erased: 'it was erased',
  lost: "it was missing from the host's log",
};

/**
 * The entries from `start` to a job's tip, each following on from the last. What is withheld or missing becomes a gap.
 * While a session runs, what is missing at the end may yet be written, so the entries stop short of it.
 */
export function* entriesFrom(records: Iterable<LogRecord>, start: Tip, job: Job): Generator<Entry> {
  const { tip, stretches, next } = job;
  let at: Moment = { cursor: start.cursor, offset: start.offset, time: start.time };
  let size: Size = { cols: start.cols, rows: start.rows };
  let missing = REASONS.lost;
  const pass = (entry: Entry): Entry => ((at = momentAfter(entry)), entry);

  function gap(cause: GapKind, reason: string, time: number, to: Moment & Partial<Size>): Entry {
    size = { cols: to.cols ?? size.cols, rows: to.rows ?? size.rows };
    const end = { cursor: to.cursor, offset: Math.max(at.offset, to.offset), time: to.time };
    return pass({ type: 'gap', ...at, time: Math.max(at.time, time), cause, reason, ...size, to: end });
  }

  function* withheld(): Generator<Entry> {
    for (let stretch; at.cursor < tip.cursor && (stretch = covering(stretches, at.cursor))?.to;)
      yield gap(stretch.cause, REASONS[stretch.cause], stretch.time, stretch.to);
  }

  function* gapsTo(to: Moment & Partial<Size>): Generator<Entry> {
    for (yield* withheld(); at.cursor < to.cursor; yield* withheld()) {
      const from = nextStretch(stretches, at.cursor);
      yield gap('lost', missing, at.time, from < to.cursor ? { ...at, cursor: from } : to);
    }
    missing = REASONS.lost;
  }

  for (const record of records) {
    if (record.cursor >= tip.cursor) break;
    const hidden = covering(stretches, Math.max(record.cursor, at.cursor));
    if (!hidden && record.type !== 'gap') {
      if (record.cursor > at.cursor) yield* gapsTo(record);
      const entry = toEntry(record);
      if (momentAfter(entry).cursor > at.cursor)
        yield pass(slice(entry, at.cursor, Math.min(tip.cursor, nextStretch(stretches, at.cursor))));
    }
    if (record.type === 'gap') missing = jsonOf<Gap>(record).reason;
    if (record.type === 'gap' || record.type === 'resize') size = sizeIn(record);
  }
  if (next === 'output') yield* withheld();
  if (typeof next === 'string') return;
  yield* gapsTo(tip);
  // A holder that was killed logged no exit.
  if (at.cursor === tip.cursor && (next.exitCode !== null || next.signal !== null))
    yield { type: 'exit', ...at, time: tip.time, ...next };
}

function sizeIn(record: LogRecord): Size {
  const { cols, rows } = jsonOf<Size>(record);
  return { cols, rows };
}

export function toEntry(record: LogRecord): Entry {
  const { type, cursor, offset, time, data } = record;
  if (type === 'output' || type === 'text') return { type, cursor, offset, time, data };
  return type === 'resize' ? { type, cursor, offset, time, ...sizeIn(record) } : { type: 'mark', cursor, offset, time };
}
