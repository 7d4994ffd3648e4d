import {
  dispatchLink,
  HOST_CALLS,
  Peer,
  PtylineError,
  RELAY_CALLS,
  type CallOptions,
  type Events,
  type Frame,
  type LinkHandlers,
  type Request,
  type Socket,
  type Welcome,
} from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import type { z } from 'zod';
import { enforceLease } from '../access/enforce.ts';
import { messageFromHost } from '../alerts/messages.ts';
import { TerminalQuestions } from '../assistant/terminal/questions.ts';
import type { Named } from '../audit/log.ts';
import { findUser } from '../auth/directory.ts';
import { completeAbandoned, placeStopped } from '../recordings/keeping/syncing.ts';
import type { Relay } from '../relay.ts';
import { Streams } from '../sessions/streams.ts';
import { hosts } from '../store/schema.ts';
import { greetWithin } from '../transport/greeting.ts';
import { privateWorkspace } from '../workspaces/directory.ts';
import { checkAnswer } from './answers.ts';
import { lookUpHost } from './directory.ts';
import { greetHost } from './greeting.ts';
import { storeJournal } from './journal.ts';
import { hostRemoved } from './removal.ts';

type Calls = typeof HOST_CALLS;

export interface LinkedHost extends Named {
  owner: Named;
  /** The owner's private workspace, where sessions that start on the local socket go. */
  home: Named;
}

/** The hosts that are online. */
export class Links {
  readonly #links = new Map<string, HostLink>();

  get all(): HostLink[] {
    return [...this.#links.values()];
  }

  get(hostId: string): HostLink | undefined {
    return this.#links.get(hostId);
  }

  to(host: Named): HostLink {
    const link = this.get(host.id);
    if (!link) throw offline(host);
    return link;
  }

  add(link: HostLink): void {
    const earlier = this.get(link.host.id);
    if (earlier !== link) earlier?.peer.close(new PtylineError('conflict', 'This host has connected again.'));
    this.#links.set(link.host.id, link);
  }

  /** False for an old link whose host has since connected again. */
  delete(link: HostLink): boolean {
    return this.get(link.host.id) === link && this.#links.delete(link.host.id);
  }
}

export function offline({ name }: Named): PtylineError {
  return new PtylineError(
    'host_offline',
    `The host ${name} is offline. Its programs keep running, and it reconnects by itself.`,
  );
}

/** Takes a socket from a host through `hello`, calls `known`, and then hands it to a link. */
export function acceptHost(relay: Relay, socket: Socket, address: string, known: () => void): Peer {
  let link: HostLink | undefined;
  const peer = new Peer(socket, {
    request: (request) => (link ? link.request(request) : hello(request)),
    frame: (channel, frame) => link?.frame(channel, frame),
    event: (name, data) => name === 'view.ended' && link?.viewEnded(data as Events['view.ended']),
    closed: (error) => link?.closed(error),
  });
  const greeted = greetWithin(peer);

  function hello(request: Request): Promise<Welcome> {
    return greetHost(relay, request, address, async ({ id, name, ownerId }) => {
      const [owner, home] = [await findUser(relay.db, ownerId), await privateWorkspace(relay.db, ownerId)];
      link ??= new HostLink(relay, peer, { id, name, owner: { id: owner.id, name: owner.name }, home });
      greeted();
      known();
    });
  }
  return peer;
}

/** One connection from a host. */
export class HostLink {
  readonly host: LinkedHost;
  readonly peer: Peer;
  readonly streams = new Streams(this);
  readonly #relay: Relay;
  readonly #questions: TerminalQuestions;
  readonly #channels = new Map<number, { frame: (frame: Frame) => void; ended: (error: PtylineError) => void }>();
  #nextChannel = 1;
  #work: Promise<unknown> = Promise.resolve();

  constructor(relay: Relay, peer: Peer, host: LinkedHost) {
    this.#relay = relay;
    this.peer = peer;
    this.host = host;
    this.#questions = new TerminalQuestions(relay, this);
  }

  async call<M extends keyof Calls>(
    method: M,
    input: z.input<Calls[M]['input']>,
    options?: CallOptions,
  ): Promise<z.output<Calls[M]['output']>> {
    const output = await this.peer.call(method, input, options).catch((error: unknown) => {
      throw this.peer.open ? error : offline(this.host);
    });
    return checkAnswer(this.host, HOST_CALLS[method].output, output) as z.output<Calls[M]['output']>;
  }

  openChannel(frame: (frame: Frame) => void, ended: (error: PtylineError) => void): number {
    this.#channels.set(this.#nextChannel, { frame, ended });
    return this.#nextChannel++;
  }

  closeChannel(channel: number): void {
    this.#channels.delete(channel);
  }

  /** What a host reports is stored in the order that it was said. */
  inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#work.then(work);
    this.#work = result.catch(() => undefined);
    return result;
  }

  request(request: Request): unknown {
    return dispatchLink(RELAY_CALLS, this.#handlers, request);
  }

  frame(channel: number, frame: Frame): void {
    this.#channels.get(channel)?.frame(frame);
  }

  /** The host has dropped one of the relay's views. */
  viewEnded({ channel, error }: Events['view.ended']): void {
    this.#channels
      .get(channel)
      ?.ended(new PtylineError(error.code === 'conflict' ? 'conflict' : 'session_ended', String(error.message)));
  }

  closed(error: PtylineError): void {
    const { links, logger } = this.#relay;
    const current = links.delete(this);
    for (const { ended } of [...this.#channels.values()]) ended(offline(this.host));
    if (!current) return;
    this.#relay.alerts.absences.left(this.host.id);
    logger.info({ host: this.host.name, reason: error.message }, 'a host went offline');
    void this.#seen({}).catch(() => undefined);
  }

  async #seen(facts: { platform?: string; version?: string }): Promise<void> {
    const { db, connections } = this.#relay;
    connections.listChanged('hosts', 'sessions', 'recordings');
    await db
      .update(hosts)
      .set({ ...facts, lastSeenAt: new Date() })
      .where(eq(hosts.id, this.host.id));
  }

  readonly #handlers: LinkHandlers<typeof RELAY_CALLS> = {
    sync: ({ platform, version, sessions, stopped, unopened }) =>
      this.inOrder(async () => {
        const { registry, links, logger, db, terms, erasures } = this.#relay;
        await placeStopped(this.#relay, this.host, stopped);
        await registry.sync(this.host, sessions);
        const kept = [...sessions, ...stopped].map(({ id }) => id);
        await completeAbandoned(this.#relay, this.host, [...kept, ...unopened]);
        if (!(await lookUpHost(db, this.host.id))) this.peer.close(hostRemoved());
        if (!this.peer.open) return {};
        links.add(this);
        this.#relay.alerts.absences.came(this.host.id);
        const briefing = erasures.brief(this);
        void terms.tell(this, kept);
        logger.info({ host: this.host.name }, 'a host is online');
        await Promise.all([
          briefing,
          this.#seen({ platform, version }),
          ...registry.on(this.host).map((session) => enforceLease(this.#relay, session)),
        ]);
        // It calls this host, whose answers would wait behind this very call.
        setImmediate(() => void this.#relay.approvals.review());
        return {};
      }),
    'session.changed': async (report) => (await this.#relay.registry.reported(this, report), {}),
    'session.removed': ({ session }) =>
      this.inOrder(async () => (await this.#relay.registry.removed(this.host, session), {})),
    journal: ({ journal, events }) =>
      this.#relay.erasures.refuseEarly(this) ??
      this.inOrder(
        async () => (this.#relay.alerts.journaled(await storeJournal(this.#relay, this.host, journal, events)), {}),
      ),
    question: (question, request) => this.#questions.ask(question, request),
    notify: (request) => messageFromHost(this.#relay, this.host, request),
  };
}
