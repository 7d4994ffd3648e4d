import { subscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { ERROR_STATUS, METHODS } from '@ptyline/protocol';
import pino from 'pino';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { signals, SOCKET_KINDS } from './signals.ts';

/** A series that first appears at 1 shows no increase, so each starts at 0. */
function counter(registry: Registry, name: string, help: string, label: string, values: string[]): Counter {
  const made = new Counter({ name, help, labelNames: [label], registers: [registry] });
  for (const value of values) made.inc({ [label]: value }, 0);
  return made;
}

export function measureCalls(registry: Registry): void {
  const seconds = new Histogram({
    name: 'ptyline_call_seconds',
    help: 'How long calls took, on every transport, with any time that they were asked to wait.',
    labelNames: ['method'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [registry],
  });
  const codes = Object.keys(ERROR_STATUS);
  const errors = counter(registry, 'ptyline_call_errors_total', 'Calls that failed or were refused.', 'code', codes);
  signals.on('call', (method, milliseconds, failure) => {
    seconds.observe({ method: Object.hasOwn(METHODS, method) ? method : 'unknown' }, milliseconds / 1000);
    // A host can answer with any code.
    if (failure) errors.inc({ code: codes.includes(failure) ? failure : 'internal' });
  });
}

/** Node counts each socket's bytes anyway, so they are read only at a scrape and at its close. */
export function measureSockets(registry: Registry): void {
  const [kinds, registers] = [Object.values(SOCKET_KINDS), [registry]];
  const open = new Map<Socket, { kind: string; read: number; written: number }>();
  const opened = counter(registry, 'ptyline_sockets_opened_total', 'WebSockets that were opened.', 'kind', kinds);
  const bytes = new Counter({
    name: 'ptyline_socket_bytes_total',
    help: 'Bytes on WebSockets.',
    labelNames: ['kind', 'direction'],
    registers,
    collect: () => open.forEach((_, socket) => count(socket)),
  });
  for (const kind of kinds) for (const direction of ['in', 'out']) bytes.inc({ kind, direction }, 0);

  function count(socket: Socket): void {
    const before = open.get(socket);
    if (!before) return;
    const { kind } = before;
    const [read, written] = [Math.max(before.read, socket.bytesRead), Math.max(before.written, socket.bytesWritten)];
    bytes.inc({ kind, direction: 'in' }, read - before.read);
    bytes.inc({ kind, direction: 'out' }, written - before.written);
    open.set(socket, { kind, read, written });
  }

  const summed = (name: string, help: string, share: (socket: Socket) => number): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ['kind'],
      registers,
      collect() {
        for (const kind of kinds) this.set({ kind }, 0);
        for (const [socket, { kind }] of open) this.inc({ kind }, share(socket));
      },
    });
  summed('ptyline_sockets', 'WebSockets that are open.', () => 1);
  summed('ptyline_socket_unsent_bytes', 'Bytes that wait in memory for slow peers.', (socket) => socket.writableLength);

  signals.on('socket', (path, socket) => {
    const kind = SOCKET_KINDS[path];
    opened.inc({ kind });
    open.set(socket, { kind, read: 0, written: 0 });
    socket.once('close', () => (count(socket), open.delete(socket)));
  });
}

/** Work that no call waits for, such as retention, fails only into the log. */
export function measureLog(registry: Registry): void {
  const counted = ['warn', 'error'];
  const lines = counter(registry, 'ptyline_log_lines_total', 'Warnings and errors in the log.', 'level', counted);
  subscribe('tracing:pino_asJson:start', (message) => {
    const [, , number] = (message as { arguments: [object, string, number] }).arguments;
    const level = pino.levels.labels[number] ?? '';
    if (counted.includes(level)) lines.inc({ level });
  });
}
