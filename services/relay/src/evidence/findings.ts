import type { Output } from '@ptyline/protocol';

export type Finding = Output<'audit.verify'>['findings'][number];

const MOST_LISTED = 100;

/** What one verification has found so far. */
export class Findings {
  readonly listed: Finding[] = [];
  count = 0;

  add(kind: Finding['kind'], message: string, where: Partial<Pick<Finding, 'row' | 'recording' | 'chunk'>> = {}): void {
    if (++this.count <= MOST_LISTED)
      this.listed.push({ kind, message, row: null, recording: null, chunk: null, ...where });
  }
}

/** Called after each page, with how much is done. It throws if the caller has gone. */
export type Step = (done: number) => void;

/** As in "chunk 3 is" and "chunks 3 to 5 are". */
export function stretch(noun: string, first: number, last: number): string {
  return first === last ? `${noun} ${first} is` : `${noun}s ${first} to ${last} are`;
}
