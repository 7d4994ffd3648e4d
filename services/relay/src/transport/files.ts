import type { HttpBindings } from '@hono/node-server';
import { METHODS, PtylineError, toJsonSchema, toPtylineError } from '@ptyline/protocol';
import { Hono } from 'hono';
import type { Download } from '../context.ts';
import type { Relay } from '../relay.ts';
import { arrivalOf, type Http } from './arrival.ts';
import { queryOf } from './input.ts';
import { signalOf } from './reply.ts';
import { answer } from './rest.ts';

export const UPLOAD_INPUT = METHODS['recording.import'].input.omit({ cast: true });
export const DOWNLOADS = {
  '/recordings/:recording/file': 'recording.export',
  '/audit/file': 'audit.export',
  '/backup/file': 'backup.create',
} as const;

/** Under `/api/v1`: methods whose input or output is a file, which is streamed. */
export function fileRoutes(relay: Relay): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>().post('/recordings/file', (http) =>
    answer(relay, http, 'recording.import', queryOf(http, toJsonSchema(UPLOAD_INPUT, 'input')), uploadOf(http)),
  );
  for (const [path, method] of Object.entries(DOWNLOADS))
    app.get(path, async (http) => {
      const input = { ...queryOf(http, toJsonSchema(METHODS[method].input, 'input')), ...http.req.param() };
      const files: Download[] = [];
      const arrival = { ...(await arrivalOf(relay, http)), download: (file: Download) => void files.push(file) };
      await relay.dispatcher.call({ method, input, age: 0, signal: signalOf(http) }, arrival);
      if (!files[0]) throw new Error(`${method} gave no file.`);
      return send(relay, http, files[0]);
    });
  return app;
}

/** What is not read is dropped: closing on a client that is still sending can lose it the answer. */
async function* uploadOf({ env: { incoming } }: Http): AsyncGenerator<Uint8Array> {
  try {
    yield* incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Uint8Array>;
  } catch {
    throw new PtylineError('disconnected', 'The upload was cut off, so nothing was imported.');
  } finally {
    incoming.resume();
  }
}

/** Each part is made only once the client has taken the last. */
function send({ logger }: Relay, http: Http, { filename, type, body }: Download): Response {
  const parts = body[Symbol.asyncIterator]();
  const stream = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        try {
          const part = await parts.next();
          if (part.done) controller.close();
          else controller.enqueue(typeof part.value === 'string' ? Buffer.from(part.value) : part.value);
        } catch (error) {
          const { socket } = http.env.incoming;
          if (socket.destroyed) return;
          logger.warn({ filename, reason: toPtylineError(error).message }, 'a download was cut off');
          // A plain close would be the file's end to a proxy that speaks HTTP/1.0.
          socket.resetAndDestroy();
        }
      },
      cancel: () => void parts.return?.(),
    },
    { highWaterMark: 0 },
  );
  return http.body(stream, 200, {
    'content-type': type,
    'content-disposition': `attachment; filename="${filename.replace(/[^\w.-]/g, '_')}"; filename*=UTF-8''${encodeURIComponent(filename)}`,
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
}
