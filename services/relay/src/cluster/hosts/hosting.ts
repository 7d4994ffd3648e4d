import { PtylineError, type CallOptions, type HOST_CALLS, type Progress, type SessionReport } from '@ptyline/protocol';
import type { z } from 'zod';
import { isAboutChannel, type HostLink } from '../../hosts/link.ts';
import type { Relay } from '../../relay.ts';
import type { Placed } from '../../sessions/registry.ts';
import type { Asked } from '../topic.ts';
import { UnderWay } from '../under-way.ts';
import * as topics from './topics.ts';
import { idOf, type LinkId, type PassedCall } from './topics.ts';
import { Visitor } from './visitor.ts';

type InputOf<M extends keyof typeof HOST_CALLS> = z.output<(typeof HOST_CALLS)[M]['input']>;

/** Offers this node's hosts to the other nodes, and keeps those up with the hosts' sessions. */
export class Hosting {
  readonly calls = new UnderWay();
  readonly #relay: Relay;
  /** By host's id. Visitors are by node. */
  readonly #hosts = new Map<string, { link: HostLink; visitors: Map<string, Visitor> }>();

  constructor(relay: Relay) {
    this.#relay = relay;
    const { cluster } = relay;
    cluster.answer(topics.CALL, (call, asked) => this.calls.add(this.#serve(call, asked)));
    cluster.answer(topics.STORE, ({ report, ...id }) => this.calls.add(this.#store(this.#linkFor(id), report)));
    cluster.answer(topics.INTRODUCE, (_nothing, { from }) => {
      for (const { link } of this.#hosts.values()) cluster.send(from, topics.ARRIVED, this.#arrivalOf(link));
    });
    cluster.on(topics.TO_HOST, (sent, from) => this.#visitorsOf(sent)?.get(from)?.frame(sent.channel, sent.frame));
    cluster.on(topics.ABANDONED, (id, from) => dismiss(this.#visitorsOf(id), from));
    cluster.onNodeLost((node) => this.#hosts.forEach(({ visitors }) => dismiss(visitors, node)));
  }

  arrived(link: HostLink): void {
    const { cluster } = this.#relay;
    if (!cluster.shared) return;
    this.#hosts.set(link.host.id, { link, visitors: new Map() });
    cluster.tellOthers(topics.ARRIVED, this.#arrivalOf(link));
  }

  closed(link: HostLink): void {
    const visitors = this.#visitorsOf(idOf(link));
    if (!visitors) return;
    this.#hosts.delete(link.host.id);
    this.#relay.cluster.tellOthers(topics.LEFT, { ...idOf(link), moving: link.moving !== null });
    for (const visitor of visitors.values()) visitor.close();
  }

  sessionChanged(session: Placed): void {
    const own = this.#hosts.get(session.host.id);
    if (!own) return;
    for (const visitor of own.visitors.values()) visitor.recheck(session.id);
    this.#relay.cluster.tellOthers(topics.CHANGED, { ...idOf(own.link), session });
  }

  sessionRemoved({ id: session, host }: Placed, why: string): void {
    const own = this.#hosts.get(host.id);
    if (own) this.#relay.cluster.tellOthers(topics.REMOVED, { ...idOf(own.link), session, why });
  }

  #arrivalOf({ host, fence }: HostLink): { host: HostLink['host']; fence: number; sessions: Placed[] } {
    return { host, fence, sessions: this.#relay.registry.on(host) };
  }

  #visitorsOf({ hostId, fence }: LinkId): Map<string, Visitor> | undefined {
    const own = this.#hosts.get(hostId);
    return own?.link.fence === fence ? own.visitors : undefined;
  }

  /** A host that has moved on is followed. Fences only rise, so nothing goes round in a circle. */
  #linkFor({ hostId, fence }: LinkId): HostLink {
    const link = this.#relay.links.get(hostId);
    if (link && link.fence >= fence) return link;
    throw new PtylineError(
      'host_offline',
      'The host is offline. Its programs keep running, and it reconnects by itself.',
    );
  }

  async #serve(call: PassedCall, { from, progress, signal }: Asked<Progress>): Promise<unknown> {
    const { method, input, timeout, at } = call;
    const link = this.#linkFor(call);
    const options = (): CallOptions => ({ timeout, signal, progress, age: Math.max(0, performance.now() - at) });
    const visitors = this.#visitorsOf(call);
    if (isAboutChannel(method, input) && !visitors) throw link.brokenOff();
    const visitor = visitors && (visitors.get(from) ?? new Visitor(this.#relay, from, link));
    if (visitor) visitors.set(from, visitor);
    return visitor?.serve(method, input, options()) ?? this.#pass(link, method, input, options);
  }

  /** Only this node knows what a host has yet to be told, so a call that must follow that waits here. */
  async #pass(link: HostLink, method: string, input: unknown, options: () => CallOptions): Promise<unknown> {
    const { terms, erasures, registry } = this.#relay;
    if (method === 'recording.terms') {
      const ids = (input as InputOf<typeof method>).sessions.map(({ id }) => id);
      return (await terms.tell(link, ids), []);
    }
    if (method === 'publish') {
      const session = await registry.reported(
        link,
        await link.call(method, input as InputOf<typeof method>, options()),
      );
      return (await terms.told(link), session.report);
    }
    if (method === 'recording.flush') await terms.told(link);
    if (method === 'forward' && (input as InputOf<typeof method>).method === 'session.context')
      await erasures.briefed(link);
    return link.pass(method, input, options());
  }

  async #store(link: HostLink, report: SessionReport | undefined): Promise<void> {
    const { registry } = this.#relay;
    await link.inOrder(() => Promise.resolve());
    if (!report) return;
    if (registry.get(report.id)?.host.id !== link.host.id) return void (await registry.reported(link, report));
    // It has been to another node and back, so the host may have said something newer.
    const latest = (await link.call('sessions', {})).find(({ id }) => id === report.id);
    if (latest) await registry.reported(link, latest);
    await link.inOrder(() => Promise.resolve());
  }
}

function dismiss(visitors: Map<string, Visitor> | undefined, node: string): void {
  visitors?.get(node)?.close();
  visitors?.delete(node);
}
