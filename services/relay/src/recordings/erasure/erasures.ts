import { hasCode, newId, PtylineError, toPtylineError } from '@ptyline/protocol';
import { and, asc, eq, inArray, isNull, or, type SQL } from 'drizzle-orm';
import type { Named, Scope } from '../../audit/log.ts';
import { DirectLink } from '../../hosts/direct-link.ts';
import type { HostLink } from '../../hosts/link.ts';
import type { Relay } from '../../relay.ts';
import { errands } from '../../store/erasure-schema.ts';
import { hosts, openings, sessions } from '../../store/schema.ts';
import { change } from '../../store/store.ts';
import { fetchLatest } from '../latest.ts';
import { reachedBy, sessionsOf, type Order } from './order.ts';
import { describeErasure, rewriting, Sweep, type Swept } from './sweep.ts';

/** Milliseconds that a host has to erase while an admin waits, and when nobody does; and between two tries. */
const PATIENCE = { attended: 30_000, alone: 600_000 };
const RETRY = 30_000;

/** Sees each erasure through, on the relay and on its hosts, whichever of them is away meanwhile. */
export class Erasures {
  readonly #relay: Relay;
  /** Hosts that have come back and are erasing. Nothing is taken from them until they have tried. */
  readonly #briefings = new WeakMap<HostLink, Promise<unknown>>();
  /** Hosts that will be asked again, and those whose version cannot erase. */
  readonly #due = new WeakSet<HostLink>();
  readonly #outdated = new WeakSet<HostLink>();

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  carryOut(order: Order, scope: Scope): Promise<Swept & { pendingHosts: string[] }> {
    const own = newId('e');
    return this.#relay.driver.locks.inTurn(`erasure ${own}`, () => this.#carryOut(own, order, scope));
  }

  async #carryOut(own: string, order: Order, scope: Scope): Promise<Swept & { pendingHosts: string[] }> {
    const { db, keyring, audit, links } = this.#relay;
    const parties = (await this.#hostsOf(order)).map((host) => ({ host, id: newId('e') }));
    const sealedOrder = keyring.seal(JSON.stringify(order));
    await change(db, async (tx) => {
      const all = [{ id: own, hostId: null }, ...parties.map(({ id, host }) => ({ id, hostId: host.id }))];
      await tx.insert(errands).values(all.map((errand) => ({ ...errand, sealedOrder })));
      const details = describeErasure(order.what);
      await audit.append(tx, [{ actor: order.by, action: 'recording.eraseBegin', details, ...scope }]);
    });
    const answers = await Promise.all(
      parties.map(async ({ host }) => {
        const link = links.get(host.id);
        if (!link) return false;
        // Neither side could find a text of which each had half.
        await this.#handOver(link, order);
        return this.#ask(link, order, PATIENCE.attended);
      }),
    );
    const behind = parties.filter((_, index) => !answers[index]).map(({ host }) => host);
    for (const host of behind) this.#attendLater(links.get(host.id));
    const swept = await this.#sweepFor(order, behind);
    const done = [own, ...parties.filter((_, index) => answers[index]).map(({ id }) => id)];
    await db.delete(errands).where(inArray(errands.id, done));
    return { ...swept, pendingHosts: behind.map(({ name }) => name) };
  }

  /** Completes the erasures that a relay was making when it stopped. It never rejects. */
  async resume(): Promise<void> {
    const { db, driver } = this.#relay;
    try {
      for (const { id } of await this.#errands(isNull(errands.hostId)))
        await driver.locks.ifFree(`erasure ${id}`, async () => {
          for (const { order } of await this.#errands(eq(errands.id, id)))
            await this.#sweepFor(order, await this.#hostsOf(order));
          await db.delete(errands).where(eq(errands.id, id));
        });
      await this.#attendLeftOver();
    } catch (error) {
      this.#relay.logger.error({ reason: toPtylineError(error).message }, 'cannot complete an erasure');
    }
  }

  /** For a host that has just come online. It resolves once it is known whether the host has anything to erase. */
  async brief(link: HostLink): Promise<void> {
    const waiting = this.#errands(eq(errands.hostId, link.host.id));
    const briefing = waiting
      .then(async (all) => {
        for (const { order } of all) await this.#ask(link, order, PATIENCE.alone);
        if (all.length > 0) setImmediate(() => void this.#attend(link));
      })
      .catch(() => undefined)
      .finally(() => this.#briefings.delete(link));
    this.#briefings.set(link, briefing);
    if ((await waiting).length === 0) await briefing;
  }

  async briefed(link: HostLink): Promise<void> {
    await this.#briefings.get(link);
  }

  /** Events that were sent before their host had erased must be sent again. */
  refuseEarly(link: HostLink): Promise<never> | undefined {
    return this.#briefings.get(link)?.then(() => {
      throw new PtylineError('conflict', 'Something was erased meanwhile, so these events must be sent again.');
    });
  }

  isRewriting(recording: string): Promise<boolean> {
    return this.#relay.driver.locks.isHeld(rewriting(recording));
  }

  /** A host stays online here when the node that was to ask it dies, or cannot reach it. */
  async #attendLeftOver(): Promise<void> {
    const { db, driver, links } = this.#relay;
    const waiting = await db.selectDistinct({ hostId: errands.hostId }).from(errands);
    // An erasure that is under way asks its hosts itself.
    if (waiting.some(({ hostId }) => hostId === null)) return;
    for (const link of waiting.flatMap(({ hostId }) => links.get(hostId ?? '') ?? [])) {
      if (!(link instanceof DirectLink)) continue;
      if (this.#briefings.has(link) || this.#due.has(link) || this.#outdated.has(link)) continue;
      await driver.locks.ifFree(`erasing on ${link.host.id}`, () => this.#attend(link));
    }
  }

  /** The journal may tell of sessions that the relay did not know, so the host is asked after it has handed that over. */
  async #attend(link: HostLink): Promise<void> {
    const { db, logger } = this.#relay;
    try {
      for (const { id, order } of await this.#errands(eq(errands.hostId, link.host.id))) {
        await this.#handOver(link, order);
        const done = await this.#ask(link, order, PATIENCE.alone);
        await this.#sweepFor(order, done ? [] : [link.host], link.host);
        if (done) await db.delete(errands).where(eq(errands.id, id));
        else this.#attendLater(link);
      }
    } catch (error) {
      logger.warn({ host: link.host.name, reason: toPtylineError(error).message }, 'cannot complete an erasure yet');
      this.#attendLater(link);
    }
  }

  #attendLater(link: HostLink | undefined): void {
    if (!link || this.#due.has(link) || this.#outdated.has(link)) return;
    this.#due.add(link);
    setTimeout(() => this.#due.delete(link) && link.peer.open && void this.#attend(link), RETRY).unref();
  }

  async #handOver(link: HostLink, order: Order): Promise<void> {
    await fetchLatest(this.#relay, await sessionsOf(this.#relay.db, order, link.host));
  }

  /** True once the host has erased from all of its sessions. */
  async #ask(link: HostLink, order: Order, timeout: number): Promise<boolean> {
    const ids = (await sessionsOf(this.#relay.db, order, link.host)).map(({ id }) => id);
    try {
      const { left } = await link.call('recording.erase', { sessions: ids, what: order.what }, { timeout });
      return left.length === 0;
    } catch (error) {
      if (hasCode(error, 'unknown_method')) this.#outdated.add(link);
      this.#relay.logger.warn({ host: link.host.name, reason: toPtylineError(error).message }, 'a host has not erased');
      return false;
    }
  }

  /** One at a time, since each writes back what it has read. */
  #sweepFor(order: Order, behind: Named[], only?: Named): Promise<Swept> {
    return this.#relay.driver.locks.inTurn('sweeping', async () => {
      const known = await sessionsOf(this.#relay.db, order, only);
      const ids = behind.map(({ id }) => id);
      return new Sweep(this.#relay, order).run(known, ids);
    });
  }

  async #errands(whose: SQL): Promise<{ id: string; order: Order }[]> {
    const { db, keyring } = this.#relay;
    const rows = await db.select().from(errands).where(whose).orderBy(asc(errands.createdAt));
    return rows.map(({ id, sealedOrder }) => ({ id, order: JSON.parse(keyring.unseal(sealedOrder)) as Order }));
  }

  #hostsOf(order: Order): Promise<Named[]> {
    const { db } = this.#relay;
    const having = db.select({ id: sessions.hostId }).from(sessions).where(reachedBy(order, sessions.id));
    const open = db.select({ id: openings.hostId }).from(openings).where(eq(openings.workspaceId, order.workspace.id));
    return db
      .select({ id: hosts.id, name: hosts.name })
      .from(hosts)
      .where(
        and(isNull(hosts.removedAt), or(inArray(hosts.id, having), order.whole ? inArray(hosts.id, open) : undefined)),
      );
  }
}
