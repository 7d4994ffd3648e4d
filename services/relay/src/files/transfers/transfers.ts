import { createHash } from 'node:crypto';
import { ArrivedBytes, Peer, PtylineError, TRANSFER, type Socket, type TransferOrder } from '@ptyline/protocol';
import { homeOf, noSuchTransfer, passHostEnd } from '../../cluster/transfers.ts';
import type { Context } from '../../context.ts';
import { greetHost } from '../../hosts/greeting.ts';
import type { Relay } from '../../relay.ts';
import { greetWithin } from '../../transport/greeting.ts';
import { wireOf, type Place } from '../places.ts';
import { Transfer } from './transfer.ts';

/** Milliseconds for a host to log in to a server, start SFTP there and dial back. */
const OPENING = 38_000;

/** The ends of transfers that are open on this relay's hosts. */
export class Transfers {
  readonly #relay: Relay;
  readonly #open = new Map<string, Transfer>();

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  get(id: string): Transfer | undefined {
    return this.#open.get(id);
  }

  /** The caller has been allowed this. */
  async open(context: Context, place: Place, given: TransferOrder['end']): Promise<Transfer> {
    const link = this.#relay.links.to(place.host);
    // One caller never takes up what another has left.
    const own = (source: string): string => createHash('sha256').update(`${context.actor.id} ${source}`).digest('hex');
    const end = 'receive' in given ? { receive: { ...given.receive, source: own(given.receive.source) } } : given;
    const transfer = new Transfer(this.#relay, context, place, end, () => this.#open.delete(transfer.id));
    for (const earlier of this.#open.values())
      if (transfer.repeats(earlier))
        earlier.close(new PtylineError('conflict', 'The same copy was started again, and goes on there.'));
    this.#checkRoom(transfer);
    this.#open.set(transfer.id, transfer);
    try {
      const order = { ...wireOf(this.#relay, place), id: transfer.id, end };
      transfer.begin((await link.demand('transfer.open', order, { timeout: OPENING })).path);
      return transfer;
    } catch (error) {
      transfer.close(new PtylineError('disconnected', 'The transfer did not begin.'));
      throw error;
    }
  }

  #checkRoom({ actorId, place }: Transfer): void {
    const all = [...this.#open.values()];
    const counts = {
      caller: ['You have', all.filter((each) => each.actorId === actorId).length],
      host: [`The host ${place.host.name} has`, all.filter((each) => each.place.host.id === place.host.id).length],
      relay: ['The relay has', all.length],
    } as const;
    for (const [bound, most] of Object.entries(TRANSFER.atOnce)) {
      const [who, count] = counts[bound as keyof typeof counts];
      if (count >= most)
        throw new PtylineError(
          'busy',
          `${who} ${most} transfers under way, which is the limit. Try again when one has ended.`,
        );
    }
  }
}

/** Takes the socket that a host dials for one transfer through `hello`, and then calls `known`. */
export function acceptTransfer(relay: Relay, socket: Socket, address: string, known: () => void): Peer {
  let transfer: Transfer | undefined;
  /** Where the transfer is on another node. */
  let onward: Promise<Peer> | undefined;
  let passed: Peer | undefined;
  const arrived = new ArrivedBytes();
  const peer: Peer = new Peer(socket, {
    request: (request) => {
      peer.checkLoad();
      return greetHost(relay, request, address, async ({ id, name }) => {
        const named = { transfer: String((request.input as { transfer?: unknown }).transfer), host: { id, name } };
        const [home, here] = [homeOf(relay, named.transfer), relay.transfers.get(named.transfer)];
        if (transfer || onward || !(home || here?.adopt(named.host, peer, arrived))) throw noSuchTransfer();
        transfer = here;
        if (home) passed = await (onward = passHostEnd(relay, home, named, peer));
        greeted();
        known();
      });
    },
    frame: (channel, frame) =>
      transfer ? frame.type === 'output' && arrived.add(channel, frame.data) : passed?.sendFrame(channel, frame),
    closed: (error) => (transfer ? transfer.hostLeft() : passed?.close(error)),
  });
  const greeted = greetWithin(peer);
  return peer;
}
