import { closeSync, existsSync, fsyncSync, openSync, writeSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Entry } from '@ptyline/recording';
import { maskInPlace, type Eraser } from '@ptyline/recording/erasing';
import { readIfPresent } from '@ptyline/system';
import { checksum, decodeRecord, HEADER, positionAfter, type LogRecord } from '../log/records.ts';
import { listSegments } from '../log/segments.ts';
import { toEntry } from '../recording/entries.ts';
import type { Stretch } from '../recording/stretches.ts';
import { readMark } from '../shell/marks.ts';

/** Records whose `data` is changed where it lies. */
interface Page {
  records: LogRecord[];
  entries: Entry[];
  changed: boolean;
  store(): void;
}

/**
 * Erases from a log's files, and from records that are `unstored`. Each keeps its length and place, so the holder can go
 * on appending. For a stretch it gives the part of the log that was in it, if any was.
 */
export async function eraseFromLog(directory: string, unstored: LogRecord[], eraser: Eraser): Promise<Stretch | null> {
  let stretch: Stretch | null = null;
  const take = (page: Page): void => {
    for (const record of page.records) {
      const { type, cursor, time } = record;
      if (eraser.covers(time) && type !== 'exit') {
        stretch ??= { cause: 'erased', from: cursor, time, to: null };
        stretch.to = { ...positionAfter(record), time };
      }
      if (!goesWhole(record, eraser)) continue;
      record.data.fill(0);
      page.changed = true;
    }
    if (page.changed) page.store();
  };
  const pages = pagesOf(directory, unstored);
  if (eraser.masks) for await (const joined of maskInPlace(pages, eraser)) joined.forEach(take);
  else for await (const page of pages) take(page);
  return stretch;
}

/** A mark's words are quoted, so no mask would find a text in it. The shell's state has what it needs of it already. */
function goesWhole({ type, time, data }: LogRecord, eraser: Eraser): boolean {
  if (eraser.covers(time)) return type === 'mark' || type === 'output' || type === 'text';
  const mark = type === 'mark' && eraser.masks && readMark(data);
  return !!mark && eraser.fields(mark, time) !== mark;
}

async function* pagesOf(directory: string, unstored: LogRecord[]): AsyncGenerator<Page> {
  for (const { path } of listSegments(directory)) {
    yield pageOf(path);
    await setImmediate();
  }
  yield { records: unstored, entries: unstored.map(toEntry), changed: false, store: () => undefined };
}

function pageOf(path: string): Page {
  const bytes = readIfPresent(path) ?? Buffer.alloc(0);
  const placed: { at: number; record: LogRecord }[] = [];
  for (let at = 0, decoded; (decoded = decodeRecord(bytes, at)); at = decoded.next) placed.push({ at, ...decoded });
  return {
    records: placed.map(({ record }) => record),
    entries: placed.map(({ record }) => toEntry(record)),
    changed: false,
    store() {
      // The host deletes old files meanwhile.
      if (!existsSync(path)) return;
      const fd = openSync(path, 'r+');
      try {
        for (const { at, record } of placed) {
          const whole = bytes.subarray(at, at + HEADER + record.data.length);
          const sum = checksum(whole);
          if (sum === whole.readUInt32BE(0)) continue;
          whole.writeUInt32BE(sum, 0);
          writeSync(fd, whole, 0, whole.length, at);
        }
        fsyncSync(fd);
      } finally {
        closeSync(fd);
      }
    },
  };
}
