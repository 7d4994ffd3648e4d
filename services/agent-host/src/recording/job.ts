import type { ErrorBody } from '@ptyline/protocol';
import type { Moment } from '@ptyline/recording';
import type { Exit, Size } from '../log/records.ts';
import type { Stretch } from './stretches.ts';

/** A place in a log, and the terminal's size there. */
export type Tip = Moment & Size;

/** One session's turn at uploading, as the main thread gives it to the worker. */
export interface Job {
  id: string;
  directory: string;
  startedAt: number;
  /** Nothing from here on is read: a pause may yet begin there. */
  tip: Tip;
  /** Those that have ended. */
  stretches: Stretch[];
  /** A recorder that was started under another revision may hold what is now withheld. */
  revision: number;
  /** What follows the tip: more output, a stretch that is withheld, or the session's end. */
  next: 'output' | 'stretch' | Exit;
}

export interface Progress {
  /** The ends of the last closed chunk that the relay has, and of all that was read. */
  committed: number;
  read: number;
  /** The turn was over before the tip. */
  more: boolean;
}

export type Outcome = { id: string } & (Progress | { error: ErrorBody });
