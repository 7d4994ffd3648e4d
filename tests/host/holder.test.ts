import { mkdirSync, readFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { LogReader } from '../../services/agent-host/src/log/reader.ts';
import { HolderLink } from '../../services/agent-host/src/session/holder-link.ts';
import { Machine, ROOT, waitFor } from '../support/machine.ts';

const SECRET = '0123456789abcdef0123456789abcdef';

/** A holder with the test as its host. */
async function hold(script) {
  const machine = new Machine();
  onTestFinished(() => machine.close());
  const directory = join(machine.home, 'host/sessions/held');
  mkdirSync(directory, { recursive: true });
  const launch = {
    file: 'sh',
    args: ['-c', script],
    cwd: directory,
    env: machine.env,
    cols: 80,
    rows: 24,
    secret: SECRET,
    spoolBytes: 2 ** 28,
    strict: false,
  };
  const receipts = [];
  const records = (type) =>
    [...new LogReader(directory).records('cursor', 0)]
      .filter((record) => record.type === type)
      .map(({ data }) => String(data));
  const held = {
    directory,
    records,
    prints: (text) => waitFor(text, () => records('output').join('').includes(text)),
    use({ link, hello }) {
      link.listen({
        message: (message) => message.type === 'receipt' && receipts.push(message.receipt),
        closed: () => {},
      });
      return Object.assign(held, { link, hello });
    },
    credit: () => held.link.send({ type: 'credit', cursor: 2 ** 40 }),
    async type(data, fields) {
      held.link.send({ type: 'input', epoch: 0, writer: 1, late: false, ...fields }, Buffer.from(data));
      await held.link.sync();
      return receipts.pop();
    },
  };
  return held.use(await HolderLink.start(join(ROOT, 'dist/host/holder.cjs'), directory, launch));
}

async function echoing() {
  const held = await hold('stty raw -echo; printf ready:; cat');
  held.credit();
  await held.prints('ready:');
  return held;
}

test('input is written once, in order and under the newest epoch, across hosts', async () => {
  const held = await echoing();
  expect(await held.type('a', { seq: 1 })).toBe('written');
  for (const epoch of [2, 1]) held.link.send({ type: 'epoch', epoch });
  await held.link.sync();
  held.use(await HolderLink.adopt(held.directory)).credit();
  expect(held.hello).toMatchObject({ version: 1, epoch: 2, inputBytes: 1 });
  const receipts = [];
  for (const fields of [
    { seq: 1, late: true },
    { seq: 2, epoch: 1 },
    { seq: 2, epoch: 2, late: true },
    { seq: 3, epoch: 2 },
  ])
    receipts.push(await held.type('X', fields));
  expect(receipts).toEqual(['written', 'not_controller', 'late', 'out_of_order']);
  await held.type('b', { seq: 2, epoch: 2 });
  await held.prints('b');
  expect(held.records('output').join('')).toBe('ready:ab');
});

test('inserted text is logged, and the program never sees it', async () => {
  const held = await echoing();
  held.link.send({ type: 'insert' }, Buffer.from('note'));
  await held.type('!', { seq: 1 });
  await held.prints('!');
  expect([held.records('text'), held.records('output').join('')]).toEqual([['note'], 'ready:!']);
});

test('a mark is logged without its secret', async () => {
  const held = await hold(String.raw`printf 'a\033]7770;${SECRET};D;0\007\033]133;D;1\007end'; cat`);
  held.credit();
  await held.prints('end');
  expect([held.records('mark'), held.records('output').join('')]).toEqual([['D;0'], 'a\x1b]133;D;1\x07end']);
  expect(readFileSync(join(held.directory, '0-0.log')).includes(SECRET)).toBe(false);
});

test('it reads on credit while it has a host, and freely without one', async () => {
  const held = await hold('seq 100000; echo done; cat');
  held.link.send({ type: 'credit', cursor: 1000 });
  await held.prints('100');
  for (let round = 0; round < 20; round++) await held.link.sync();
  expect(held.records('output').join('').length).toBeLessThan(1000 + 65_536);
  held.link.close();
  await held.prints('100000\r\ndone');
});

test('a program that ends with no credit left loses no output', async () => {
  const held = await hold('printf END; exit 7');
  if (process.platform === 'darwin') held.credit();
  await waitFor('the exit', () => held.records('exit').length > 0);
  expect([held.records('output'), held.records('exit')]).toEqual([['END'], ['{"exitCode":7,"signal":null}']]);
});

test('answers that a program never reads leave room for what is typed', async () => {
  const held = await hold('stty raw -echo; printf ready:; exec sleep 300');
  held.credit();
  await held.prints('ready:');
  for (let count = 0; count < 200; count++) held.link.send({ type: 'reply' }, Buffer.alloc(50_000, 'r'));
  expect(await held.type('x', { seq: 1 })).toBe('written');
});

test('an unknown message is ignored, and a malformed one costs only its connection', async () => {
  const held = await echoing();
  held.link.send({ type: 'from-a-later-version' });
  expect(await held.type('a', { seq: 1 })).toBe('written');
  const socket = createConnection(join(held.directory, 'holder.sock')).resume();
  socket.write(Buffer.from([0, 0, 0, 1, 0, 0, 0, 0, 0x7b]));
  await once(socket, 'close');
  held.use(await HolderLink.adopt(held.directory)).credit();
  await held.type('b', { seq: 2 });
  await held.prints('ready:ab');
});
