import type { HttpBindings } from '@hono/node-server';
import { METHODS, PtylineError, toJsonSchema } from '@ptyline/protocol';
import { Hono } from 'hono';
import type { Relay } from '../relay.ts';
import type { Http } from './arrival.ts';
import { queryOf } from './input.ts';
import { answer } from './rest.ts';

export const UPLOAD_INPUT = METHODS['recording.import'].input.omit({ cast: true });

/** Under `/api/v1`: methods whose input or output is a file, which is streamed. */
export function fileRoutes(relay: Relay): Hono<{ Bindings: HttpBindings }> {
  return new Hono<{ Bindings: HttpBindings }>().post('/recordings/file', (http) =>
    answer(relay, http, 'recording.import', queryOf(http, toJsonSchema(UPLOAD_INPUT, 'input')), uploadOf(http)),
  );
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
