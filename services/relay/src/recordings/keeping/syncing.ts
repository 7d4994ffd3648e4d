import type { Stopped } from '@ptyline/protocol';
import { and, eq, inArray, ne, not, notInArray } from 'drizzle-orm';
import type { LinkedHost } from '../../hosts/link.ts';
import type { Relay } from '../../relay.ts';
import { recordings } from '../../store/recording-schema.ts';
import { sessions } from '../../store/schema.ts';
import { change } from '../../store/store.ts';
import { scopeOfKnown, selectKnown } from '../directory.ts';
import { completeRecording } from '../lifecycle.ts';
import { lockRecording } from '../writing.ts';

/** Gives a place to sessions that came and went while the relay was away. They are oldest first. */
export async function placeStopped({ db, registry }: Relay, host: LinkedHost, stopped: Stopped[]): Promise<void> {
  if (stopped.length === 0) return;
  const ids = stopped.map(({ id }) => id);
  const named = await db
    .select({ id: sessions.id, name: sessions.name })
    .from(sessions)
    .where(and(inArray(sessions.id, ids), ne(sessions.name, '')));
  const names = new Map(named.map(({ id, name }) => [id, name]));
  for (const session of stopped.filter(({ id, name }) => names.get(id) !== name)) {
    await registry.place(host, session);
    await db
      .update(sessions)
      .set({ name: session.name })
      .where(and(eq(sessions.id, session.id), eq(sessions.hostId, host.id)));
  }
}

/** Completes the recordings of which a host no longer has any log, as far as they got. */
export async function completeAbandoned(relay: Relay, host: LinkedHost, kept: string[]): Promise<void> {
  const abandoned = and(eq(sessions.hostId, host.id), not(recordings.complete), notInArray(sessions.id, kept));
  for (const session of await selectKnown(relay.db, abandoned, 10_000)) {
    await change(relay.db, async (tx) => {
      const row = await lockRecording(tx, session.id);
      if (row && !row.complete) await completeRecording(tx, relay, scopeOfKnown(session), row);
    });
    relay.connections.listChanged('recordings');
  }
}
