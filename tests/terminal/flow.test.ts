import { setImmediate } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Proxy } from '../support/proxy.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { outputOf, sh, statusWhen, TestView } from '../support/view.ts';

let stack, watcher, operator;
beforeAll(async () => {
  stack = await Stack.start();
  watcher = await stack.user('watcher', 'observer');
  operator = await stack.user('operator', 'operator');
});
afterAll(() => stack?.close());

const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\r\n`).join('');

test('under a flood on a 1 Mbit/s link, less than a second of output follows Ctrl-C', async () => {
  const proxy = await Proxy.to(stack.url, stack);
  proxy.rate = 125_000;
  await stack.session('flood');
  const terminal = stack.terminal(['attach', 'flood'], { env: { ...operator.env, PTYLINE_URL: proxy.url } });
  await terminal.shows('$');
  terminal.type('yes\r');
  await waitFor('the flood to fill every queue', () => proxy.delivered > 10 * proxy.rate);
  const before = proxy.delivered;
  terminal.type('\x03');
  await terminal.shows(/^\$$/m);
  expect(proxy.delivered - before).toBeLessThan(proxy.rate);
});

test('an observer that stops reading holds nobody up, and catches up by keyframe', async () => {
  await stack.session('stuck', sh('stty -echo; echo ready; read x; seq 5000000; echo done; cat'));
  await stack.shows('stuck', 'ready');
  const [controller, observer] = [
    await TestView.open(stack.owner, 'stuck', { take: 'own' }),
    await TestView.open(watcher.client, 'stuck'),
  ];
  const resume = observer.pause();
  controller.type('\r');
  await controller.shows('done', 100_000);
  expect(controller.output === `${numbers(5_000_000)}done\r\n`).toBe(true);
  resume();
  await observer.shows('done');
  expect(observer.text).toBe(controller.text);
  expect(observer.keyframes.at(-1).full).toBe(false);
  expect(observer.output.length).toBeLessThan(controller.output.length / 4);
});

test('a controller that stops reading stops pacing, and then gets back in step', async () => {
  await stack.session('frozen', sh('read x; seq 200000; echo done; cat'));
  const controller = await TestView.open(stack.owner, 'frozen', { take: 'own' });
  const resume = controller.pause();
  controller.type('\r');
  const lines = await stack.shows('frozen', 'done');
  resume();
  await controller.shows('done');
  expect(controller.screen.lines).toEqual(lines);
});

test(
  '200 times, every byte comes and then the exit code, also while paused by flow control',
  { timeout: 400_000 },
  async () => {
    const expected = `${numbers(20_000)}END`;
    const client = await stack.localClient();
    let runs = 0;
    await Promise.all(
      Array.from({ length: 4 }, async () => {
        for (let run = runs++; run < 200; run = runs++) {
          const paced = run % 10 === 0;
          const { id } = await client.call('session.start', {
            command: sh(`${paced ? 'stty -echo; echo ready; read x; ' : ''}seq 20000; printf END; exit 7`),
          });
          if (paced) {
            await statusWhen(stack.owner, id, ({ outputBytes }) => outputBytes > 0);
            const controller = await TestView.open(stack.owner, id, { take: 'own' });
            controller.type('\r');
            // It takes output in fits and starts, so the program ends with its last bytes still in the PTY.
            let resume = controller.pause();
            await waitFor(
              () => `the view to finish. It has ${controller.output.length} bytes; refused: ${controller.refusals}`,
              async () => {
                resume();
                // It takes all that has come. How many frames that is depends on how the PTY was read.
                await setImmediate();
                resume = controller.pause();
                return controller.view.state.status === 'finished';
              },
            );
            expect([controller.output === expected, controller.view.session.exitCode]).toEqual([true, 7]);
          }
          const { exitCode } = await statusWhen(client, id, ({ alive }) => !alive);
          expect([String(await outputOf(client, id)).replace('ready\r\n', '') === expected, exitCode]).toEqual([
            true,
            7,
          ]);
          await client.call('session.stop', { session: id });
        }
      }),
    );
  },
);
