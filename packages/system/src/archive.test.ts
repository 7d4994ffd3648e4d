import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { archiveLines, readArchive } from './archive.ts';

const header = {
  version: '1.0.0',
  createdAt: '2030-01-01',
  relayId: 'r_1',
  keyringId: 'k_1',
  migrations: ['0000.sql'],
};
const pages = [
  { table: 'users', rows: '[{"name":"café\\n","n":9007199254740993}]' },
  { table: 'hosts', rows: '[{"name":"box"}]' },
];
const text = String(await buffer(Readable.from(archiveLines(header, Readable.from(pages), () => 'sealed'))));
const [first, users, hosts, last] = text.split(/(?<=\n)/);
const read = (bytes, take) => readArchive('x.gz', Readable.from([bytes]), take);

test('an archive gives back its rows as they were written, however its bytes arrive', async () => {
  const taken = [];
  const bytes = Readable.from([...gzipSync(text)].map((byte) => Buffer.of(byte)));
  expect(await readArchive('x.gz', bytes, async (page) => void taken.push(page))).toMatchObject(header);
  expect(taken).toEqual(pages);
});

test('an archive that is cut at any byte is refused', async () => {
  const bytes = gzipSync(text);
  for (let length = 0; length < bytes.length; length++)
    await expect(read(bytes.subarray(0, length))).rejects.toThrow('x.gz is damaged: it is cut short');
});

test.each([
  ['a changed row', text.replace('box', 'fox'), 'checksum is wrong'],
  ['a line removed', first + hosts + last, 'checksum is wrong'],
  ['lines swapped', first + hosts + users + last, 'checksum is wrong'],
  ['no trailer', first + users + hosts, 'cut short'],
  ['a line after the trailer', text + users, 'goes on after its end'],
  ['a later format', text.replace('"format":1', '"format":2'), 'newer ptyline (1.0.0)'],
  ['other text', 'select 1;\n', 'not a ptyline backup'],
])('an archive with %s is refused', async (_title, changed, words) => {
  await expect(read(gzipSync(changed))).rejects.toThrow(words);
});
