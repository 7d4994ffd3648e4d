import { LIMITS, PtylineError } from '@ptyline/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Emitter } from './emitter.ts';
import { View } from './view.ts';

test('a view that comes back while the relay cannot reach its database tries again', async () => {
  const session = { id: 's', alive: true, epoch: 1, logCursor: 0, controller: null };
  const answers = [session, new PtylineError('unreachable', 'The relay cannot reach its database.'), session];
  const client = Object.assign(new Emitter(), {
    ...{ peer: {}, openChannel: () => answers.length, closeChannel: () => undefined },
    call: async () => (answers[0] instanceof Error ? Promise.reject(answers.shift()) : answers.shift()),
  });
  const view = new View(client, { session: 's', display: {}, client: 'test', cols: 80, rows: 24 });
  const states = [];
  view.on('state', ({ status }) => states.push(status));
  await expect.poll(() => states).toEqual(['live']);
  client.emit('state', { status: 'online' });
  await expect.poll(() => states).toEqual(['live', 'interrupted', 'live']);
});

test('keys wait for a move to another node, and are refused if it takes too long', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const session = { id: 's', alive: true, epoch: 1, logCursor: 0, controller: { view: 'v' } };
  const seen = [];
  const peer = { toRemoteTime: (at) => at, sendFrame: (_channel, { seq, data }) => seen.push(`${seq}: ${data}`) };
  const client = Object.assign(new Emitter(), {
    ...{ peer, openChannel: () => 1, closeChannel: () => undefined },
    call: async () => session,
  });
  const view = new View(client, { id: 'v', session: 's', display: {}, client: 'test', cols: 80, rows: 24 });
  await vi.runAllTimersAsync();
  view.on('refused', (reason) => seen.push(reason));
  view.on('state', ({ status }) => seen.push(status));
  async function move(key, milliseconds) {
    client.emit('state', { status: 'connecting' });
    view.type(Uint8Array.of(key));
    await vi.advanceTimersByTimeAsync(milliseconds);
    client.emit('state', { status: 'online' });
    await vi.runAllTimersAsync();
    return seen.splice(0);
  }
  expect(await move(97, LIMITS.inputAge - 1)).toEqual(['live', '1: 97']);
  // The first key has no receipt, and so is sent again.
  expect(await move(98, LIMITS.inputAge)).toEqual(['offline', 'interrupted', 'live', '1: 97']);
});
