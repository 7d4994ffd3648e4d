import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { decodeRecord } from '../../services/agent-host/src/log/records.ts';
import { Keyring } from '../../services/relay/src/keyring.ts';
import { entriesOf } from '../../packages/recording/src/making/packing.ts';
import { query } from './postgres.ts';

const SEALED = /^[\w+/]{16}\.[\w+/]{22}==\.[\w+/=]+$/;

function inflated(bytes) {
  try {
    return inflateSync(bytes);
  } catch {
    return bytes;
  }
}

const has = (value, text) =>
  value
    .toString()
    .replace(/\x1b\[[\d;]*m/g, '')
    .toLowerCase()
    .includes(text.toLowerCase());
const joined = (records) => Buffer.concat(records.filter(({ type }) => type === 'output').map(({ data }) => data));

export const keyringOf = (stack) => Keyring.open(join(stack.home, 'relay/keyring.json'), undefined);

/** Each `table.column` that has a text once it is inflated and decrypted, and `output` if a recording's bytes have it. */
export async function placesInDatabase(stack, text) {
  const url = stack.env.DATABASE_URL;
  const keyring = keyringOf(stack);
  const places = new Set();
  const tables = await query(url, "select tablename from pg_tables where schemaname = 'public'");
  const contents = await query(
    url,
    tables
      .map(({ tablename }) => `select * from ${tablename} order by 1${tablename === 'chunks' ? ', 2' : ''}`)
      .join(';'),
  );
  for (const [index, { tablename }] of tables.entries()) {
    const rows = contents[index];
    for (const [column, value] of rows.flatMap(Object.entries)) {
      const plain = Buffer.isBuffer(value) ? inflated(value) : SEALED.test(value) ? keyring.unseal(value) : `${value}`;
      if (has(plain, text)) places.add(`${tablename}.${column}`);
    }
    if (tablename === 'chunks' && has(joined(rows.flatMap(entriesOf)), text)) places.add('output');
  }
  return [...places].sort();
}

/** The kinds of file of a host's that have a text. */
export function placesInSpool(machine, text) {
  const entries = readdirSync(join(machine.home, 'host'), { recursive: true, withFileTypes: true });
  const places = new Set();
  for (const { parentPath, name } of entries.filter((entry) => entry.isFile())) {
    let bytes;
    try {
      bytes = readFileSync(join(parentPath, name));
    } catch (error) {
      if (error.code === 'ENOENT') continue;
      throw error;
    }
    const records = [];
    for (let at = 0, found; (found = decodeRecord(bytes, at)); at = found.next) records.push(found.record);
    if (has(inflated(bytes), text) || has(joined(records), text)) places.add(name.replace(/^[\d-]+\./, ''));
  }
  return [...places].sort();
}
