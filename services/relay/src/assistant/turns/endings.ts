import { PtylineError } from '@ptyline/protocol';
import { and, eq, inArray, type SQL } from 'drizzle-orm';
import { topic } from '../../cluster/topic.ts';
import type { Relay } from '../../relay.ts';
import { Waiters } from '../../shared/waiters.ts';
import { turns } from '../../store/conversation-schema.ts';

/** Milliseconds in which another node stops an answer, or else is found to be frozen and has it labelled. */
const STOPPING = 30_000;
const ANY = 'any';

/** The ids of turns, or of conversations. */
export const STOP = topic<string[]>('answers.stop');

/** Waits for turns to end, whichever node is answering them. */
export class Endings {
  readonly #relay: Relay;
  readonly #waiters = new Waiters();

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  /** A turn may have ended. */
  wake(): void {
    this.#waiters.wake(ANY);
  }

  /** Resolves once the turn's ending is stored, or the wait is over. */
  async waitFor(turn: string, timeoutMs: number, signal: AbortSignal | undefined): Promise<void> {
    await this.#over(eq(turns.id, turn), timeoutMs, signal);
  }

  /** Resolves once their endings are stored. */
  async stopElsewhere(by: 'id' | 'conversationId', ids: string[]): Promise<void> {
    if (!this.#relay.cluster.shared) return;
    const going = await this.#answering(inArray(turns[by], ids));
    await this.#relay.bulletins.tellOthers(STOP, ids);
    if (going.length > 0 && !(await this.#over(inArray(turns.id, going), STOPPING, undefined)))
      throw new PtylineError('timeout', 'The relay node that is answering has not stopped yet. Try again.');
  }

  async #over(which: SQL, timeoutMs: number, signal: AbortSignal | undefined): Promise<boolean> {
    const read = async (): Promise<boolean> => (await this.#answering(which)).length === 0;
    return this.#waiters.until(ANY, { read, settled: (over) => over, timeoutMs, signal });
  }

  async #answering(which: SQL): Promise<string[]> {
    const rows = await this.#relay.db
      .select({ id: turns.id })
      .from(turns)
      .where(and(which, eq(turns.status, 'answering')));
    return rows.map(({ id }) => id);
  }
}
