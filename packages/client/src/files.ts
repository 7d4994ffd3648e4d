import type { Input, Output } from '@ptyline/protocol';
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
  const query = new URLSearchParams(Object.entries(input).filter((field): field is [string, string] => !!field[1]));
  const init = {
    method: 'POST',
    body,
    duplex: 'half',
    headers: { 'content-type': 'application/x-asciicast', ...(key && { 'idempotency-key': asHeader(key) }) },
  };
  return readAnswer(account.url, await request(account, `/api/v1/recordings/file?${query.toString()}`, init));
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
