import { RateLimiterMemory } from 'rate-limiter-flexible';
import { floorFor } from '../access/floor.ts';
import { found, userOf, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { recordedOf, scopeOfKnown, type Known, type Recorded } from './directory.ts';
import { Reading } from './reading.ts';

/** Seconds in which all of one reader's calls about one recording are a single audit row. */
const VISIT = 600;

/** Who has been audited as reading what, lately. */
export class Visits {
  readonly #relay: Relay;
  readonly #recent = new RateLimiterMemory({ points: 1, duration: VISIT });

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  /** Nothing of a recording may be given before this resolves. */
  async note({ actor }: Handling, session: Known): Promise<void> {
    const key = `${actor.id} ${session.id}`;
    if (await this.#recent.get(key)) return;
    await this.#recent.penalty(key);
    await this.#relay.audit
      .record({ actor, action: 'recording.read', ...scopeOfKnown(session) })
      .catch(async (error: unknown) => {
        await this.#recent.delete(key);
        throw error;
      });
  }
}

/** The recording that a call names, as its caller may read it. That is audited. */
export async function openRecording(relay: Relay, context: Handling): Promise<Recorded & { reading: Reading }> {
  const session = await recordedOf(relay.db, found(context, 'recording'));
  await relay.visits.note(context, session);
  return { ...session, reading: new Reading(relay.db, session.id, floorFor(userOf(context), session)) };
}
