import { PtylineError } from '@ptyline/protocol';
import { expect, test } from 'vitest';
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
