import { floorFor } from '../access/floor.ts';
import { found, userOf, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { recordedOf, scopeOfKnown, type Known, type Recorded } from './directory.ts';
import { Reading } from './reading.ts';

/** Milliseconds in which all of one reader's calls about one recording are a single audit row. */
const VISIT = 600_000;

/** Who has been audited as reading what, lately. */
export class Visits {
  readonly #relay: Relay;
  /** Calls that come together all wait for the one row. */
  readonly #recent = new Map<string, Promise<void>>();

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  /** Nothing of a recording may be given before this resolves. */
  note({ actor }: Handling, session: Known): Promise<void> {
    const key = `${actor.id} ${session.id}`;
    const forget = (): void => void this.#recent.delete(key);
    let noted = this.#recent.get(key);
    if (!noted) {
      noted = this.#relay.audit.record({ actor, action: 'recording.read', ...scopeOfKnown(session) });
      this.#recent.set(key, noted);
      noted.then(() => setTimeout(forget, VISIT).unref(), forget);
    }
    return noted;
  }
}

/** The recording that a call names, as its caller may read it. That is audited. */
export async function openRecording(relay: Relay, context: Handling): Promise<Recorded & { reading: Reading }> {
  const session = await recordedOf(relay.db, found(context, 'recording'));
  await relay.visits.note(context, session);
  return { ...session, reading: new Reading(relay.db, session.id, floorFor(userOf(context), session)) };
}
