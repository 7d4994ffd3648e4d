import { createCipheriv } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machine } from '../support/machine.ts';
import { sh, TestView } from '../support/view.ts';

const HUGE = '2147483647';
const OUTPUTS = {
  counts: () =>
    [...'@ABCDEFGILMPSTXZ^`abde', ' @', ' A', "'}", "'~"]
      .map((final) => `x\x1b[${HUGE}${final}\x1b[${HUGE}${HUGE};${HUGE}${final}`)
      .join('')
      .repeat(50),
  parameters: () => `\x1b[${'1;'.repeat(500_000)}m\x1b[${'9'.repeat(500_000)}H\x1b[<${HUGE}u\x1b[8;${HUGE};${HUGE}t`,
  strings: () =>
    ['\x1b]0;', '\x1b]52;c;', '\x1b]8;;', '\x1bPq', '\x1b_'].map((start) => start + 'A'.repeat(2_000_000)).join(''),
  combining: () => `e${'\u0301'.repeat(500_000)}\x1b[${HUGE}b`,
  links: () =>
    Array.from({ length: 30_000 }, (_, index) => `\x1b]8;;https://example.com/${index}\x07link\x1b]8;;\x07\n`).join(''),
  titles: () => Array.from({ length: 30_000 }, (_, index) => `\x1b]0;${index}\x07\x1b[22t\x1b[>1u`).join(''),
  queries: () => '\x1b[c\x1b[6n\x1b]11;?\x07\x1bP$qm\x1b\\'.repeat(40_000),
  random: () => createCipheriv('aes-128-ctr', Buffer.alloc(16, 1), Buffer.alloc(16)).update(Buffer.alloc(1_000_000)),
};

const machine = new Machine();
let host, client, bystander;
beforeAll(async () => {
  host = await machine.service(['host']);
  client = await machine.localClient();
  await client.call('session.start', { name: 'bystander', command: ['cat'] });
  bystander = await TestView.open(client, 'bystander', { take: 'own' });
});
afterAll(() => machine.close());

test.each(Object.keys(OUTPUTS))('a flood of %s stops no host, view or other session', async (name) => {
  writeFileSync(join(machine.directory, name), OUTPUTS[name]());
  await client.call('session.start', {
    name,
    command: sh(
      String.raw`stty -echo -icanon; echo ready; read x; cat ${name}; printf '\030\033csurvived'; exec sleep 300`,
    ),
  });
  const terminal = machine.terminal(['attach', name]);
  // The person's own terminal is not under test, and a plain xterm.js takes quadratic time over links.
  terminal.xterm.parser.registerOscHandler(8, () => true);
  await terminal.shows('ready');
  terminal.type('\r');
  bystander.type(`${name}\r`);
  await Promise.all([bystander.shows(`${name}\n${name}`), terminal.shows('survived', 90_000)]);
  await (await TestView.open(client, name)).shows('survived');
  expect(await client.call('session.stop', { session: name })).toMatchObject({ cols: 80, rows: 24, signal: 'SIGHUP' });
  expect([await terminal.exited, host.child.exitCode]).toEqual([0, null]);
  expect(host.stderr).not.toContain('"level":50');
});

test('a person can detach from endless output that is slow to draw', async () => {
  writeFileSync(join(machine.directory, 'slow'), 'x\x1b[1920b'.repeat(10_000));
  await client.call('session.start', { name: 'slow', command: sh('while :; do cat slow; done') });
  const terminal = machine.terminal(['attach', 'slow', '--read-only'], { cols: 60 });
  await terminal.shows('xxxx');
  terminal.type('\x1cd');
  await terminal.shows('[detached from slow');
  await client.call('session.stop', { session: 'slow' });
});
