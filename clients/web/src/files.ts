import { post, readAnswer } from '@ptyline/client';
import { PtylineError } from '@ptyline/protocol';
import { RELAY_URL } from './address.ts';

/** Saves a file of the relay's. The browser streams it to disk, under the access cookie. */
export async function download(path: string, filename: string): Promise<void> {
  // The cookie may have expired while the socket kept itself alive. This renews it.
  const { token } = await post(RELAY_URL, 'auth.refresh', {});
  if (isSecureContext) return save(RELAY_URL + path, filename);
  // Over plain HTTP a browser does not say where a GET comes from, so the relay takes no cookie with one.
  const response = await request(path, token, {});
  if (!response.ok) await readAnswer(RELAY_URL, response);
  const address = URL.createObjectURL(await response.blob());
  save(address, filename);
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

export async function upload<Answer>(path: string, file: File): Promise<Answer> {
  const { token } = await post(RELAY_URL, 'auth.refresh', {});
  // With its own type, a file named .json would be read as the call's input.
  const body = file.slice(0, file.size, 'application/octet-stream');
  return readAnswer(RELAY_URL, await request(path, token, { method: 'POST', body }));
}

function request(path: string, token: string, init: RequestInit): Promise<Response> {
  return fetch(RELAY_URL + path, { ...init, headers: { authorization: `Bearer ${token}` } }).catch(() => {
    throw new PtylineError('unreachable', 'The transfer broke off. Check that the relay is reachable, and try again.');
  });
}

function save(href: string, download: string): void {
  Object.assign(document.createElement('a'), { href, download }).click();
}
