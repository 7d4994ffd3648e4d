import http from 'node:http';
import https from 'node:https';
import { setFlagsFromString } from 'node:v8';
import type { Client, Exchange, RelayLink } from '@ptyline/client';
import { detours } from '@ptyline/client/node';
import { lengthOf } from '@ptyline/protocol';
import { releaseBuffers } from '@ptyline/system';
import { relayOf } from '../connect.ts';
import type { Invocation } from '../invocation.ts';

/** Steps go by Node's own HTTP client, since `fetch` copies each byte several times over. */
export function linkOf(invocation: Invocation, client: Client): RelayLink {
  // Buffers count against the heap, and one as small as the CLI's would be marked for every few megabytes of them.
  setFlagsFromString('--heap-growing-percent=600');
  const { url } = relayOf(invocation);
  const { Agent, request } = url.startsWith('https:') ? https : http;
  const [agent, detour] = [new Agent({ keepAlive: true, noDelay: true }), detours.to(new URL(url))];
  // An agent takes a connection by callback too, which Node's types leave out.
  const createConnection = (_options: unknown, done: (error: unknown, socket?: unknown) => void): void =>
    void detour?.().then((socket) => done(null, socket), done);
  if (detour) Object.assign(agent, { createConnection });

  const exchange: Exchange = (address, { headers, body, signal }, heard) =>
    new Promise((resolve, reject) => {
      const options = { method: 'POST', agent, signal, headers: { ...headers, 'content-length': lengthOf(body) } };
      const sending = request(address, options, (response) => {
        response.on('data', (chunk: Buffer) => (heard(chunk), releaseBuffers(chunk.length)));
        response.on('error', reject).on('end', () => resolve(response.statusCode ?? 0));
      });
      sending.on('error', reject);
      for (const chunk of body) sending.write(chunk);
      sending.end();
      releaseBuffers(lengthOf(body));
    });
  return { url, client, exchange };
}
