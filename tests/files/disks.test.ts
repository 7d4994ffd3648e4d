import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LocalDisk } from '@ptyline/files';
import { pathFromBytes, pathToBytes } from '@ptyline/protocol';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { PLAIN_SERVER, sftpDisk } from '../support/sftp.ts';

const NAMES = [
  ...['a b', `it's "q"`, 'line\nbreak', '-rf', '$(x)', 'a:b', 'back\\slash', '*?[a]', 'x'.repeat(255), ' '],
  // Other systems take only UTF-8, and one spelling of each name.
  ...(process.platform === 'linux' ? ['café', 'cafe\u0301', pathFromBytes(Buffer.from([0x66, 0xff, 0xc3]))] : []),
];

describe.each([
  ['a local disk', async (home, offLimits) => new LocalDisk({ home, offLimits })],
  ["OpenSSH's server", (home, offLimits) => sftpDisk(home, { offLimits })],
  ['a server with no extensions', (home, offLimits) => sftpDisk(home, { offLimits, ...PLAIN_SERVER })],
])('%s', (_, open) => {
  let top, home, disk;
  const at = (path) => Buffer.from(pathToBytes(join(home, path)));
  const text = (path) => fs.readFileSync(at(path), 'utf8');
  const names = (path = '') => fs.readdirSync(at(path), 'buffer').map(pathFromBytes).sort();
  const modeOf = (path) => fs.lstatSync(at(path)).mode & 0o7777;
  const link = (target, path) => fs.symlinkSync(target, at(path));
  const make = (files) => {
    for (const [path, content] of Object.entries(files)) {
      fs.mkdirSync(at(join(path, '..')), { recursive: true });
      fs.writeFileSync(at(path), content);
    }
  };
  const put = async (path, content, { force, ...attributes } = {}) => {
    const staged = await disk.stage(path, { force });
    await staged.write(Buffer.from(content));
    await staged.commit(attributes);
  };
  const get = (path, stretch) => buffer(disk.read(path, stretch));
  const fails = (work, code, message) =>
    expect(work).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  const walked = async (path) => {
    const all = [];
    for await (const entry of disk.walk(path)) all.push(`${entry.path} ${entry.why ?? entry.kind}`);
    return all;
  };

  beforeEach(async () => {
    top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'disk-')));
    home = join(top, 'home');
    make({ '../var/state/login.json': 'secret', '../keys/keyring.json': 'secret' });
    fs.mkdirSync(home);
    link('var', '../via');
    disk = await open(home, [join(top, 'via/state'), join(top, 'keys/keyring.json')]);
  });
  afterEach(() => {
    disk.close?.();
    fs.rmSync(top, { recursive: true });
  });

  test('any legal name is written, listed, read, moved and removed', async () => {
    await disk.mkdir('~/into');
    for (const name of NAMES) {
      await put(name, name);
      expect(String(await get(name))).toBe(name);
      await disk.move(name, 'into');
    }
    expect(names('into')).toEqual([...NAMES].sort());
    expect((await disk.list('into')).entries.map(({ name }) => name)).toEqual([...NAMES].sort());
    expect(await disk.remove('into', { recursive: true })).toMatchObject({ removed: NAMES.length + 1 });
    await fails(put('x'.repeat(256), ''), 'too_large', /too long/);
    await fails(get('no\nsuch'), 'not_found', /\/no\\nsuch': no such file/);
    expect(names()).toEqual([]);
  });

  test('bytes, modes and times are kept, and set-id bits are not', async () => {
    const bytes = randomBytes(1_300_000);
    await put('big', bytes, { mode: 0o6751, modified: 1_000_000_000_000 });
    expect((await get('big')).equals(bytes)).toBe(true);
    expect((await get('big', { offset: 999_999, length: 70_000 })).equals(bytes.subarray(999_999, 1_069_999))).toBe(
      true,
    );
    expect(await get('big', { offset: 2e6 })).toHaveLength(0);
    expect(await disk.stat('big')).toMatchObject({ size: bytes.length, mode: 0o751, modified: 1_000_000_000_000 });
    await put('empty', '');
    make({ usual: '' });
    expect([await get('empty'), modeOf('empty')]).toEqual([Buffer.alloc(0), modeOf('usual')]);
    await put('big', 'small', { force: true });
    expect([text('big'), modeOf('big'), names()]).toEqual(['small', 0o751, ['big', 'empty', 'usual']]);
  });

  test('a partial is private, can be resumed, and takes no name that was taken meanwhile', async () => {
    const first = await disk.stage('file', { resume: 'a' });
    await first.write(Buffer.from('half '));
    await first.close();
    expect(names().map((name) => [name.startsWith('.'), modeOf(name)])).toEqual([[true, 0o600]]);
    const other = await disk.stage('file', { resume: 'b' });
    const second = await disk.stage('file', { resume: 'a' });
    expect([other.offset, second.offset, String(await buffer(second.read()))]).toEqual([0, 5, 'half ']);
    await second.write(Buffer.from('whole'));
    await second.commit();
    await fails(other.commit(), 'conflict', /file: it already exists.*--force/);
    expect([names(), text('file')]).toEqual([['file'], 'half whole']);
  });

  test('a partial that someone else has put there, or started again, is not taken for ours', async () => {
    make({ victim: 'mine' });
    const first = await disk.stage('file', { resume: 'a' });
    await first.write(Buffer.from('whole'));
    await buffer(first.read());
    const [partial] = names();
    fs.rmSync(at(partial));
    link('victim', partial);
    const second = await disk.stage('file', { resume: 'a' });
    await second.write(Buffer.from('wh'));
    await fails(first.commit(), 'conflict', /another transfer/);
    await second.discard();
    expect([names(), text('victim')]).toEqual([['victim'], 'mine']);
  });

  test('links, loops, FIFOs and directories give the cause', async () => {
    make({ 'dir/file': 'old' });
    link('loop', 'loop');
    link('nowhere', 'dangling');
    link('dir/file', 'link');
    link('dir', 'folder');
    execFileSync('mkfifo', [join(home, 'fifo')]);
    await fails(get('loop'), 'conflict', /loop: too many levels of symbolic links/);
    await fails(get('dangling'), 'not_found', /dangling: no such file/);
    await fails(get('fifo'), 'conflict', /fifo: it is a FIFO/);
    await fails(get('/dev/zero'), 'conflict', /device/);
    await fails(get('dir'), 'conflict', /is a directory/);
    await fails(get('link/x'), 'conflict', /not a directory/);
    await fails(put('fifo', '', { force: true }), 'conflict', /FIFO/);
    await fails(put('dir', '', { force: true }), 'conflict', /is a directory/);
    await fails(put('dangling', ''), 'conflict', /already exists/);
    await fails(put('no/file', ''), 'not_found', /no such directory/);
    expect((await disk.list('')).entries.map(({ link }) => link?.kind)).toEqual([
      null,
      undefined,
      undefined,
      'directory',
      'file',
      null,
    ]);
    expect(await walked('')).toEqual([
      ...[' directory', 'dangling symlink', 'dir directory', 'dir/file file', 'fifo special'],
      ...['folder symlink', 'link symlink', 'loop symlink'],
    ]);
    await put('link', 'new', { force: true });
    await disk.remove('folder/', { recursive: true });
    expect([text('link'), text('dir/file')]).toEqual(['new', 'old']);
  });

  test.runIf(process.platform === 'linux')('a file of /proc is read though its size is 0', async () => {
    expect(await get('/proc/version')).toEqual(fs.readFileSync('/proc/version'));
  });

  test('mkdir, mv and rm do as their namesakes, and lose nothing unasked', async () => {
    await fails(disk.mkdir('a/b/c'), 'not_found', /--parents/);
    expect(await disk.mkdir('a/b/c/', { parents: true })).toEqual({ path: join(home, 'a/b/c'), made: true });
    expect(await disk.mkdir('a/b', { parents: true })).toMatchObject({ made: false });
    await fails(disk.mkdir('a'), 'conflict', /already exists/);
    make({ one: '1', two: '2' });
    link('a', 'inside');
    await fails(disk.move('one', 'two'), 'conflict', /one to .*two: it already exists/);
    await fails(disk.move('one', './one', { force: true }), 'conflict', /same file/);
    await fails(disk.move('one', 'none/'), 'not_found', /no such/);
    await fails(disk.move('a', 'inside/b'), 'conflict', /into itself/);
    await fails(disk.move('a', 'two', { force: true }), 'conflict', /not a directory/);
    await disk.move('one', 'two', { force: true });
    await disk.move('a', 'z/');
    await disk.move('inside', 'z/b/up');
    link(home, 'z/home');
    await fails(disk.remove('z'), 'conflict', /-r/);
    await fails(disk.remove('z/b/..', { recursive: true }), 'conflict', /"\.\."/);
    for (const path of ['', '~', '.', `${home}/`, 'z/home/.'])
      await fails(disk.remove(path, { recursive: true }), 'forbidden', /it is the home directory/);
    await fails(disk.remove('..', { recursive: true }), 'forbidden', /holds the home directory/);
    expect(await disk.remove('z', { recursive: true })).toMatchObject({ removed: 5 });
    await fails(disk.remove('z'), 'not_found', /no such/);
    expect(await disk.remove('z', { force: true })).toMatchObject({ removed: 0 });
    expect([names(), text('two')]).toEqual([['two'], '1']);
  });

  test('a listing comes in pages, by name', async () => {
    const all = Array.from({ length: 2500 }, (_, index) => String(index)).sort();
    make({ '../one': '' });
    for (const name of all) fs.linkSync(at('../one'), at(name));
    const listed = [];
    for (let after; after !== null;) {
      const { entries, total, next } = await disk.list('~', { after });
      expect([total, entries.length]).toEqual([2500, next ? 1000 : 500]);
      listed.push(...entries.map(({ name }) => name));
      after = next;
    }
    expect(listed).toEqual(all);
  });

  test('a tree is written under its root, whatever names it is sent', async () => {
    make({ 'outside/file': 'mine', 'root/old': 'old' });
    link('../outside', 'root/planted');
    fs.chmodSync(at('root'), 0o710);
    const tree = await disk.tree('root', { force: true });
    const x = Buffer.from('x');
    await tree.directory('', { mode: 0o777 });
    for (const path of ['../outside/x', 'a/../../x', join(home, 'x'), 'a//x', '.', 'a/', 'a\0'])
      await fails(tree.file(path, x), 'forbidden', /no path inside the destination/);
    await tree.symlink('link', join(home, 'outside'));
    await tree.symlink('alias', '../outside/file');
    for (const path of ['link/x', 'planted/x', 'planted/deep/x'])
      await fails(tree.file(path, x), 'conflict', /is a symlink, which is not followed/);
    await fails(tree.directory('planted', { mode: 0o777 }), 'conflict', /symlink/);
    await fails(tree.file('alias', x), 'conflict', /twice/);
    await tree.directory('sealed', { mode: 0o550, modified: 1e12 });
    await Promise.all(['sealed/a', 'made/for/it', 'made/too', 'old'].map((path) => tree.file(path, x)));
    await fails(tree.symlink('made', '../outside'), 'conflict', /exists|directory/);
    await tree.finish();
    expect(await disk.stat('root/sealed')).toMatchObject({ mode: 0o550, modified: 1e12 });
    fs.chmodSync(at('root/sealed'), 0o700);
    expect(names('root')).toEqual(['alias', 'link', 'made', 'old', 'planted', 'sealed']);
    expect([modeOf('root'), text('root/old'), fs.readlinkSync(at('root/alias'))]).toEqual([
      0o710,
      'x',
      '../outside/file',
    ]);
    expect([names(), names('outside'), text('outside/file')]).toEqual([['outside', 'root'], ['file'], 'mine']);
  });

  test('the state directory and the keyring are refused however they are reached', async () => {
    const state = join(top, 'var/state');
    make({ file: 'x' });
    link(state, 'link');
    link(join(state, 'new'), 'dangling');
    const refused = (work) => fails(work, 'forbidden', /off limits|link in \/proc/);
    const ways = [state, '../via/state', 'link/', 'link/../state', '../keys/../var//state/.'];
    if (process.platform === 'linux') ways.push(`/proc/self/root${state}`);
    for (const way of ways) {
      await refused(disk.list(way));
      await refused(get(`${way}/login.json`));
      await refused(disk.stat(`${way}/none`));
      await refused(put(`${way}/login.json`, '', { force: true }));
      await refused(disk.mkdir(`${way}/a/b`, { parents: true }));
      await refused(disk.move('file', way));
      await refused(disk.move(`${way}/login.json`, 'taken'));
      await refused(disk.remove(`${way}/login.json`));
      await refused(disk.tree(way));
    }
    await refused(disk.mkdir('dangling', { parents: true }));
    await refused(get('../keys/keyring.json'));
    if (process.platform === 'linux') await refused(get('/proc/self/environ'));
    for (const parent of ['../var', '../via', '../keys']) {
      await refused(disk.remove(parent, { recursive: true }));
      await refused(disk.move(parent, 'taken'));
    }
    await refused(put('../via', '', { force: true }));
    await refused((await disk.tree(top, { force: true })).file('var/state/login.json', Buffer.from('x')));
    expect((await walked(top)).filter((line) => /state|key/.test(line))).toEqual([
      'keys directory',
      'keys/keyring.json state',
      'var/state state',
    ]);
    expect([names('../var/state'), text('../var/state/login.json')]).toEqual([['login.json'], 'secret']);
  });
});
