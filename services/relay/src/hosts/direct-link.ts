import {
  dispatchLink,
  hasCode,
  nodeStopping,
  PtylineError,
  RELAY_CALLS,
  type CallOptions,
  type Events,
  type LinkHandlers,
  type Peer,
  type Request,
} from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import type { z } from 'zod';
import { enforceLease } from '../access/enforce.ts';
import { messageFromHost } from '../alerts/messages.ts';
import { TerminalQuestions } from '../assistant/terminal/questions.ts';
import { UnderWay } from '../cluster/under-way.ts';
import { Queues } from '../queues.ts';
import { completeAbandoned, placeStopped } from '../recordings/keeping/syncing.ts';
import type { Relay } from '../relay.ts';
import { hosts } from '../store/schema.ts';
import { lookUpHost } from './directory.ts';
import { storeJournal } from './journal.ts';
import { HostLink, offline, type LinkedHost } from './link.ts';
import { connectedAgain } from './links.ts';
import { hostRemoved } from './removal.ts';

type Inventory = z.output<typeof RELAY_CALLS.sync.input>;

/** Milliseconds for the calls that began just before a move, while later ones wait. */
const LAST_CALLS = 500;
/** Events with no text that could be erased, and of which nobody is notified. */
const COMING_AND_GOING = /^session\.(attach|detach)$/;

/** One connection from a host to this node. */
export class DirectLink extends HostLink {
  readonly peer: Peer;
  readonly entrust = null;
  readonly #relay: Relay;
  readonly #questions: TerminalQuestions;
  /** In both directions. */
  readonly #calls = new UnderWay();
  readonly #work = new Queues();
  /** While the host's `sync` is being stored. What it says meanwhile is newer, and waits. */
  #syncing: Promise<unknown> | null = null;

  constructor(relay: Relay, peer: Peer, host: LinkedHost, fence: number) {
    super(host, fence);
    this.#relay = relay;
    this.peer = peer;
    this.#questions = new TerminalQuestions(relay, this);
  }

  inOrder<T>(work: () => Promise<T>): Promise<T> {
    return this.#work.run(work);
  }

  request(request: Request): unknown {
    return this.#calls.add(Promise.resolve(dispatchLink(RELAY_CALLS, this.#handlers, request)));
  }

  /** The host has dropped one of the relay's views. */
  viewEnded({ channel, error }: Events['view.ended']): void {
    const code = error.code === 'conflict' ? 'conflict' : 'session_ended';
    this.endChannel(channel, new PtylineError(code, String(error.message)));
  }

  /** Has the host connect to another node, once no call is under way or `patience` has passed. */
  async move(patience: number): Promise<void> {
    await this.#calls.none(patience);
    this.#relay.links.expectMove(this);
    await this.#calls.none(LAST_CALLS);
    this.peer.close(nodeStopping());
  }

  closed(error: PtylineError): void {
    const { links, logger, hosting } = this.#relay;
    if (links.get(this.host.id) === this && !this.moving)
      logger.info({ host: this.host.name, reason: error.message }, 'a host went offline');
    hosting.closed(this);
    links.closed(this);
    this.endChannels();
  }

  /** The host is left with no link. */
  gone(): void {
    this.#relay.alerts.absences.left(this.host.id);
    void this.#seen({}).catch(() => undefined);
  }

  protected send(method: string, input: unknown, options: CallOptions | undefined): Promise<unknown> {
    return this.#calls.add(this.peer.call(method, input, options)).catch((error: unknown) => {
      // A client would otherwise take it for the relay's lack.
      if (hasCode(error, 'unknown_method'))
        throw new PtylineError(error.code, `The host ${this.host.name} is too old for this. Upgrade ptyline there.`);
      throw this.peer.open ? error : offline(this.host);
    });
  }

  async #seen(facts: { platform?: string; version?: string }): Promise<void> {
    await this.#relay.db
      .update(hosts)
      .set({ ...facts, lastSeenAt: new Date() })
      .where(eq(hosts.id, this.host.id));
  }

  #isWanted(): boolean {
    if (this.#relay.links.isOutdated(this)) this.peer.close(connectedAgain());
    return this.peer.open;
  }

  /** Stores what the host has, and puts it online. Gives the ids of all that it keeps, or null if the link is over. */
  async #admit({ sessions, stopped, unopened }: Inventory): Promise<string[] | null> {
    const { registry, links, db, cluster, hosting } = this.#relay;
    // A node that was frozen may read this long after the host has gone to another, and before it hears of that.
    if (cluster.shared) await this.peer.ping();
    if (this.#isWanted()) await placeStopped(this.#relay, this.host, stopped);
    if (this.#isWanted()) await registry.sync(this.host, sessions);
    const kept = [...sessions, ...stopped].map(({ id }) => id);
    if (this.#isWanted()) await completeAbandoned(this.#relay, this.host, [...kept, ...unopened]);
    if (!(await lookUpHost(db, this.host.id))) this.peer.close(hostRemoved());
    if (!this.#isWanted()) return null;
    links.add(this);
    hosting.arrived(this);
    return kept;
  }

  async #welcome(kept: string[], facts: Pick<Inventory, 'platform' | 'version'>): Promise<void> {
    const { registry, logger, terms, erasures, alerts, approvals, connections } = this.#relay;
    alerts.absences.came(this.host.id);
    const briefing = erasures.brief(this);
    void terms.tell(this, kept);
    logger.info({ host: this.host.name }, 'a host is online');
    connections.listChangedHere('hosts', 'sessions', 'recordings');
    await Promise.all([
      briefing,
      this.#relay.cluster.caughtUp(),
      this.#seen(facts),
      ...registry.on(this.host).map((session) => enforceLease(this.#relay, session)),
    ]);
    // It calls this host, whose answers would wait behind this very call.
    approvals.reviewSoon();
  }

  #store({ journal, events }: z.output<typeof RELAY_CALLS.journal.input>): Promise<Record<string, never>> {
    const relay = this.#relay;
    return this.inOrder(
      async () => (relay.alerts.journaled(await storeJournal(relay, this.host, journal, events)), {}),
    );
  }

  readonly #handlers: LinkHandlers<typeof RELAY_CALLS> = {
    sync: ({ platform, version, ...inventory }) => {
      const admitted = this.inOrder(() => this.#admit({ platform, version, ...inventory }));
      this.#syncing = admitted.catch(() => undefined).then(() => (this.#syncing = null));
      const welcomed = admitted.then(async (kept) => (kept && (await this.#welcome(kept, { platform, version })), {}));
      void this.inOrder(() => welcomed.catch(() => undefined));
      return welcomed;
    },
    'session.changed': async (report) => {
      if (this.#syncing) await this.#syncing;
      if (!this.#relay.links.isOutdated(this)) await this.#relay.registry.reported(this, report);
      return {};
    },
    'session.removed': async ({ session }) => {
      if (this.#syncing) await this.#syncing;
      await this.inOrder(() => this.#relay.registry.removed(this.host, session));
      return {};
    },
    journal: async (batch) => {
      // Each view that comes back after a restart makes an event. Its host keeps it, and sends the next ones together.
      const rush = batch.events.every(({ action }) => COMING_AND_GOING.test(action)) && this.#relay.door.rush();
      if (rush) await rush;
      if (rush && !this.peer.open) throw offline(this.host);
      return this.#relay.erasures.refuseEarly(this) ?? this.#store(batch);
    },
    question: (question, request) => this.#questions.ask(question, request),
    notify: (request) => messageFromHost(this.#relay, this.host, request),
  };
}
