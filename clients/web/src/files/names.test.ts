import { execFileSync } from 'node:child_process';
import { pathFromBytes, pathToBytes, showPath } from '@ptyline/protocol';
import { expect, test } from 'vitest';
import { numbered, quotePath, readName, readPath, readShown } from './names.ts';

const NAMES = [
  ...['plain.txt', '-rf', 'a b ', `it's "so"`, '$(echo x) `echo y` $HOME', 'a\\', "\\'; echo z #", '!! *?{a,b}~'],
  ...['two\nlines\r\t', '\x1b[201~\x03', "$'x'", 'é 日本 \u202e', pathFromBytes(Uint8Array.of(0x63, 0xe9, 0x61))],
];

test.each(['bash', 'zsh', 'fish'])('%s reads a quoted path as that path', (shell) => {
  const paths = NAMES.map((name) => `/tmp/${name}`);
  const words = paths.map((path) => quotePath(path, shell)).join(' ');
  expect(words).not.toMatch(/\p{C}/u);
  const flag = { bash: '--norc', zsh: '-f', fish: '--no-config' }[shell]!;
  const env = { PATH: process.env.PATH, LANG: 'C.UTF-8' };
  const printed = execFileSync(shell, [flag, '-c', `printf '%s\\0' ${words}`], { env });
  expect(printed).toEqual(Buffer.from(pathToBytes(`${paths.join('\0')}\0`)));
});

test('a name comes back from a field as it went in', () => {
  expect(NAMES.map((name) => readShown(showPath(name)))).toEqual(NAMES);
  for (const name of [' ', '..', 'a/b']) expect(() => readName(name)).toThrow('A name cannot');
});

test('a typed path starts at the directory that is open', () => {
  const typed = ['logs', '../x', ' /etc ', '~', '~/a', '~a', '"/a b"', ''];
  const meant = ['/srv/logs', '/srv/../x', '/etc', '~', '~/a', '/srv/~a', '/a b', '/srv'];
  expect(typed.map((text) => readPath(text, '/srv'))).toEqual(meant);
});

test('a number goes before the extension', () => {
  const names = ['a.txt', 'site.tar.gz', '.bashrc', 'v1.2.png', 'dir'];
  expect(names.map((name) => numbered(name, 2))).toEqual([
    'a-2.txt',
    'site-2.tar.gz',
    '.bashrc-2',
    'v1.2-2.png',
    'dir-2',
  ]);
});
