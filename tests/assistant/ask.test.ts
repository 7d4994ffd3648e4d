import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { BIN, Stack, waitFor } from '../support/stack.ts';

let stack, models;

beforeAll(async () => {
  models = await mockModels({ provider: 'anthropic' });
  stack = await Stack.start(models.env);
  await stack.session('build');
});
afterAll(async () => {
  await stack?.close();
  models?.close();
});
beforeEach(() => models.reset());

const lastSent = () => models.requests.at(-1).messages.map(({ text }) => text);

test('a question is asked with piped input, and its conversation goes on, is read and is deleted', async () => {
  models.answer('It is **full**.\x1b]52;c;eA==\x07\n\n```sh\ndf -h\n```', 'Delete the logs.');
  const input = 'write failed: no space left\r\n';
  expect(await stack.ok(['ask', 'why', 'did', 'C#', 'fail?'], { input })).toBe(
    'It is **full**.\\x1b]52;c;eA==\\x07\n\n```sh\ndf -h\n```\n',
  );
  expect(lastSent().at(-1)).toMatch(/no space left[^]*why did C# fail\?/);

  const turn = await stack.json(['ask', '--continue'], { input: 'and then?\n' });
  expect(turn).toMatchObject({ status: 'done', question: 'and then?', answer: 'Delete the logs.' });
  expect(lastSent()[1]).toContain('It is **full**.');
  expect((await stack.json(['conversation', 'sent'])).map(({ body }) => body)).toContain(models.requests[1].raw);
  expect(await stack.ok(['conversation', 'show'])).toMatch(
    /> why did C# fail\?[^]*> and then\?\n\nDelete the logs\.\n$/,
  );

  await stack.ok(['conversation', 'rename', turn.conversation, 'Full', 'disk']);
  await stack.ok(['conversation', 'share', turn.conversation]);
  expect(await stack.ok(['conversations'])).toMatch(/owner \(shared\) +Full disk/);
  await stack.ok(['conversation', 'delete', turn.conversation]);
  expect(await stack.error(['ask', '-c', 'more'])).toMatchObject({ code: 'not_found', exit: 1 });
});

test('no question, too much input and a bad key are refused with their cause', async () => {
  expect(await stack.error(['ask'])).toMatchObject({ code: 'invalid_input', exit: 2 });
  expect((await stack.error(['ask', 'why'], { input: 'y\n'.repeat(300_000) })).message).toContain('400,000');
  models.answer({ error: 'bad_key' });
  expect(await stack.error(['ask', 'why'])).toMatchObject({
    code: 'provider_failed',
    message: expect.stringMatching(/key/),
    exit: 1,
  });
});

test('inside a session it is about that session', async () => {
  models.answer('Nothing is there.');
  const command = `ls /no/such/place; PTYLINE_HOME='${stack.home}' '${process.execPath}' '${BIN}' ask why`;
  const { output } = await stack.owner.call('run.exec', { session: 'build', command });
  expect(output).toContain('Nothing is there.');
  expect(lastSent().join()).toContain('No such file or directory');
});

test('at a terminal each step is put to the person, and Ctrl-C stops the answer', async () => {
  const run = (command) => ({ tools: [{ name: 'run_command', input: { command } }] });
  models.answer(run('echo $((6 * 7))'));
  const second = models.hold();
  models.answer({ tools: [{ name: 'send_keys', input: { text: 'typed' } }] });
  const held = models.hold();
  const terminal = stack.terminal(['ask', '-s', 'build', '--act', 'look'], { cols: 160 });
  await terminal.shows(/│ echo \$\(\(6 \* 7\)\)\n {2}Run it in build, at box:.*\[y\/N\]/);
  terminal.type('y\r');
  const unseen = await second.asked();
  terminal.type('y\ry');
  await terminal.shows(/^y\n[^]*^y/m);
  unseen.tool('run_command', { command: 'touch denied' });
  unseen.end();
  await terminal.shows(/exited with code 0\n[^]*│ touch denied\n.*\[y\/N\]/);
  terminal.type('\r');
  await terminal.shows(/refused: [^]*Give it control of build\?/);
  terminal.type('y\r');
  const stream = await held.asked();
  expect((await stack.shows('build', /^42$[^]*\$ typed/m)).join()).not.toContain('touch denied');

  stream.text('So **far** so good, ');
  await terminal.shows('So far so good,');
  terminal.type('\x03');
  expect(await terminal.exited).toBe(130);
  await waitFor('the request to be dropped', () => stream.request.closed);
});

test('an answer that a killed relay cut is printed once, labelled, and can be retried', async () => {
  const held = models.hold();
  const asking = stack.spawn(['ask', 'count']);
  (await held.asked()).text('one two');
  await waitFor('the start of the answer', () => asking.stdout === 'one two');
  await stack.relay.kill();
  await stack.startRelay();
  expect([await asking.done, asking.stdout]).toEqual([1, 'one two\n']);
  models.answer('one two three');
  const [, turn] = /conversation retry (\S+)/.exec(asking.stderr);
  expect(await stack.ok(['conversation', 'retry', turn])).toBe('one two three\n');
});
