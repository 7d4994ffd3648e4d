import { join } from 'node:path';
import { readIfPresent } from '@ptyline/system';
import { isReport } from '@ptyline/terminal';
import type { Session } from '../session/session.ts';
import { FILL_FILE, REQUEST_FILE } from '../shell/injection.ts';

/** Ctrl-Alt-Shift-F10. The shell reads eight digits after it, and then that many characters. */
const PARCEL_KEY = '\x1b[21;8~';
/** The files that a shell may ask for, and the key that makes it want each. */
const KEYS = new Map([
  [REQUEST_FILE, '\x1b[24;8~'],
  [FILL_FILE, '\x1b[23;8~'],
]);

/**
 * Brings a run or a suggestion to a shell that cannot read the host's files. On the key, that shell asks with a mark.
 * It is sent the file's fields and the key again, but only if the file has not been withdrawn and nothing else has
 * been typed since. So its editor still has the terminal, and no other program can get the text.
 */
export class Courier {
  readonly #session: Session;
  readonly #send: (text: string) => void;
  /** What was typed last, if it was one of the keys. */
  #lastKey: string | undefined;
  /** On a stalled link there may be several. Only the answer to the last says where the shell is now. */
  #unanswered = 0;
  /** Until then, a mark that asks is from the time of an earlier host. */
  #hasTyped = false;

  constructor(session: Session, send: (text: string) => void) {
    this.#session = session;
    this.#send = send;
  }

  typed(data: Uint8Array): void {
    const keys = Buffer.from(data.subarray(0, 64)).toString();
    if (isReport(keys)) return;
    this.#lastKey = [...KEYS.values()].find((key) => key === keys);
    if (this.#lastKey) [this.#unanswered, this.#hasTyped] = [this.#unanswered + 1, true];
  }

  /** A program may have taken a key that was meant for the shell. */
  prompted(): void {
    this.#unanswered = 0;
  }

  asked(file: string): void {
    const { directory, runs, suggestions } = this.#session;
    const key = this.#hasTyped && KEYS.get(file);
    this.#unanswered = Math.max(0, this.#unanswered - 1);
    const fields = key && this.#unanswered === 0 && readIfPresent(join(directory, file))?.toString('latin1');
    if (!fields) return;
    const id = fields.slice(0, fields.indexOf('\0'));
    if (this.#lastKey !== key) return file === FILL_FILE ? suggestions.filled(id, false) : runs.refused(id);
    this.#lastKey = undefined;
    const parcel = fields
      .replace(/[^\w\0]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)
      .replaceAll('\0', ',');
    this.#send(`${PARCEL_KEY}${String(parcel.length).padStart(8, '0')}${parcel}${key}`);
  }
}
