import type { Socket } from 'node:net';
import { LIMITS } from '@ptyline/protocol';
import { connectTo } from '@ptyline/system';
import WebSocket from 'ws';
import { Client, type ClientOptions } from './client.ts';

type Options = Pick<ClientOptions, 'credentials' | 'reconnect' | 'serve' | 'agent' | 'key'>;

const SOCKET = { maxPayload: LIMITS.serverMessage, perMessageDeflate: false };

/** `to` gives the way to connect to a relay that cannot simply be dialled. `dialFrom` sets it. */
export const detours: { to(url: URL): (() => Promise<Socket>) | null } = { to: () => null };

/** `path` is the relay's socket for clients, the one for hosts, or the one for their recordings. */
export function connectToRelay(url: string, options: Options, path: 'socket' | 'host' | 'upload' = 'socket'): Client {
  return new Client({ ...options, address: url, socketOnly: path !== 'socket', open: () => openSocket(url, path) });
}

export function openSocket(url: string, path: 'socket' | 'host' | 'upload' | 'transfer'): WebSocket {
  // ws masks byte by byte in JavaScript, unless the mask is zero.
  const options = path === 'transfer' ? { ...SOCKET, generateMask: () => undefined } : SOCKET;
  const address = `${url.replace(/^http/, 'ws')}/api/v1/${path}`;
  const detour = detours.to(new URL(url));
  if (!detour) return new WebSocket(address, options);
  // Node takes a connection by callback too, which the types of ws leave out.
  const createConnection = (_options: unknown, done: (error: unknown, socket?: Socket) => void): void =>
    void detour().then((socket) => done(null, socket), done);
  return new WebSocket(address, { ...options, createConnection: createConnection as never });
}

/** `prepare` runs before each attempt, and may start the host. */
export function connectToHost(socketPath: string, options: Options & { prepare?: () => Promise<void> } = {}): Client {
  return new Client({
    ...options,
    address: "this machine's host",
    socketOnly: true,
    async open() {
      await options.prepare?.();
      return new WebSocket('ws://host/', { ...SOCKET, createConnection: () => connectTo(socketPath) });
    },
  });
}
