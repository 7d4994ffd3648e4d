import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SshWorld } from '../support/sshd.ts';
import { BIN, Stack } from '../support/stack.ts';
import { auditFromNow } from '../support/wire.ts';

let stack, world, sshd, keyring;
const addProfile = (name, { address }) =>
  stack.owner.call('ssh.add', { workspace: 'ops', host: 'box', name, target: address });
const fails = (call, code, said) =>
  expect(call).rejects.toMatchObject({ code, message: expect.stringContaining(said) });

beforeAll(async () => {
  world = new SshWorld();
  keyring = join(world.directory, 'keyring.json');
  stack = await Stack.onPostgres({ ...world.env, PTYLINE_KEYRING: keyring });
  // The host is not told of the keyring, and learns of it from the relay of its home.
  await stack.host.kill();
  delete stack.env.PTYLINE_KEYRING;
  await stack.startHost();
  await stack.online();
  sshd = await world.server();
  await addProfile('far', sshd);
});
afterAll(async () => {
  await stack?.close();
  await world?.close();
});

describe.each(['box', 'far'])('on %s', (place) => {
  const home = () => (place === 'box' ? stack.directory : sshd.home);
  const call = (verb, input) => stack.owner.call(`file.${verb}`, { place, ...input });

  test('pieces are written and read, as text where they are text, and audited', async () => {
    const audited = await auditFromNow(stack.owner);
    await call('write', { path: 'new/é.txt', data: 'aé€b', parents: true, mode: '640' });
    await fails(call('write', { path: '~/new/é.txt', data: '' }), 'conflict', 'already exists');
    await fails(call('write', { path: 'x', data: '?', encoding: 'base64' }), 'invalid_input', 'base64');
    await fails(call('write', { path: 'x', data: 'x'.repeat(2 ** 20 + 1) }), 'too_large', 'ptyline cp');
    const path = join(home(), 'new/é.txt');
    expect(await call('read', { path })).toMatchObject({ data: 'aé€b', encoding: 'utf8', size: 7, next: null });
    expect(await call('stat', { path, readable: true })).toMatchObject({ size: 7 });
    await fails(call('stat', { path: 'new', readable: true }), 'conflict', 'it is a directory');
    const details = { place, path, size: 7, sha256: createHash('sha256').update('aé€b').digest('hex') };
    expect((await audited()).filter(({ action }) => action.startsWith('file.'))).toMatchObject([
      { action: 'file.write', details },
      { action: 'file.read', details },
    ]);
    expect(await call('stat', { path })).toMatchObject({ name: 'é.txt', kind: 'file', mode: 0o640 });
    expect(await call('read', { path, length: 5 })).toMatchObject({ data: 'aé', next: 3 });
    expect(await call('read', { path, offset: -3 })).toMatchObject({ data: 'b', offset: 6, next: null });
    await call('write', { path, data: '/wA=', encoding: 'base64', force: true });
    expect(await call('read', { path })).toMatchObject({ data: '/wA=', encoding: 'base64' });
  });

  test('the state directory and the keyring are refused', async () => {
    for (const path of [join(stack.home, 'login.json'), keyring])
      await fails(call('read', { path }), 'forbidden', 'off limits');
  });
});

test('a file that may be looked at and not read is not readable', async () => {
  const bound = await world.server({ unprivileged: true });
  await addProfile('bound', bound);
  fs.writeFileSync(join(bound.home, 'locked'), 'text', { mode: 0 });
  const stat = (readable) => stack.owner.call('file.stat', { place: 'bound', path: 'locked', readable });
  expect(await stat(false)).toMatchObject({ size: 4 });
  await fails(stat(true), 'forbidden', 'permission denied');
});

test('fs makes, lists, moves and removes, and prints no name that could act on a terminal', async () => {
  const directory = join(sshd.home, 'a b');
  await stack.ok(['fs', 'mkdir', '-p', 'far:a b/sub']);
  for (const name of ['-x:y', 'evil\x1b[2J\n']) fs.writeFileSync(join(directory, name), 'text', { mode: 0o600 });
  expect(await stack.ok(['fs', 'ls', 'far:a b'])).toBe("-x:y\n$'evil\\x1b[2J\\n'\nsub/\n");
  expect(await stack.ok(['fs', 'ls', '-l', 'far:a b/-x:y'])).toMatch(
    /^-rw------- {2}4 {2}[\d-]{10} \d\d:\d\d {2}-x:y\n$/,
  );
  await stack.ok(['fs', 'mv', 'far:a b/-x:y', 'far:a b/evil\x1b[2J\n', 'far:a b/sub']);
  expect(await stack.json(['fs', 'ls', 'far:a b/sub'])).toMatchObject([{ name: '-x:y' }, { name: 'evil\x1b[2J\n' }]);
  expect(await stack.error(['fs', 'mv', 'far:a b', 'box:'])).toMatchObject({ exit: 2 });
  expect((await stack.error(['fs', 'mv', '-f', 'far:a/x', 'far:b/x', 'far:'])).message).toContain('Two sources');
  expect(await stack.error(['fs', 'rm', 'far:a b'])).toMatchObject({ exit: 1, message: expect.stringContaining('-r') });
  expect(await stack.json(['fs', 'rm', '-r', 'far:a b'])).toEqual({ place: 'far', path: directory, removed: 4 });
  expect(fs.existsSync(directory)).toBe(false);
});

test.runIf(process.platform === 'linux')('a name that is not UTF-8 can be typed', async () => {
  const typed = `"$0" "$1" fs mkdir box:$'caf\\xe9' box:$'caf\\xe8'`;
  expect(String(execFileSync('bash', ['-c', typed, process.execPath, BIN], { env: stack.env }))).toContain("caf\\xe9'");
  expect(fs.readdirSync(stack.directory, 'latin1')).toEqual(expect.arrayContaining(['caf\xe9', 'caf\xe8']));
});

test('a server says why it has no files, and a link that was cut is made again', async () => {
  const list = (place) => stack.owner.call('file.list', { place });
  await addProfile('bare', await world.server({ sftp: false }));
  await fails(list('bare'), 'ssh_failed', 'bare has no SFTP');
  await fails(stack.owner.call('transfer.upload', { place: 'bare', path: 'x' }), 'ssh_failed', 'bare has no SFTP');
  await addProfile('chatty', await world.server({ sftp: false, config: ['Subsystem sftp echo Welcome; cat'] }));
  await fails(list('chatty'), 'ssh_failed', 'printed "Welcome"');
  await list('far');
  sshd.cut();
  await expect.poll(() => list('far').catch(() => null)).toMatchObject({ home: sshd.home });
});
