import type { GapKind } from '@ptyline/protocol';
import type { Moment } from '@ptyline/recording';
import type { Size } from '../log/records.ts';

/** A part of a log that never leaves the host. Stretches may overlap. */
export interface Stretch {
  cause: Extract<GapKind, 'paused' | 'off' | 'full' | 'erased'>;
  from: number;
  /** When it began. */
  time: number;
  /** Null while it lasts. Without a size, only the log can say what resizes there were in it. */
  to: (Moment & Partial<Size>) | null;
}

export function covering(stretches: readonly Stretch[], cursor: number): Stretch | undefined {
  return stretches.find(({ from, to }) => from <= cursor && cursor < (to?.cursor ?? Infinity));
}

/** The first cursor from `cursor` on that is in no stretch. */
export function pastStretches(stretches: readonly Stretch[], cursor: number): number {
  for (let stretch; (stretch = covering(stretches, cursor));) cursor = stretch.to?.cursor ?? Infinity;
  return cursor;
}

/** Where the first stretch after `cursor` begins. */
export function nextStretch(stretches: readonly Stretch[], cursor: number): number {
  return stretches.reduce((first, { from }) => (from > cursor ? Math.min(first, from) : first), Infinity);
}
