import { eq } from 'drizzle-orm';
import type { Relay } from '../relay.ts';
import { allowedNetworks, destinations } from '../store/alerts-schema.ts';
import type { Db } from '../store/store.ts';
import { addressOf, type StoredDestination } from './destinations.ts';
import type { Message } from './notice.ts';
import { post, type Outcome } from './post.ts';
import { pushPosting } from './push.ts';
import { webhookPosting } from './webhook.ts';

export async function allowedIn(db: Db): Promise<string[]> {
  return (await db.select().from(allowedNetworks)).map(({ network }) => network).sort();
}

/** Makes one attempt. A subscription that its push service no longer knows is dropped. */
export async function send(relay: Relay, destination: StoredDestination, message: Message): Promise<Outcome> {
  const { db, keyring, url } = relay;
  const { id, type } = destination;
  const address = addressOf(keyring, destination);
  const posting = type === 'push' ? pushPosting(relay, address, message) : webhookPosting(url, type, address, message);
  const outcome = await post(posting, await allowedIn(db));
  if (type !== 'push' || outcome.verdict !== 'gone') return outcome;
  await db.delete(destinations).where(eq(destinations.id, id));
  return { ...outcome, text: 'The push service has ended this subscription. Turn notifications on again.' };
}

/** Keeps how the last attempt went, where its user sees it. */
export async function noteResult({ db, logger }: Relay, id: string, ok: boolean, text: string): Promise<void> {
  if (!ok) logger.warn({ destination: id, reason: text }, 'a notification was not delivered');
  await db.update(destinations).set({ lastAt: new Date(), lastOk: ok, lastText: text }).where(eq(destinations.id, id));
}
