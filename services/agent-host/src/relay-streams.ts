import type { Client } from '@ptyline/client';
import { toPtylineError, type Outlet, type Peer, type Subscription } from '@ptyline/protocol';
import type { Port } from './port.ts';
import type { Session } from './session/session.ts';

/** The live streams on one connection to the relay. Each paces its program if the relay has the controller's view. */
export class RelayStreams {
  readonly #client: Client;
  readonly #peer: Peer;
  readonly #port: Port;
  readonly #streams = new Map<number, { session: Session; subscription: Subscription }>();

  constructor(client: Client, peer: Peer, port: Port) {
    this.#client = client;
    this.#peer = peer;
    this.#port = port;
  }

  /** Gives the cursor that its frames follow. */
  open(session: Session, channel: number): number {
    const { fanout } = session.stream;
    const { cursor } = fanout;
    const outlet: Outlet = {
      receiver: 'relay',
      send: (frame) => this.#peer.sendFrame(channel, frame),
      failed: (error) => this.#peer.close(toPtylineError(error)),
    };
    const subscription = fanout.subscribe(outlet, cursor, this.#port.controls(session));
    this.#streams.set(channel, { session, subscription });
    this.#client.openChannel((frame) => frame.type === 'ack' && subscription.ack(frame.frames), channel);
    return cursor;
  }

  /** The session's controller may have changed. */
  pace(session: Session): void {
    for (const stream of this.#streams.values())
      if (stream.session === session) stream.subscription.setPacing(this.#port.controls(session));
  }

  close(channel: number): void {
    this.#streams.get(channel)?.subscription.close();
    this.#streams.delete(channel);
    this.#client.closeChannel(channel);
  }

  closeAll(): void {
    for (const channel of this.#streams.keys()) this.close(channel);
  }
}
