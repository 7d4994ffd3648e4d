/**
 * A transfer stays on the node that opened it, which its id names. Its host's socket and each of its client's steps may
 * come to any node, and are passed on from there.
 */
import {
  ArrivedBytes,
  LIMITS,
  newId,
  Peer,
  PtylineError,
  sendBytes,
  type PeerHandlers,
  type WithBytes,
} from '@ptyline/protocol';
import type { Named } from '../audit/log.ts';
import type { Admission } from '../files/transfers/steps.ts';
import type { Transfer } from '../files/transfers/transfer.ts';
import type { Relay } from '../relay.ts';

const [HOST_END, STEP] = ['transfer.host', 'transfer.step'];

export function noSuchTransfer(): PtylineError {
  return new PtylineError('disconnected', 'The relay no longer has that transfer.');
}

export function newTransferId({ cluster }: Relay): string {
  return cluster.shared ? `${newId('f')}-${cluster.id}` : newId('f');
}

/** The other node that has a transfer, if one does. */
export function homeOf({ cluster }: Relay, transfer: string): string | undefined {
  return cluster.others.find((node) => transfer.endsWith(`-${node}`));
}

/** Joins a host's socket to a transfer on another node. Gives the peer that takes what the host sends. */
export async function passHostEnd(
  { pipes }: Relay,
  home: string,
  named: { transfer: string; host: Named },
  hostEnd: Peer,
): Promise<Peer> {
  const onward = new Peer(pipes.open(home, HOST_END), {
    request: ({ method, input, signal }) => hostEnd.call(method, input, { timeout: LIMITS.longestWait, signal }),
    frame: (channel, frame) => hostEnd.sendFrame(channel, frame),
    closed: (error) => hostEnd.close(error),
  });
  await onward.call('adopt', named);
  if (!hostEnd.open) onward.close();
  return onward;
}

/** As `admitStep` does on the transfer's own node. */
export async function admitElsewhere(
  { pipes }: Relay,
  home: string,
  named: { transfer: string; authorization: string },
): Promise<Admission> {
  const arrived = new ArrivedBytes();
  const peer = new Peer(pipes.open(home, STEP), { frame: gather(arrived), closed: () => undefined });
  await peer.call('admit', named).catch((error: unknown) => {
    peer.close();
    throw error;
  });
  return {
    async take(body) {
      sendBytes(peer, 0, body);
      const head = (await peer.call('take', {}, { timeout: LIMITS.longestWait })) as object;
      return { ...head, bytes: arrived.take(0) };
    },
    release: () => peer.close(),
  };
}

/** Takes what other nodes pass on to this one's transfers. */
export function acceptPassed(
  { pipes, transfers }: Relay,
  admit: (transfer: string, authorization: string) => Admission,
): void {
  pipes.accept(HOST_END, (socket) => {
    const arrived = new ArrivedBytes();
    let adopter: Transfer | undefined;
    const peer: Peer = new Peer(socket, {
      request({ input }) {
        const { transfer, host } = input as { transfer: string; host: Named };
        if (!transfers.get(transfer)?.adopt(host, peer, arrived)) throw noSuchTransfer();
        adopter = transfers.get(transfer);
        return {};
      },
      frame: gather(arrived),
      closed: () => adopter?.hostLeft(),
    });
  });

  pipes.accept(STEP, (socket) => {
    const arrived = new ArrivedBytes();
    let admission: Admission | undefined;
    const peer: Peer = new Peer(socket, {
      async request({ input }) {
        const { transfer, authorization } = input as { transfer: string; authorization: string };
        if (!admission) return ((admission = admit(transfer, authorization)), {});
        const { bytes, ...head }: WithBytes<object> = await admission.take(arrived.take(0));
        sendBytes(peer, 0, bytes);
        return head;
      },
      frame: gather(arrived),
      closed: () => admission?.release(),
    });
  });
}

function gather(arrived: ArrivedBytes): NonNullable<PeerHandlers['frame']> {
  return (channel, frame) => frame.type === 'output' && arrived.add(channel, frame.data);
}
