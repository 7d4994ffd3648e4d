import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Position } from './records.ts';

/** A log is files of whole records, each named for the position at which it starts. */
export interface Segment extends Position {
  path: string;
}

export function segmentPath(directory: string, { cursor, offset }: Position): string {
  return join(directory, `${cursor}-${offset}.log`);
}

/** Zero for a file that has been deleted since it was listed. */
export function sizeOf({ path }: Segment): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

export function listSegments(directory: string): Segment[] {
  return readdirSync(directory)
    .flatMap((name) => {
      const [, cursor, offset] = /^(\d+)-(\d+)\.log$/.exec(name) ?? [];
      return cursor ? [{ cursor: Number(cursor), offset: Number(offset), path: join(directory, name) }] : [];
    })
    .sort((a, b) => a.cursor - b.cursor);
}
