import { closeSync, openSync, writeSync } from 'node:fs';
import { buildLog } from './build-log.ts';

export const SIZE = { cols: 120, rows: 40 };
/** Milliseconds between two bursts of output. */
const PACE = 500;
const MARKERS = 40;
/** It is printed once, at the start of the oldest log, where a search from the newest comes last. */
export const RARE = 'request=5ca1ab1e0ddba11d';

/** A build log as an asciicast, with evenly spaced markers. */
export interface Log {
  cast: string;
  /** Of output. */
  bytes: number;
  /** Unix milliseconds. */
  start: number;
  end: number;
}

/** It has this many bytes of output or, with `text`, of output less its escape sequences. All of it is added to `raw`. */
export function writeCast(
  cast: string,
  raw: string,
  { seed, start, size, text }: { seed: number; start: number; size: number; text: boolean },
): Log {
  const [castFile, rawFile] = [openSync(cast, 'w'), openSync(raw, 'a')];
  const event = (value: unknown): number => writeSync(castFile, `${JSON.stringify(value)}\n`);
  event({ version: 2, width: SIZE.cols, height: SIZE.rows, timestamp: start / 1000 });
  const bursts = buildLog(seed);
  let [bytes, counted, elapsed, markers] = [0, 0, 0, 0];
  for (; counted < size; elapsed += PACE) {
    const burst = seed === 1 && bytes === 0 ? `INFO ${RARE} GET /api/ledger\r\n` : bursts.next().value;
    if (counted >= (markers * size) / MARKERS) event([elapsed / 1000, 'm', `make step${++markers}`]);
    event([elapsed / 1000, 'o', burst]);
    bytes += writeSync(rawFile, burst);
    counted += Buffer.byteLength(text ? burst.replace(/.*\r\x1b\[K|\x1b\[[\d;]*m|\r/g, '') : burst);
  }
  closeSync(castFile);
  closeSync(rawFile);
  return { cast, bytes, start, end: start + elapsed };
}
