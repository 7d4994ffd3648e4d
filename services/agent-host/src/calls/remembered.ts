import { PtylineError, type SessionReport } from '@ptyline/protocol';
import { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';

/** Starts and writes are also kept by the session and its holder, and runs only there. */
const MOST = 1000;

/** What an answer needs of a stopped session. The session itself has its screen and scrollback, which are megabytes. */
export class StoppedSession {
  readonly stored: Pick<Session['stored'], 'sharedAs' | 'owner'>;
  readonly #report: SessionReport;

  constructor(session: Session) {
    this.stored = { sharedAs: session.stored.sharedAs, owner: session.stored.owner };
    this.#report = session.report();
  }

  report(): SessionReport {
    return this.#report;
  }
}

export function isSession(result: unknown): result is Session | StoppedSession {
  return result instanceof Session || result instanceof StoppedSession;
}

interface Entry {
  input: string;
  result: Promise<unknown>;
  /** The result, while that is a session which the host has. */
  session?: Session | undefined;
}

/** The results of the latest calls that had an idempotency key. */
export class Remembered {
  readonly #entries = new Map<string, Entry>();

  constructor(sessions: Sessions) {
    sessions.on('removed', (session) => {
      for (const entry of this.#entries.values()) if (entry.session === session) letGo(entry, session);
    });
  }

  /** Does the work, unless it was done or is being done under this key. `input` is a digest. */
  once(key: string, input: string, work: () => unknown): Promise<unknown> {
    const earlier = this.#entries.get(key);
    if (earlier && earlier.input !== input)
      throw new PtylineError('conflict', 'This idempotency key was used with other input.');
    if (earlier) return earlier.result;
    const entry: Entry = { input, result: Promise.resolve(work()) };
    this.#entries.set(key, entry);
    entry.result.then(
      (result) => {
        if (result instanceof Session && result.closed) letGo(entry, result);
        else if (result instanceof Session) entry.session = result;
      },
      () => this.#entries.delete(key),
    );
    if (this.#entries.size > MOST) this.#entries.delete(this.#entries.keys().next().value ?? '');
    return entry.result;
  }
}

function letGo(entry: Entry, session: Session): void {
  entry.result = Promise.resolve(new StoppedSession(session));
  entry.session = undefined;
}
