/** What the relay tells its metrics. Nothing listens unless they are on, and nothing here happens for each frame. */
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import type { ErrorCode } from '@ptyline/protocol';

export const SOCKET_KINDS = {
  '/api/v1/socket': 'client',
  '/api/v1/host': 'host',
  '/api/v1/upload': 'upload',
  '/api/v1/transfer': 'transfer',
} as const;

export const signals = new EventEmitter<{
  call: [method: string, milliseconds: number, failure: ErrorCode | undefined];
  socket: [path: keyof typeof SOCKET_KINDS, socket: Socket];
}>();
