import { PtylineError, queryString, type Input, type Output } from '@ptyline/protocol';
import type { Credentials } from './client.ts';
import { asHeader, bearer } from './http-socket.ts';
import { causeOf, readAnswer, unreachable } from './http.ts';

/** A relay, and how to prove who is calling. */
export interface Account {
  url: string;
  credentials: Credentials;
}

/** Streams an asciicast of any size to `recording.import`. */
export async function uploadCast(
  account: Account,
  input: Omit<Input<'recording.import'>, 'cast'>,
  body: AsyncIterable<Uint8Array> | Blob,
  key?: string,
): Promise<Output<'recording.import'>> {
  const init = {
    method: 'POST',
    body,
    duplex: 'half',
    headers: { 'content-type': 'application/x-asciicast', ...(key && { 'idempotency-key': asHeader(key) }) },
  };
  return readAnswer(account.url, await request(account, `/api/v1/recordings/file?${queryString(input)}`, init));
}

/** Streams the file at a path that an export gave. It throws `disconnected` unless all of it comes. */
export async function* download(account: Account, path: string): AsyncGenerator<Uint8Array> {
  const cut = (why: string): PtylineError =>
    new PtylineError('disconnected', `The download was cut off (${why}), so it is not whole. Try again.`);
  const response = await request(account, path);
  if (!response.ok || !response.body || !response.headers.has('content-disposition')) {
    await readAnswer(account.url, response);
    throw unreachable(account.url, 'it answered with no file');
  }
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  try {
    for (let part = await reader.read(); !part.done; part = await reader.read()) yield part.value;
  } catch (error) {
    throw cut(causeOf(error));
  } finally {
    void reader.cancel().catch(() => undefined);
  }
}

async function request(
  { url, credentials }: Account,
  path: string,
  { headers, ...init }: { headers?: Record<string, string> } = {},
): Promise<Response> {
  const token = await credentials.token(false);
  // To be able to follow a redirect, fetch would keep a copy of the whole body.
  return fetch(url + path, {
    ...init,
    redirect: 'error',
    headers: { ...headers, ...bearer(token) },
  }).catch((error: unknown) => {
    throw unreachable(url, causeOf(error));
  });
}
