import { toPtylineError } from '@ptyline/protocol';
import { and, eq, isNotNull, notInArray, sql, type SQL } from 'drizzle-orm';
import { SYSTEM } from '../../access/principal.ts';
import { expireSent } from '../../assistant/conversations/forgetting.ts';
import type { Relay } from '../../relay.ts';
import { recordings } from '../../store/recording-schema.ts';
import { sessions, workspaces } from '../../store/schema.ts';
import { change } from '../../store/store.ts';
import { scopeOfKnown, selectKnown } from '../directory.ts';
import { discardRecording } from '../lifecycle.ts';

const DAY = 86_400_000;
const SCHEDULE = { first: 2000, every: 600_000 };
const PAGE = 200;

/** Deletes the recordings of ended sessions that are past their workspace's retention, one to a transaction. */
export async function expireRecordings(relay: Relay): Promise<void> {
  const { db, registry, audit, quota, connections } = relay;
  // An import is kept from when it came, however old it is.
  const since = sql`greatest(${recordings.endTime}, extract(epoch from ${sessions.createdAt}) * 1000)`;
  const isDue = (): SQL | undefined =>
    and(
      isNotNull(recordings.id),
      sql`${since} + ${workspaces.retentionDays}::bigint * ${DAY} < ${Date.now()}`,
      notInArray(
        sessions.id,
        registry.all.filter(({ report }) => report.alive).map(({ id }) => id),
      ),
    );
  for (let due; (due = await selectKnown(db, isDue(), PAGE)).length > 0;) {
    for (const { id } of due) {
      await change(db, async (tx) => {
        // It may have moved meanwhile, or its retention been made longer.
        const [session] = await selectKnown(tx, and(eq(sessions.id, id), isDue()), 1);
        if (session && (await discardRecording(tx, relay, id)))
          await audit.append(tx, [{ actor: SYSTEM, action: 'recording.expire', ...scopeOfKnown(session) }]);
      });
    }
    connections.listChanged('recordings');
  }
  await expireSent(db, relay.keyring);
  await quota.recountAll();
}

/** Expires recordings shortly after the start, and then at intervals. Returns the way to stop it. */
export function keepExpiring(relay: Relay): () => void {
  let timer: NodeJS.Timeout | null = null;
  const schedule = (delay: number): void => {
    timer = setTimeout(() => {
      void relay.driver.locks
        .ifFree('retention', () => expireRecordings(relay))
        .catch((error: unknown) =>
          relay.logger.error({ reason: toPtylineError(error).message }, 'cannot expire recordings'),
        )
        .then(() => timer && schedule(SCHEDULE.every));
    }, delay).unref();
  };
  schedule(SCHEDULE.first);
  return () => {
    if (timer) clearTimeout(timer);
    timer = null;
  };
}
