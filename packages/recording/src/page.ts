import type { RecordingSummary, WireChunk } from '@ptyline/protocol';

/** A place in an exported page's list. Its texts are anyone's. */
export interface Chapter {
  kind: 'command' | 'gap';
  /** Unix milliseconds. */
  time: number;
  cursor: number;
  /** Where all of its output shows. */
  endCursor: number | null;
  text: string;
  /** Its author, directory and duration, as far as they are known. */
  detail: string;
  exitCode: number | null;
}

/** What an exported page carries. Each value is the JSON in a script element, whose class is its key. */
export interface PageData {
  about: Pick<RecordingSummary, 'name' | 'host' | 'workspace' | 'startedAt' | 'endedAt'>;
  chapter: Chapter;
  chunk: WireChunk;
}
