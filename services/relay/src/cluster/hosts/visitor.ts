import {
  toPtylineError,
  type CallOptions,
  type ForwardedCall,
  type Frame,
  type PtylineError,
  type Subscription,
} from '@ptyline/protocol';
import { offline, type HostLink } from '../../hosts/link.ts';
import type { Relay } from '../../relay.ts';
import { ENDED, FROM_HOST, idOf } from './topics.ts';

interface PassedView {
  /** On the host's own link. */
  channel: number;
  session: string;
  id: string;
  actorId: string;
}

/**
 * Another node's use of one of this node's hosts. To it this node stands in for the host: its views get channels on the
 * host's link, and each of its streams is one more subscriber here, with a window of its own.
 */
export class Visitor {
  readonly #relay: Relay;
  readonly #node: string;
  readonly #link: HostLink;
  /** Both are by the visitor's channel. A stream has no subscription until the host has opened it. */
  readonly #views = new Map<number, PassedView>();
  readonly #streams = new Map<number, { session: string; subscription?: Subscription }>();

  constructor(relay: Relay, node: string, link: HostLink) {
    this.#relay = relay;
    this.#node = node;
    this.#link = link;
  }

  /** Serves the calls that name a channel, and gives nothing for any other. */
  serve(method: string, input: unknown, options: CallOptions): Promise<unknown> | undefined {
    const { channel, session, reason } = input as { channel: number; session: string; reason: string };
    if (method === 'stream.open') return this.#openStream(channel, session);
    if (method === 'stream.close') return Promise.resolve((this.#closeStream(channel), {}));
    if (method === 'view.drop') return Promise.resolve((this.#drop(channel, reason), {}));
    const call = input as ForwardedCall;
    return method === 'forward' && call.method.startsWith('view.') ? this.#forward(call, options) : undefined;
  }

  frame(channel: number, frame: Frame): void {
    const { peer } = this.#link;
    const view = this.#views.get(channel);
    if (frame.type === 'ack') this.#streams.get(channel)?.subscription?.ack(frame.frames);
    else if (frame.type === 'input' && view)
      peer.sendFrame(view.channel, { ...frame, at: peer.toRemoteTime(frame.at) });
  }

  /** After a change to the session, whose lease may have come to this visitor or left it. */
  recheck(changed: string): void {
    for (const { session, subscription } of this.#streams.values())
      if (session === changed) subscription?.setPacing(this.#controls(session));
  }

  close(): void {
    for (const channel of this.#views.keys()) this.#drop(channel, 'its node of the relay lost contact');
    for (const channel of this.#streams.keys()) this.#closeStream(channel);
  }

  #controls(session: string): boolean {
    const controller = this.#relay.registry.get(session)?.report.controller;
    return [...this.#views.values()].some(
      (view) => view.session === session && view.id === controller?.view && view.actorId === controller.id,
    );
  }

  #send(channel: number, frame: Frame): void {
    this.#relay.cluster.send(this.#node, FROM_HOST, { ...idOf(this.#link), channel, frame });
  }

  #end(channel: number, error: PtylineError): void {
    this.#relay.cluster.send(this.#node, ENDED, { ...idOf(this.#link), channel, error: error.toJSON() });
  }

  #forward(call: ForwardedCall, options: CallOptions): Promise<unknown> {
    const input = call.input as { channel: number; session: string; view: string };
    const { channel, session, view: id } = input;
    if (call.method === 'view.attach') {
      const own = this.#link.openChannel(
        (frame) => this.#send(channel, frame),
        (error) => this.#release(channel) && this.#end(channel, error),
      );
      this.#views.set(channel, { channel: own, session, id, actorId: call.actor.id });
      this.recheck(session);
    }
    const view = call.method === 'view.detach' ? this.#release(channel) : this.#views.get(channel);
    if (!view) return Promise.reject(offline(this.#link.host));
    return this.#link.pass('forward', { ...call, input: { ...input, channel: view.channel } }, options);
  }

  #release(channel: number): PassedView | undefined {
    const view = this.#views.get(channel);
    if (!view) return undefined;
    this.#views.delete(channel);
    this.#link.closeChannel(view.channel);
    this.recheck(view.session);
    return view;
  }

  #drop(channel: number, reason: string): void {
    const view = this.#release(channel);
    if (view) this.#link.call('view.drop', { channel: view.channel, reason }).catch(() => undefined);
  }

  async #openStream(channel: number, session: string): Promise<{ cursor: number }> {
    const stream: { session: string; subscription?: Subscription } = { session };
    this.#streams.set(channel, stream);
    const outlet = {
      receiver: 'relay' as const,
      send: (frame: Frame) => this.#send(channel, frame),
      // The views attach again, and the last of them to leave closes the stream.
      failed: (error: unknown) => {
        for (const [each, view] of this.#views) if (view.session === session) this.#end(each, toPtylineError(error));
      },
    };
    const subscription = await this.#link.streams.subscribe(
      session,
      outlet,
      'now',
      () => this.#controls(session),
      false,
    );
    if (this.#streams.has(channel)) stream.subscription = subscription;
    else subscription.close();
    return { cursor: subscription.began };
  }

  #closeStream(channel: number): void {
    this.#streams.get(channel)?.subscription?.close();
    this.#streams.delete(channel);
  }
}
