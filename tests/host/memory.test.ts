import { expect, onTestFinished, test } from 'vitest';
import { Machine } from '../support/machine.ts';
import { sh, statusWhen } from '../support/view.ts';

const TELL = `process.on('SIGUSR2', () => (gc(), gc(), console.error('buffers', process.memoryUsage().arrayBuffers)))`;

test('a host lets go of stopped sessions, and still answers the repeats of their calls', async () => {
  const machine = new Machine();
  onTestFinished(() => machine.close());
  const nodeFlags = ['--expose-gc', '--import', `data:text/javascript,${TELL}`];
  const host = await machine.service(['host'], { nodeFlags });
  const client = await machine.localClient();
  const start = (name) => client.call('session.start', { name, command: sh('seq 2000; echo end; cat') }, { key: name });
  const stop = (name) => client.call('session.stop', { session: name }, { key: name });

  async function megabytesAfter(...names) {
    for (const name of names) {
      await start(name);
      await statusWhen(client, name, ({ outputBytes }) => outputBytes > 10_000);
      await client.call('session.view', { session: name });
      expect([await stop(name), await start(name)]).toEqual(Array(2).fill(await stop(name)));
    }
    host.stderr = '';
    host.child.kill('SIGUSR2');
    await expect.poll(() => host.stderr).toMatch(/buffers \d+\n/);
    return /buffers (\d+)/.exec(host.stderr)[1] / 2 ** 20;
  }

  // The scrollback of each takes 2 MB.
  const before = await megabytesAfter('a');
  expect((await megabytesAfter('b', 'c', 'd', 'e')) - before).toBeLessThan(4);
});
