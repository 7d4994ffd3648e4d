import { patienceFor, type CallOptions, type SessionReport } from '@ptyline/protocol';
import { HostLink, offline, type LinkedHost, type Wire } from '../../hosts/link.ts';
import type { Relay } from '../../relay.ts';
import { OutOfContact } from '../asks.ts';
import { ABANDONED, CALL, idOf, STORE, TO_HOST } from './topics.ts';

/** Milliseconds more than the other node waits for the host, so that its error, which says more, comes first. */
const TRANSIT = 250;

/** The way to a host that is connected to another node. */
export class RemoteLink extends HostLink {
  readonly node: string;
  readonly peer: Wire;
  readonly #relay: Relay;

  constructor(relay: Relay, node: string, host: LinkedHost, fence: number) {
    super(host, fence);
    this.#relay = relay;
    this.node = node;
    const [{ cluster, links }, id] = [relay, idOf(this)];
    const peer = {
      open: true,
      sendFrame: (channel, frame) => void (peer.open && cluster.send(node, TO_HOST, { ...id, channel, frame })),
      toRemoteTime: (local) => cluster.timeOn(node, local),
      // The host's own connection is the other node's to close.
      close: () => {
        if (!peer.open) return;
        peer.open = false;
        cluster.send(node, ABANDONED, id);
        links.closed(this);
        this.endChannels();
      },
    } as { -readonly [Key in keyof Wire]: Wire[Key] };
    this.peer = peer;
  }

  readonly entrust = (report: SessionReport): Promise<void> =>
    this.#reaching(this.#relay.cluster.ask(this.node, STORE, { ...idOf(this), report }));

  async inOrder<T>(work: () => Promise<T>): Promise<T> {
    // With that node out of contact, there is no order to keep.
    await this.#relay.cluster.ask(this.node, STORE, idOf(this)).catch(() => undefined);
    return work();
  }

  protected send(method: string, input: unknown, options: CallOptions = {}): Promise<unknown> {
    if (!this.peer.open) return Promise.reject(offline(this.host));
    const { age = 0, timeout = patienceFor(input), progress, signal } = options;
    const call = { ...idOf(this), method, input, timeout, at: this.peer.toRemoteTime(performance.now() - age) };
    return this.#reaching(
      this.#relay.cluster.ask(this.node, CALL, call, { timeout: timeout + TRANSIT, progress, signal }),
    );
  }

  #reaching<T>(answer: Promise<T>): Promise<T> {
    return answer.catch((error: unknown) => {
      throw error instanceof OutOfContact ? offline(this.host) : error;
    });
  }
}
