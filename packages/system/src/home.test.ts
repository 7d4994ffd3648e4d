import { chmodSync, mkdirSync, mkdtempSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { isLocked, lockDirectory, openHome } from './index.ts';

const directory = mkdtempSync(join(tmpdir(), 'ptyline-home-'));
afterAll(() => rmSync(directory, { recursive: true }));

function made(name, mode) {
  mkdirSync(join(directory, name));
  chmodSync(join(directory, name), mode);
  return join(directory, name);
}

test('a home is made private, whether it is new or not', () => {
  for (const root of [join(directory, 'new/home'), made('open', 0o755)])
    expect(statSync(openHome({ PTYLINE_HOME: root }).root).mode & 0o777).toBe(0o700);
});

test('a shared directory is refused as a home and keeps its mode, and so is a file', () => {
  const [shared, file] = [made('shared', 0o1777), join(directory, 'file')];
  writeFileSync(file, '');
  for (const root of [shared, file]) expect(() => openHome({ PTYLINE_HOME: root })).toThrow(`state in ${root}`);
  expect(statSync(shared).mode & 0o7777).toBe(0o1777);
});

test('one of two gets a lock, in a directory too deep for a socket address', async () => {
  const deep = join(directory, 'd'.repeat(120));
  expect(await isLocked(deep)).toBe(false);
  const results = await Promise.allSettled([lockDirectory(deep, 'relay'), lockDirectory(deep, 'relay')]);
  expect(results.map(({ reason }) => reason?.code ?? 'locked').sort()).toEqual(['conflict', 'locked']);
  expect(await isLocked(deep)).toBe(true);
});

test('a process that died while taking a lock does not keep it', async () => {
  const left = made('left', 0o700);
  mkdirSync(join(left, 'lock.claim'));
  utimesSync(join(left, 'lock.claim'), 0, 0);
  await lockDirectory(left, 'host');
  expect(await isLocked(left)).toBe(true);
});
