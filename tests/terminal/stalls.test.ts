import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '@ptyline/protocol';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Proxy } from '../support/proxy.ts';
import { Machine, Stack, waitFor } from '../support/stack.ts';
import { outputOf, sh, TestView } from '../support/view.ts';

let stack, operator;
beforeAll(async () => {
  stack = await Stack.onPostgres();
  operator = await stack.user('operator', 'operator');
});
afterAll(() => stack?.close());

async function echoing(name) {
  await stack.session(name, sh('stty raw -echo; printf ready,; cat'));
  await stack.shows(name, 'ready');
}

async function behindProxy(name) {
  await echoing(name);
  const proxy = await Proxy.to(stack.url, stack);
  const terminal = stack.terminal(['attach', name], { env: { ...operator.env, PTYLINE_URL: proxy.url } });
  await terminal.shows('ready');
  return { proxy, terminal };
}

async function expectOnlyLaterKeys(name, typist) {
  typist.type('after');
  await stack.shows(name, 'after');
  expect(String(await outputOf(stack.owner, name))).toBe('ready,after');
}

test.concurrent('keys held up in a stalled link are refused visibly', async () => {
  const { proxy, terminal } = await behindProxy('held');
  proxy.stall();
  terminal.type('stale');
  await waitFor('the keys to be in the link', () => proxy.heldFromClients > 0);
  await sleep(LIMITS.inputAge + 1000);
  proxy.resume();
  await terminal.shows('what you typed meanwhile was dropped');
  await expectOnlyLaterKeys('held', terminal);
});

test.concurrent('a silent link is noticed, keys typed offline are refused, and the view comes back', async () => {
  const { proxy, terminal } = await behindProxy('silent');
  proxy.stall();
  await terminal.shows('The connection is lost');
  terminal.type('offline');
  await terminal.shows('Offline: what you typed was not sent');
  proxy.resume();
  await terminal.shows(({ text }) => !text.includes('Reconnecting'));
  expect(proxy.connections).toBeGreaterThan(1);
  await expectOnlyLaterKeys('silent', terminal);
});

test.concurrent('a host whose link goes silent is shown as offline, and dials again', async () => {
  const [proxy, machine] = [await Proxy.to(stack.url, stack), new Machine()];
  stack.onClose(() => machine.close());
  const { code } = await stack.owner.call('host.enroll', { name: 'far' });
  const host = await machine.service(['host', '--url', proxy.url, '--code', code]);
  await stack.session('far', sh('stty raw -echo; printf ready,; cat'), { host: 'far', workspace: 'private' });
  const terminal = stack.terminal(['attach', 'far']);
  await terminal.shows('ready');
  proxy.stall();
  terminal.type('stale');
  await terminal.shows('The host is offline');
  await waitFor('the host to notice', () => host.stderr.includes('went silent'));
  proxy.resume();
  await terminal.shows('what you typed meanwhile was dropped');
  await expectOnlyLaterKeys('far', terminal);
});

test('keys from before a host was started are still too late for it', async () => {
  await echoing('older');
  const client = await stack.localClient();
  const typist = await TestView.open(client, 'older', { take: 'own' });
  stack.host.child.kill('SIGSTOP');
  typist.type('stale');
  await sleep(LIMITS.inputAge + 500);
  await stack.host.kill();
  await stack.startHost();
  client.retryNow();
  await expect.poll(() => typist.refusals).toEqual(['late']);
  await stack.online();
  await expectOnlyLaterKeys('older', typist);
});
