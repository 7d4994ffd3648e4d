import { newId } from '@ptyline/protocol';
import { and, eq, gt, inArray } from 'drizzle-orm';
import type { Keyring } from '../keyring.ts';
import { deliveries } from '../store/alerts-schema.ts';
import type { Db } from '../store/store.ts';
import type { StoredDestination } from './destinations.ts';
import { FLOOD, QUIET, type Notice } from './notice.ts';

/** Milliseconds for a host's report of a request to follow its journal, since delivery checks the one against the other. */
const REPORT_LAG = 1000;
const LAST_FOR_NOW = 'There are many like this, so the next few minutes of them will not be sent.';

/** Queues a notice for those destinations that have not had it, or too many of its kind. `tx` must come from `change`. */
export async function enqueue(
  tx: Db,
  keyring: Keyring,
  notice: Notice,
  wanting: StoredDestination[],
): Promise<StoredDestination[]> {
  const { kind, topic, body } = notice;
  const now = Date.now();
  const earlier = await tx
    .select({ destinationId: deliveries.destinationId, topic: deliveries.topic, createdAt: deliveries.createdAt })
    .from(deliveries)
    .where(
      and(
        inArray(
          deliveries.destinationId,
          wanting.map(({ id }) => id),
        ),
        eq(deliveries.kind, kind),
        gt(deliveries.createdAt, new Date(now - Math.max(FLOOD.within, QUIET[kind]))),
      ),
    );
  const queued: StoredDestination[] = [];
  for (const destination of wanting) {
    const since = (span: number): typeof earlier =>
      earlier.filter((each) => each.destinationId === destination.id && each.createdAt.getTime() > now - span);
    const room = FLOOD.most - since(FLOOD.within).length;
    if (room <= 0 || since(QUIET[kind]).some((each) => each.topic === topic)) continue;
    const content: Notice = {
      ...notice,
      body: room === 1 ? `${body}\n${LAST_FOR_NOW}` : body,
      terminalText: destination.terminalText ? notice.terminalText : undefined,
    };
    await tx.insert(deliveries).values({
      id: newId('msg'),
      destinationId: destination.id,
      kind,
      topic,
      sealed: keyring.seal(JSON.stringify(content)),
      createdAt: new Date(now),
      dueAt: new Date(now + (kind === 'control' ? REPORT_LAG : 0)),
    });
    queued.push(destination);
  }
  return queued;
}
