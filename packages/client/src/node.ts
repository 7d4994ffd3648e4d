import { LIMITS } from '@ptyline/protocol';
import { connectTo } from '@ptyline/system';
import WebSocket from 'ws';
import { Client, type ClientOptions } from './client.ts';

type Options = Pick<ClientOptions, 'credentials' | 'reconnect' | 'serve' | 'agent' | 'key'>;

const SOCKET = { maxPayload: LIMITS.serverMessage, perMessageDeflate: false };

/** `path` is the relay's socket for clients, the one for hosts, or the one for their recordings. */
export function connectToRelay(url: string, options: Options, path: 'socket' | 'host' | 'upload' = 'socket'): Client {
  const address = `${url.replace(/^http/, 'ws')}/api/v1/${path}`;
  return new Client({
    ...options,
    address: url,
    socketOnly: path !== 'socket',
    open: () => new WebSocket(address, SOCKET),
  });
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
