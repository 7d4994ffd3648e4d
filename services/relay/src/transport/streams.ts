import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpBindings } from '@hono/node-server';
import {
  EVENTS,
  hasCode,
  METHODS,
  PtylineError,
  toJsonSchema,
  toPtylineError,
  validate,
  type Output,
  type Peer,
  type Session,
} from '@ptyline/protocol';
import { Hono } from 'hono';
import type { z } from 'zod';
import { rightsOn } from '../access/rights.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import type { Http } from './arrival.ts';
import { connectInside } from './inner-client.ts';
import { queryOf } from './input.ts';
import { Reply, serverSentEvent } from './reply.ts';

export const OUTPUT_STREAM_INPUT = METHODS['session.output'].input.pick({
  session: true,
  since: true,
  tailLines: true,
});

/** Milliseconds that one read waits for output, and between reads while the host is away. */
const READ_WAIT = 20_000;
const HOST_POLL = 250;
/** The id of an output stream's last event. */
const END = 'end';

/** Under `/api/v1`: what stands in for a socket. */
export function streamRoutes(relay: Relay): Hono<{ Bindings: HttpBindings }> {
  return new Hono<{ Bindings: HttpBindings }>()
    .get('/hello', async (http) => {
      const { welcome, connection } = await connectInside(relay, http, { closed: () => undefined });
      const expiresAt = new Date(connection.principal.expiresAt).toISOString();
      return http.json({ ...welcome, clock: Date.now(), expiresAt }, 200, { 'cache-control': 'no-store' });
    })
    .get('/events', (http) => streamEvents(relay, http))
    .get('/sessions/:session/stream', (http) => streamOutput(relay, http));
}

async function streamEvents(relay: Relay, http: Http): Promise<Response> {
  let reply: Reply | null = null;
  const { peer, welcome } = await connectInside(relay, http, {
    event: (name, data) => Object.hasOwn(EVENTS, name) && void reply?.write(serverSentEvent(name, data)),
    closed: (error) => reply?.end(serverSentEvent('error', { error })),
  });
  await peer.call('events.watch', {});
  if (!peer.open) throw new PtylineError('disconnected', 'The connection closed.');
  reply = new Reply(http, 'text/event-stream', relay.settings.heartbeat);
  void reply.write(serverSentEvent('ready', welcome));
  return reply.response;
}

async function streamOutput(relay: Relay, http: Http): Promise<Response> {
  const resumed = http.req.header('last-event-id') || undefined;
  // This status alone stops an EventSource from coming back.
  if (resumed === END) return http.body(null, 204);
  if (resumed !== undefined && !/^\d+$/.test(resumed))
    throw new PtylineError('invalid_input', 'Last-Event-ID must be the id of an event of this stream.');
  const input = validate(OUTPUT_STREAM_INPUT, {
    ...(resumed ? { since: Number(resumed) } : queryOf(http, toJsonSchema(OUTPUT_STREAM_INPUT, 'input'))),
    ...http.req.param(),
  });

  let reply: Reply | null = null;
  let placed: Placed | undefined = undefined;
  const fail = (error: unknown): void => reply?.end(serverSentEvent('error', { error: toPtylineError(error) }));
  const mustStillSee = async (): Promise<void> => {
    if (!placed || rightsOn(connection.principal, placed)) return;
    // If it is the token that is gone, this fails with that reason.
    await peer.call('auth.whoami', {});
    throw new PtylineError('forbidden', `Your access to ${placed.report.name} was revoked.`);
  };
  const { peer, connection } = await connectInside(relay, http, {
    event: () => void mustStillSee().catch(fail),
    closed: fail,
  });
  await peer.call('events.watch', {});
  const { id } = (await peer.call('session.status', { session: input.session })) as Session;
  placed = relay.registry.get(id);
  const first = (await peer.call('session.output', { ...input, session: id })) as Output<'session.output'>;

  const opened = (reply = new Reply(http, 'text/event-stream', relay.settings.heartbeat));
  void opened.write(serverSentEvent('ready', { session: id }));
  sendPages(peer, opened, id, input, first)
    .then(async () => {
      // A session that was stopped can no longer be asked, and its last report is all that there is.
      const status = await peer.call('session.status', { session: id }).catch(() => placed?.report);
      const { exitCode = null, signal = null } = (status ?? {}) as Partial<Session>;
      await mustStillSee();
      opened.end(serverSentEvent('end', { exitCode, signal }, END));
    })
    .catch(fail);
  return opened.response;
}

/** Reads a page only once the client has taken the last, so nothing queues up. It ends when the program has. */
async function sendPages(
  peer: Peer,
  reply: Reply,
  session: string,
  { since, tailLines }: z.output<typeof OUTPUT_STREAM_INPUT>,
  first: Output<'session.output'>,
): Promise<void> {
  let read = tailLines === undefined ? since : first.offset;
  let held: Buffer = Buffer.alloc(0);
  const send = async (length: number): Promise<void> => {
    const [data, offset] = [held.subarray(0, length), read - held.length];
    held = held.subarray(length);
    const event = { offset, next: offset + length, text: data.toString(), base64: data.toString('base64') };
    if (length > 0) await reply.write(serverSentEvent('output', event, event.next));
  };
  for (let page: Output<'session.output'> | null = first; page; page = await nextPage(peer, session, read)) {
    if (page.offset > read) {
      await send(held.length);
      await reply.write(serverSentEvent('gap', { offset: read, next: page.offset }, page.offset));
    }
    [held, read] = [Buffer.concat([held, Buffer.from(page.data, 'base64')]), page.next];
    await send(wholeCharacters(held));
    if (!page.alive && page.next >= page.end) break;
  }
  await send(held.length);
}

/** Null once the session has been stopped. */
async function nextPage(peer: Peer, session: string, since: number): Promise<Output<'session.output'> | null> {
  for (;;) {
    try {
      return (await peer.call('session.output', { session, since, waitMs: READ_WAIT })) as Output<'session.output'>;
    } catch (error) {
      if (hasCode(error, 'not_found')) return null;
      if (!peer.open || !hasCode(error, 'host_offline', 'disconnected', 'timeout')) throw error;
      await sleep(HOST_POLL);
    }
  }
}

/** How many of the bytes come before a UTF-8 character that is still unfinished. */
function wholeCharacters(bytes: Buffer): number {
  const unfinished = /[\xc2-\xf4]$|[\xe0-\xf4][\x80-\xbf]$|[\xf0-\xf4][\x80-\xbf]{2}$/;
  return bytes.length - (unfinished.exec(bytes.subarray(-3).toString('latin1'))?.[0].length ?? 0);
}
