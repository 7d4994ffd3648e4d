import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endOf, PtylineError, RELAY_CALLS } from '@ptyline/protocol';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { decodeEntries, encodeEntries, momentAfter } from '../../packages/recording/src/entries.ts';
import { Journal } from '../../services/agent-host/src/journal.ts';
import { LogReader } from '../../services/agent-host/src/log/reader.ts';
import { encodeRecord, positionAfter } from '../../services/agent-host/src/log/records.ts';
import { segmentPath } from '../../services/agent-host/src/log/segments.ts';
import { damage, damaged, PATIENCE, runsOf } from './fuzz.ts';

const directory = mkdtempSync(join(tmpdir(), 'ptyline-fuzz-'));
afterAll(() => rmSync(directory, { recursive: true }));
const empty = () => readdirSync(directory).forEach((name) => rmSync(join(directory, name)));
const place = fc.noBias(fc.nat());

describe("a session's log", { timeout: PATIENCE }, () => {
  const text = fc.string({ unit: fc.constantFrom(...'abcdef\n\n'), minLength: 1 });
  const record = fc.tuple(fc.constantFrom('output', 'output', 'output', 'text', 'mark', 'resize', 'gap'), text);
  const files = fc.array(fc.array(record, { minLength: 1, maxLength: 5 }), { minLength: 1, maxLength: 4 });

  /** Writes the files. `output` has a byte for each offset and `drawn` one for each cursor, or none where it is a gap. */
  function write(contents) {
    empty();
    const log = { paths: [], output: [], drawn: [] };
    let at = { cursor: 0, offset: 0 };
    for (const records of contents) {
      log.paths.push(segmentPath(directory, at));
      const encoded = records.map(([type, text]) => {
        const size = { cols: 9, rows: 3 };
        const gap = { cursor: at.cursor + text.length, offset: at.offset + text.length, ...size, reason: 'full' };
        const data = Buffer.from({ resize: JSON.stringify(size), gap: JSON.stringify(gap) }[type] ?? text);
        const bytes = type === 'gap' ? Array(text.length).fill(undefined) : [...text];
        if (type === 'output' || type === 'gap') log.output.push(...bytes);
        log.drawn.push(...(type === 'mark' ? ['pass'] : type === 'resize' ? ['resize'] : bytes));
        const from = at;
        at = positionAfter({ type, data, ...at });
        return encodeRecord(type, from, data);
      });
      writeFileSync(log.paths.at(-1), Buffer.concat(encoded));
    }
    return log;
  }

  const unbroken = (list) => list.slice(0, list.includes(undefined) ? list.indexOf(undefined) : undefined);
  const drawnBy = (items) => items.flatMap((item) => (item.data ? [...String(item.data)] : item.type));

  test('gives all that it has from any cursor or offset, up to the next gap', () => {
    fc.assert(
      fc.property(files, place, place, (contents, first, second) => {
        const { output, drawn } = write(contents);
        const reader = new LogReader(directory);
        const cursor = first % (drawn.length + 1);
        expect(drawnBy(reader.items(cursor))).toEqual(unbroken(drawn.slice(cursor)));

        const [since, until] = [first, second].map((at) => at % (output.length + 1)).sort((a, b) => a - b);
        const kept = output.findIndex((byte, at) => byte && at >= since && at < until);
        const { offset, data } = reader.output(since, until);
        expect(String(data)).toBe(kept < 0 ? '' : unbroken(output.slice(kept, until)).join(''));
        expect(offset).toBe(kept < 0 ? until : kept);
      }),
      runsOf(300),
    );
  });

  test('with a damaged file gives nothing false, and all of the other files', () => {
    fc.assert(
      fc.property(files, place, damage, place, (contents, which, edits, at) => {
        const { paths, output, drawn } = write(contents);
        const reader = new LogReader(directory);
        const before = [...reader.records('cursor', 0)];
        const index = which % paths.length;
        writeFileSync(paths[index], damaged(readFileSync(paths[index]), edits));

        const after = [...reader.records('cursor', 0)];
        const start = contents.slice(0, index).flat().length;
        const lost = before.length - after.length;
        expect(lost).toBeLessThanOrEqual(contents[index].length);
        expect(after).toEqual(before.toSpliced(start + contents[index].length - lost, lost));
        expect([...reader.within([{ since: 0, until: Infinity }])]).toEqual(after);

        const cursor = at % drawn.length;
        const items = reader.items(cursor);
        expect(items.map((item) => item.cursor)).toEqual([cursor, ...items.map(endOf)].slice(0, -1));
        expect(drawnBy(items)).toEqual(drawn.slice(cursor, cursor + drawnBy(items).length));
        const { offset, data } = reader.output(at % (output.length + 1), output.length);
        expect([...String(data)]).toEqual(output.slice(offset, offset + data.length));
      }),
      runsOf(300),
    );
  });
});

describe("a recording's entries", { timeout: PATIENCE }, () => {
  const START = { cursor: 7, offset: 5, time: 1_700_000_000_000 };
  const size = { cols: fc.integer({ min: 2, max: 1000 }), rows: fc.integer({ min: 1, max: 500 }) };
  const fields = fc.oneof(
    fc.record({
      type: fc.constantFrom('output', 'text'),
      data: fc.uint8Array({ minLength: 1, maxLength: 140, size: 'max' }),
    }),
    fc.record({ type: fc.constant('resize'), ...size }),
    fc.constant({ type: 'mark' }),
    fc.record({
      type: fc.constant('gap'),
      ...size,
      cause: fc.constant('lost'),
      reason: fc.string({ unit: 'grapheme' }),
    }),
    fc.record({ type: fc.constant('exit'), exitCode: fc.option(fc.nat(255)), signal: fc.constant(null) }),
  );
  const entries = fc.array(fc.tuple(fields, fc.integer({ min: 0, max: 2 ** 36 })), { maxLength: 5 }).map((list) => {
    let at = START;
    return list.map(([entry, wait], index) => {
      const time = at.time + (index === 0 ? 0 : wait);
      const to = { cursor: at.cursor + 9, offset: at.offset + 8, time: time + 1 };
      const placed = { ...entry, ...at, time, ...(entry.type === 'gap' && { to }) };
      at = momentAfter(placed);
      return placed;
    });
  });

  test('read back, and after damage are refused by name or still follow on from each other', () => {
    fc.assert(
      fc.property(entries, damage, (written, edits) => {
        const bytes = encodeEntries(written);
        expect(decodeEntries(bytes, START)).toEqual(written);
        let read;
        try {
          read = decodeEntries(damaged(bytes, edits), START);
        } catch (error) {
          return void expect(error).toBeInstanceOf(PtylineError);
        }
        expect(read.map(({ cursor }) => cursor)).toEqual(
          [START, ...read.map(momentAfter)].slice(0, -1).map(({ cursor }) => cursor),
        );
      }),
      runsOf(500),
    );
  });
});

test(
  "after any damage to a host's journal, the relay can be given what is left and what follows",
  { timeout: PATIENCE },
  () => {
    const path = join(directory, 'journal.jsonl');
    const open = () => new Journal(path, { warn: () => undefined });
    const actor = { id: 'u', name: 'n', kind: 'user' };
    const event = (action) => ({ actor, action, outcome: 'ok', session: null, details: {} });
    const whole = open();
    for (const action of ['lease.take', 'lease.release', 'lease.take']) whole.append(event(action), 'h');
    whole.markSent(1);
    const bytes = readFileSync(path, 'utf8')
      .replace(/"at":"[^"]*"/g, '"at":"2025-01-02T03:04:05.678Z"')
      .replace(/"journal":"[^"]*"/g, '"journal":"j"');

    fc.assert(
      fc.property(damage, (edits) => {
        writeFileSync(path, damaged(Buffer.from(bytes), edits));
        const journal = open();
        journal.append(event('host.join'), 'h');
        const sent = [];
        for (let events; (events = journal.unsent('h', 10)).length > 0 && sent.length < 10;) {
          expect(RELAY_CALLS.journal.input.safeParse({ journal: events[0].journal, events }).error).toBeUndefined();
          sent.push(...events.map(({ action }) => action));
          journal.markSent(events.at(-1).seq);
        }
        expect(sent.at(-1)).toBe('host.join');
      }),
      runsOf(300),
    );
  },
);
