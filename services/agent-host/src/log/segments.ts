import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Position } from './records.ts';

/** A log is files of whole records, each named for the position at which it starts. */
export interface Segment extends Position {
  path: string;
}

export function segmentPath(directory: string, { cursor, offset }: Position): string {
  return join(directory, `${cursor}-${offset}.log`);
}

export function listSegments(directory: string): Segment[] {
  return readdirSync(directory)
    .flatMap((name) => {
      const [, cursor, offset] = /^(\d+)-(\d+)\.log$/.exec(name) ?? [];
      return cursor ? [{ cursor: Number(cursor), offset: Number(offset), path: join(directory, name) }] : [];
    })
    .sort((a, b) => a.cursor - b.cursor);
}
