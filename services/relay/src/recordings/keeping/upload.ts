import {
  dispatchLink,
  Peer,
  PtylineError,
  UPLOAD,
  UPLOAD_CALLS,
  type LinkHandlers,
  type Socket,
} from '@ptyline/protocol';
import type { Named } from '../../audit/log.ts';
import { lookUpHost } from '../../hosts/directory.ts';
import { greetHost } from '../../hosts/greeting.ts';
import { hostRemoved } from '../../hosts/removal.ts';
import { Queues } from '../../queues.ts';
import type { Relay } from '../../relay.ts';
import { explain } from '../../store/failure.ts';
import { greetWithin } from '../../transport/greeting.ts';
import { checkedChunks } from './checking.ts';
import { append, openUpload } from './receiving.ts';

/** Frames for one `append`, so that tiny ones are bounded too. */
const MOST_PARTS = 4096;

/** Takes a host's second socket, which carries its recordings, through `hello`, and then calls `known`. */
export function acceptUploads(relay: Relay, socket: Socket, address: string, known: () => void): Peer {
  let host: Named | undefined;
  /** The parts of the next `append`, and the bytes of all that is not yet stored. */
  const parts: Uint8Array[] = [];
  let held = 0;
  const uploads = new Queues();

  const peer: Peer = new Peer(socket, {
    async request(request) {
      peer.checkLoad();
      if (!host) return greetHost(relay, request, address, (row) => void ((host = row), greeted(), known()));
      const bytes = Buffer.concat(request.method === 'append' ? parts.splice(0) : []);
      try {
        return await dispatchLink(UPLOAD_CALLS, handlers(host, bytes), request);
      } finally {
        held -= bytes.length;
      }
    },
    frame(_channel, frame) {
      if (frame.type !== 'output') return;
      parts.push(frame.data);
      if ((held += frame.data.length) > UPLOAD.bytes || parts.length > MOST_PARTS)
        throw new PtylineError('too_large', `An upload takes at most ${UPLOAD.bytes} bytes, in ${MOST_PARTS} frames.`);
    },
    closed: () => undefined,
  });
  const greeted = greetWithin(peer);

  /** One at a time, so that a host's uploads take no more than one place in the database's queue. */
  function inTurn<T>(from: Named, session: string, call: () => Promise<T>): Promise<T> {
    return uploads.run(async () => {
      try {
        // The host's reports go first. Each takes many queries, and each of those would wait for a whole upload.
        await relay.links.get(from.id)?.inOrder(() => Promise.resolve());
        if (!(await lookUpHost(relay.db, from.id))) throw hostRemoved();
        return await call();
      } catch (thrown) {
        const error = explain(thrown);
        if (error.code === 'token_revoked') peer.close(error);
        // The host may not know yet that no more is wanted.
        else if (['forbidden', 'quota_full', 'session_ended'].includes(error.code))
          void relay.terms.tell(relay.links.get(from.id), [session]);
        else if (error.code !== 'conflict')
          relay.logger.warn({ host: from.name, session, reason: error.message }, 'an upload was not stored');
        throw error;
      }
    });
  }

  const handlers = (from: Named, bytes: Buffer): LinkHandlers<typeof UPLOAD_CALLS> => ({
    open: ({ session }) => inTurn(from, session, () => openUpload(relay, from, session)),
    append: (input) =>
      inTurn(
        from,
        input.session,
        async () => (await append(relay, from, input, checkedChunks(input.chunks, bytes)), {}),
      ),
  });
  return peer;
}
