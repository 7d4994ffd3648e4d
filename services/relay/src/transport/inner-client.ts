import {
  Peer,
  PROTOCOL_VERSION,
  PtylineError,
  VirtualSocket,
  type PeerHandlers,
  type Welcome,
} from '@ptyline/protocol';
import type { Relay } from '../relay.ts';
import { FOREIGN_COOKIE, type Http } from './arrival.ts';
import { readPresented } from './browser.ts';
import { Connection } from './connection.ts';
import { senderOf } from './forwarded.ts';
import { signalOf } from './reply.ts';

/** One of two sockets in this process that are joined to each other. */
class PairedSocket extends VirtualSocket {
  readonly other: PairedSocket;

  constructor(other?: PairedSocket) {
    super();
    this.other = other ?? new PairedSocket(this);
  }

  send(data: string | Uint8Array): void {
    this.other.deliver('message', data);
  }

  close(): void {
    this.other.deliver('close');
  }
}

interface InnerClient {
  peer: Peer;
  connection: Connection;
  welcome: Welcome;
}

/**
 * Signs a request's caller in as a socket would, until the response ends. So a stream gets the same events, and is cut
 * for the same reasons.
 */
export async function connectInside(relay: Relay, http: Http, handlers: PeerHandlers): Promise<InnerClient> {
  const { address, header } = senderOf(relay.settings.trustProxy, http.env.incoming);
  const { foreignCookie, token } = readPresented(relay, header, true);
  if (foreignCookie) throw await refuseForeignCookie(relay, address);
  const [socket, ended] = [new PairedSocket(), signalOf(http)];
  if (ended.aborted) throw new PtylineError('disconnected', 'The connection closed.');
  const connection = new Connection(relay, socket.other, address, token);
  const peer = new Peer(socket, handlers);
  ended.addEventListener('abort', () => peer.close());
  return { peer, connection, welcome: (await peer.call('hello', { protocol: PROTOCOL_VERSION })) as Welcome };
}

/** Audits the attempt to connect, and gives the refusal. */
export async function refuseForeignCookie({ dispatcher }: Relay, address: string): Promise<PtylineError> {
  const error = new PtylineError('forbidden', FOREIGN_COOKIE);
  await dispatcher.refused('auth.connect', error, { principal: error, address });
  return error;
}
