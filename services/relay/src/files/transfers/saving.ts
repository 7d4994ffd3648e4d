import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import {
  listAll,
  METHODS,
  PtylineError,
  toJsonSchema,
  toPtylineError,
  type Output,
  type TransferEntry,
} from '@ptyline/protocol';
import type { Relay } from '../../relay.ts';
import { arrivalOf, type Http } from '../../transport/arrival.ts';
import { queryOf } from '../../transport/input.ts';
import { signalOf } from '../../transport/reply.ts';
import { archiveOf } from './archive.ts';
import { Contents } from './contents.ts';
import type { Transfer } from './transfer.ts';

const SAVE_INPUT = METHODS['transfer.download'].input.omit({ recursive: true });

/** Milliseconds after which a reader that takes nothing is dropped. */
const STALLED = 300_000;

/** Whatever the file holds, a browser only saves it. */
const INERT = {
  'content-type': 'application/octet-stream',
  'content-security-policy': "sandbox; default-src 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
};

interface Answer {
  status: number;
  headers: Record<string, string>;
  body(): AsyncIterable<Uint8Array> | Uint8Array[];
}

/** Answers a GET with a file, a range of it, or a directory as a ZIP archive. A failure half way resets the connection. */
export async function serveFile(relay: Relay, http: Http): Promise<Response> {
  const [{ incoming, outgoing }, signal] = [http.env, signalOf(http)];
  const input = { ...queryOf(http, toJsonSchema(SAVE_INPUT, 'input')), ...http.req.param() };
  const transfer = await openFor(relay, http, input);
  const stop = (): void => transfer.close(new PtylineError('disconnected', 'Its client has gone.'));
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const entries = await listAll(transfer.end);
  const [root, name] = [entries[0], posix.basename(transfer.path) || 'root'];
  const answer: Answer =
    root?.kind === 'file'
      ? await fileAnswer(http, transfer, root, name)
      : { status: 200, headers: attachment(`${name}.zip`), body: () => archiveOf(transfer.end, entries, name) };

  const headers = { ...INERT, ...answer.headers };
  if (incoming.method === 'HEAD') return new Response(null, { status: answer.status, headers });
  // Written past Hono, whose middleware would put the app's own content policy in place of this one.
  outgoing.strictContentLength = true;
  outgoing.writeHead(answer.status, headers);
  // A plain close would be the file's end to a proxy that speaks HTTP/1.0. TLS has no reset.
  const cut = (): void =>
    void ('encrypted' in incoming.socket ? outgoing.destroy() : incoming.socket.resetAndDestroy());
  const stalled = setTimeout(stop, STALLED).unref();
  transfer.closed.addEventListener('abort', cut);
  async function* body(): AsyncGenerator<Uint8Array> {
    try {
      for await (const bytes of answer.body()) yield (stalled.refresh(), bytes);
      transfer.closed.removeEventListener('abort', cut);
      signal.removeEventListener('abort', stop);
      await transfer.end.end({ how: 'done' }).catch(() => undefined);
    } catch (error) {
      transfer.close(toPtylineError(error));
      throw error;
    }
  }
  void pipeline(body, outgoing)
    .catch(() => undefined)
    .finally(() => clearTimeout(stalled));
  return RESPONSE_ALREADY_SENT;
}

async function openFor(relay: Relay, http: Http, input: object): Promise<Transfer> {
  // `download` tells the handler that no client will take the transfer through its steps.
  const arrival = { ...(await arrivalOf(relay, http)), download: () => undefined };
  const request = { method: 'transfer.download', input: { ...input, recursive: true }, age: 0 };
  const opened = (await relay.dispatcher.call(request, arrival)) as Output<'transfer.download'>;
  const transfer = relay.transfers.get(opened.transfer);
  if (!transfer) throw new PtylineError('disconnected', 'The link to the host was cut.');
  return transfer;
}

async function fileAnswer(
  http: Http,
  transfer: Transfer,
  { size, modified = 0 }: Extract<TransferEntry, { kind: 'file' }>,
  name: string,
): Promise<Answer> {
  const etag = `"${size}-${modified}"`;
  const headers = { ...attachment(name), etag, 'accept-ranges': 'bytes' };
  const range = (http.req.header('if-range') ?? etag) === etag ? rangeOf(http.req.header('range'), size) : undefined;
  if (range?.length === 0)
    return { status: 416, headers: { 'content-range': `bytes */${size}`, 'content-length': '0' }, body: () => [] };
  const contents = new Contents(transfer.end);
  if (http.env.incoming.method !== 'HEAD') {
    await transfer.end.want({ wants: [{ path: '', range }] });
    const failure = await contents.failureOfNext();
    if (failure) throw failure;
  }
  const body = (): AsyncIterable<Uint8Array> => contents.next();
  const length = contents.sizeOfNext ?? size;
  if (!range)
    return { status: 200, headers: { ...headers, ...(length > 0 && { 'content-length': String(length) }) }, body };
  const stretch = `bytes ${range.offset}-${range.offset + range.length - 1}/${size}`;
  return {
    status: 206,
    headers: { ...headers, 'content-range': stretch, 'content-length': String(range.length) },
    body,
  };
}

/** One range. Anything else is ignored, as HTTP allows, and so is a range of a file that gives no size. */
function rangeOf(header: string | undefined, size: number): { offset: number; length: number } | undefined {
  const [, first, last] = /^bytes=(\d{0,15})-(\d{0,15})$/.exec(header?.trim() ?? '') ?? [];
  if (size === 0 || (!first && !last) || (first && last && Number(first) > Number(last))) return undefined;
  const offset = first ? Number(first) : Math.max(0, size - Number(last));
  const end = first && last ? Math.min(size, Number(last) + 1) : size;
  return { offset, length: Math.max(0, end - offset) };
}

function attachment(name: string): { 'content-disposition': string } {
  const visible = name.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Co}]/gu, '_');
  const encoded = encodeURIComponent(visible).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return {
    'content-disposition': `attachment; filename="${visible.replace(/[^\w. -]/g, '_')}"; filename*=UTF-8''${encoded}`,
  };
}
