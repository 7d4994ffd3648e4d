import { expect, test } from 'vitest';
import { auditFile } from './audit-file.ts';

const rowOf = (id, name = 'owner') => ({
  ...{ id, at: '2026-01-31T14:00:00.000Z', action: 'auth.login', outcome: 'ok', details: { name } },
  ...{ actor: { id: 'u', name, kind: 'user' }, session: null, sessionId: null, workspace: null, host: null },
});

async function fileOf(format, rows, afterEachRead = () => undefined) {
  let file = '';
  const list = async ({ oldest, after = 0, before = Infinity, limit }) => {
    const matching = rows.filter(({ id }) => id > after && id < before);
    afterEachRead();
    return oldest ? matching.slice(0, limit) : matching.slice(-limit);
  };
  for await (const part of auditFile(format, list)) file += part;
  return file;
}

test('has each row once, across pages, and none that came after it began', async () => {
  const rows = Array.from({ length: 2500 }, (_, index) => rowOf(2 * index + 1));
  const expected = [...rows];
  const file = await fileOf('jsonl', rows, () => rows.push(rowOf(rows.at(-1).id + 1)));
  expect(file.trimEnd().split('\n').map(JSON.parse)).toEqual(expected);
  expect([await fileOf('jsonl', []), await fileOf('csv', [])]).toEqual(['', expect.stringMatching(/^id,at,.*\r\n$/)]);
});

test.each(['=1+1', '+1', '-1', '@A1', ' =1', '\t=1', '\r=1', '＝1', '"=1', 'a\n=1', 'a;=1', 'a;"=1', 'a",=1'])(
  'no cell is a formula for %j, whether commas or semicolons divide them',
  async (name) => {
    const [, line, ...rest] = (await fileOf('csv', [rowOf(1, name)])).split(/\r\n|[\r\n]/);
    const cells = [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(
      ([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare,
    );
    expect([cells.length, JSON.parse(cells[11]), rest]).toEqual([12, { name }, ['']]);
    expect([...cells, ...line.split(/[;\t]/)].filter((cell) => /^[\s"]*[=+\-@＝]/.test(cell))).toEqual([]);
  },
);
