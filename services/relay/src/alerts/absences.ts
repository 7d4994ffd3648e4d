import { eq } from 'drizzle-orm';
import { topic } from '../cluster/topic.ts';
import { lookUpHost } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import { expectedHosts } from '../store/alerts-schema.ts';
import { offlineNotice } from './occasions.ts';

/** A host's id. */
const CAME = topic<string>('absences.came');

type InOrder = (work: () => Promise<unknown>) => void;

/** Tells of a host that stays away, once for each absence. Its time starts again whenever the relay does. */
export class Absences {
  readonly #relay: Relay;
  readonly #inOrder: InOrder;
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(relay: Relay, inOrder: InOrder) {
    this.#relay = relay;
    this.#inOrder = inOrder;
    relay.cluster.on(CAME, (hostId) => {
      clearTimeout(this.#timers.get(hostId));
      this.#timers.delete(hostId);
    });
  }

  /** Also after another node has gone, and its hosts and its timers with it. */
  start(): void {
    this.#inOrder(async () => {
      const { db, links } = this.#relay;
      for (const { hostId } of await db.select().from(expectedHosts))
        if (!links.get(hostId) && !this.#timers.has(hostId)) this.left(hostId);
    });
  }

  came(hostId: string): void {
    this.#relay.cluster.publish(CAME, hostId);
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
    const { db, links, alerts, cluster } = this.#relay;
    if (links.get(hostId)) return;
    // It may be on a node that is out of contact.
    if (!cluster.connected) return this.left(hostId);
    const [expected] = await db.delete(expectedHosts).where(eq(expectedHosts.hostId, hostId)).returning();
    const host = expected && (await lookUpHost(db, hostId));
    if (host) alerts.tell(offlineNotice(host));
  }
}
