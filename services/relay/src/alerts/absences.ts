import { eq } from 'drizzle-orm';
import { lookUpHost } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import { expectedHosts } from '../store/alerts-schema.ts';
import { offlineNotice } from './occasions.ts';

type InOrder = (work: () => Promise<unknown>) => void;

/** Tells of a host that stays away, once for each absence. Its time starts again whenever the relay does. */
export class Absences {
  readonly #relay: Relay;
  readonly #inOrder: InOrder;
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(relay: Relay, inOrder: InOrder) {
    this.#relay = relay;
    this.#inOrder = inOrder;
  }

  start(): void {
    this.#inOrder(async () => {
      for (const { hostId } of await this.#relay.db.select().from(expectedHosts)) this.left(hostId);
    });
  }

  came(hostId: string): void {
    clearTimeout(this.#timers.get(hostId));
    this.#timers.delete(hostId);
    this.#inOrder(() => this.#relay.db.insert(expectedHosts).values({ hostId }).onConflictDoNothing());
  }

  left(hostId: string): void {
    clearTimeout(this.#timers.get(hostId));
    const timer = setTimeout(() => {
      this.#timers.delete(hostId);
      this.#inOrder(() => this.#check(hostId));
    }, this.#relay.settings.offlineAfter);
    this.#timers.set(hostId, timer.unref());
  }

  async #check(hostId: string): Promise<void> {
    const { db, links, alerts } = this.#relay;
    if (links.get(hostId)) return;
    const [expected] = await db.delete(expectedHosts).where(eq(expectedHosts.hostId, hostId)).returning();
    const host = expected && (await lookUpHost(db, hostId));
    if (host) alerts.tell(offlineNotice(host));
  }
}
