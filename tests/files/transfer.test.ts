import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { downloadPath, openDownload, openUpload, upload } from '@ptyline/client';
import { LocalDisk, Receiver, sendFrom } from '@ptyline/files';
import { copy, lengthOf, TRANSFER } from '@ptyline/protocol';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runNginx } from '../support/nginx.ts';
import { Proxy } from '../support/proxy.ts';
import { SshWorld } from '../support/sshd.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { auditFromNow } from '../support/wire.ts';

const world = new SshWorld();
const BIG = randomBytes(6_000_000);
const ODD = ['a b', `"it's"`, 'two\nlines', '-rf', '$(x)', 'back\\slash', 'é'];
let stack, server, operator, relay, here;

const at = (...names) => join(stack.directory, ...names);
const hashOf = (bytes) => createHash('sha256').update(bytes).digest('hex');
const hashAt = (path) => hashOf(fs.readFileSync(path));
const partialsIn = (directory) => fs.readdirSync(directory).filter((name) => name.startsWith('.ptyline-'));
const folder = (name) => (fs.mkdirSync(at(name)), at(name));
/** Each entry's kind, mode, time, link and content. */
const described = (cwd) =>
  execFileSync(
    'sh',
    [
      '-c',
      `find . ! -type l -printf '%p %y %m %Ts\\n' -o -printf '%p %l\\n' -type f | sort; find . -type f -exec cksum {} + | sort`,
    ],
    { cwd, encoding: 'latin1' },
  );

beforeAll(async () => {
  [stack, server] = await Promise.all([Stack.onPostgres(world.env), world.server()]);
  await stack.owner.call('ssh.add', { name: 'db', target: server.address, host: 'box', workspace: 'ops' });
  operator = await stack.user('oncall', 'operator');
  relay = { url: stack.url, client: operator.client };
  here = new LocalDisk({ home: stack.directory });
  fs.writeFileSync(at('big'), BIG);
  fs.mkdirSync(at('tree/deep/empty'), { recursive: true });
  for (const name of ODD) fs.writeFileSync(at('tree', name), name, { mode: 0o640 });
  fs.writeFileSync(Buffer.from(at('tree/caf\xe9'), 'latin1'), '');
  fs.writeFileSync(at('tree/deep/run'), BIG.subarray(0, 1_500_000), { mode: 0o755 });
  for (const [name, target] of Object.entries({ loop: 'loop', out: '../big' }))
    fs.symlinkSync(target, at('tree', name));
  fs.chmodSync(at('tree/deep'), 0o750);
  for (const path of ['tree/deep/run', 'tree/deep', 'tree']) fs.utimesSync(at(path), 1e9, 1e9);
});
afterAll(async () => (await stack?.close(), await world.close()));

/** Copies `from` on this machine to a place, and waits for `midway` once, when a part of it has arrived. */
function send(from, to, midway, { place = 'box', via = relay, signal, offsets = [] } = {}) {
  let waiting = Boolean(midway);
  return copy({
    signal,
    openSource: () => sendFrom(here, { path: from, recursive: true }),
    async openSink(terms) {
      const sink = await openUpload(via, { place, path: to, name: from, source: from, ...terms });
      let [last, arrived] = [Promise.resolve(), 0];
      async function write(batch) {
        if (waiting && arrived > 1_000_000) {
          waiting = false;
          await midway(arrived);
        }
        offsets.push(...batch.parts.map(({ offset }) => offset));
        arrived += lengthOf(batch.bytes);
        return sink.write(batch);
      }
      return { ...sink, write: (batch) => (last = last.then(() => write(batch))) };
    },
  });
}

test('a tree goes up, across and down as it was, through nginx, and each file is audited', async () => {
  // That is nginx's own default.
  const { url } = await runNginx(stack, { nodes: [stack.url], bodyLimit: '1m' });
  const env = { ...operator.env, PTYLINE_URL: url };
  const audited = await auditFromNow(stack.owner);
  expect(await stack.ok(['cp', '-r', 'tree', 'box:up'], { env })).toBe(`Copied 9 files, 1.4 MiB to box:${at('up')}\n`);
  expect(await stack.json(['cp', '-r', 'box:up/', 'db:'], { env })).toMatchObject({ path: join(server.home, 'up') });
  await stack.ok(['cp', '-r', 'db:up', './do:wn'], { env });
  expect(described(at('do:wn'))).toBe(described(at('tree')));

  const rows = (await audited()).filter(({ details }) => details.sha256 === hashAt(at('tree/deep/run')));
  expect(rows.map(({ actor, action, details: { path, size } }) => [actor.name, action, path, size]).sort()).toEqual(
    ['file.download', 'file.upload'].flatMap((action) =>
      [at('up'), join(server.home, 'up')].sort().map((root) => ['oncall', action, `${root}/deep/run`, 1_500_000]),
    ),
  );
  expect(hashOf((await stack.run(['fs', 'cat', 'box:big'], { env })).bytes)).toBe(hashOf(BIG));
});

test('nothing is replaced unasked, and what fails in a tree is named while the rest is copied', async () => {
  fs.mkdirSync(at('into/tree'), { recursive: true });
  fs.writeFileSync(at('into/tree/a b'), 'mine');
  fs.symlinkSync(folder('elsewhere'), at('into/tree/deep'));
  const { message, exit } = await stack.error(['cp', '-r', 'tree', 'missing', 'big', 'box:into']);
  expect(exit).toBe(1);
  for (const cause of [/a b: it already exists.*--force/, /deep\/run: deep is a symlink/, /missing: no such file/])
    expect(message).toMatch(cause);
  expect([fs.readFileSync(at('into/tree/a b'), 'utf8'), fs.readdirSync(at('elsewhere'))]).toEqual(['mine', []]);
  expect([hashAt(at('into/big')), hashAt(at('into/tree/-rf'))]).toEqual([hashOf(BIG), hashOf('-rf')]);

  await expect(send('big', 'into', () => expect.unreachable())).rejects.toThrow(/already exists/);
  await expect(send('big', 'nowhere/')).rejects.toThrow(/no such directory/);
  expect((await stack.error(['cp', '-R', 'tree', 'into', 'box:nowhere'])).message).toMatch(/no such directory/);
  expect(fs.existsSync(at('nowhere'))).toBe(false);
  expect(await stack.error(['cp', 'box:big', '-'])).toMatchObject({ exit: 2 });
  await expect(openDownload(relay, { place: 'box', path: '*.log' })).rejects.toThrow(/no wildcard/);
  await expect(openDownload(relay, { place: 'box', path: 'tree' })).rejects.toThrow(/is a directory.*-r/);
  await expect(openDownload(relay, { place: 'box', path: stack.home, recursive: true })).rejects.toThrow(/off limits/);
  await stack.ok(['cp', '--force', 'big', 'box:into/tree/a b']);
  expect(hashAt(at('into/tree/a b'))).toBe(hashOf(BIG));
});

test('it goes on after a cut link, a cut SSH connection and a restarted host or relay', async () => {
  const proxy = await Proxy.to(stack.url, stack);
  const via = { url: proxy.url, client: await stack.client(operator.token, proxy.url) };
  for (const [name, midway, options] of [
    ['link', () => proxy.cut(), { via }],
    ['ssh', () => server.cut(), { place: 'db' }],
    ['host', () => stack.host.kill().then(() => stack.startHost())],
    ['relay', () => stack.relay.kill().then(() => stack.startRelay())],
  ]) {
    let happened = false;
    const offsets = [];
    async function cut(arrived) {
      const sizes = () => partialsIn(at(name)).map((partial) => fs.statSync(at(name, partial)).size);
      await waitFor('it to be on the disk', () => sizes().includes(arrived));
      await midway();
      happened = true;
    }
    const { sha256 } = await send('big', folder(name), cut, { ...options, offsets });
    expect([happened, sha256, hashAt(at(name, 'big'))], name).toEqual([true, hashOf(BIG), hashOf(BIG)]);
    expect([offsets.lastIndexOf(0), fs.readdirSync(at(name))], name).toEqual([0, ['big']]);
  }
});

test('a repeat takes up what a killed command left, unless the source has changed', async () => {
  const proxy = await Proxy.to(stack.url, stack);
  const env = { ...operator.env, PTYLINE_URL: proxy.url };
  async function interrupted(args, directory, signal) {
    proxy.rate = 2_000_000;
    const running = stack.spawn(['cp', ...args], { env });
    const begun = (name) => fs.statSync(join(directory, name), { throwIfNoEntry: false })?.size > 0;
    await waitFor('a part to arrive', () => fs.existsSync(directory) && partialsIn(directory).some(begun));
    await running.kill(signal);
    proxy.rate = Infinity;
    return running.done;
  }

  fs.writeFileSync(join(folder('logs'), 'a'), 'first');
  fs.writeFileSync(at('logs/log'), BIG);
  const audited = await auditFromNow(stack.owner);
  await interrupted(['-r', 'box:logs', 'saved'], at('saved'), 'SIGKILL');
  expect(fs.existsSync(at('saved/log'))).toBe(false);
  await waitFor('it to be audited', async () => (await audited({ action: 'transfer.unfinished' })).length > 0);
  fs.appendFileSync(at('logs/log'), 'more');
  const { sent, bytes } = await stack.json(['cp', '-r', 'box:logs', 'saved'], { env });
  expect([sent < bytes - 100_000, described(at('saved'))]).toEqual([true, described(at('logs'))]);

  expect(await interrupted(['box:big', folder('cancelled')], at('cancelled'), 'SIGINT')).toBe(130);
  expect(fs.readdirSync(at('cancelled'))).toEqual([]);

  const paused = new AbortController();
  const stale = join(folder('changed'), `.ptyline-${'0'.repeat(20)}.part`);
  fs.writeFileSync(stale, 'left long ago');
  fs.utimesSync(stale, 1e9, 1e9);
  fs.writeFileSync(at('draft'), BIG);
  await expect(send('draft', 'changed', () => paused.abort('pause'), paused)).rejects.toThrow(/cancelled/);
  fs.writeFileSync(at('draft'), 'new start', { flag: 'r+' });
  expect(await send('draft', 'changed')).toMatchObject({ sent: BIG.length, sha256: hashAt(at('draft')) });
  expect(fs.readdirSync(at('changed'))).toEqual(['draft']);
});

test('a file may grow while it is read, but not change, and of two transfers to one name the first to end has it', async () => {
  fs.writeFileSync(at('live'), Buffer.concat([BIG, BIG]));
  const grown = await send('live', 'grown', () => fs.appendFileSync(at('live'), 'more'));
  expect(grown.sha256).toBe(hashOf(Buffer.concat([BIG, BIG])));
  const rewrite = () => fs.writeFileSync(at('live'), 'other', { flag: 'r+' });
  await expect(send('live', folder('torn'), rewrite)).rejects.toThrow(/changed while it was being read/);
  expect(fs.readdirSync(at('torn'))).toEqual([]);

  folder('busy');
  for (const [name, size] of Object.entries({ large: 100_000, small: 1 }))
    fs.writeFileSync(at('busy', name), BIG.subarray(-size));
  const terms = { path: 'later', force: false, source: '' };
  await copy({
    openSource: () => sendFrom(here, { path: 'busy', recursive: true }),
    openSink(more) {
      for (const name of ['large', 'small']) fs.writeFileSync(at('busy', name), BIG.subarray(0, 200_000));
      return Receiver.open(here, { ...terms, ...more });
    },
  });
  for (const name of ['large', 'small']) expect(hashAt(at('later', name))).toBe(hashAt(at('busy', name)));

  const contested = join(folder('race'), 'name');
  await expect(send('live', contested, () => send('big', contested))).rejects.toThrow(/already exists/);
  expect([fs.readdirSync(at('race')), hashAt(contested)]).toEqual([['name'], hashOf(BIG)]);
});

test('a receiver takes only what it was offered, inside its root, with the right hash', async () => {
  const terms = { path: join(folder('guarded'), 'root'), recursive: true, force: true, source: '', again: false };
  const receiver = await Receiver.open(here, terms);
  const file = (path) => ({ kind: 'file', path, size: 1 });
  const { wants, failures } = await receiver.offer({
    entries: [
      ...[
        { kind: 'directory', path: '' },
        { kind: 'symlink', path: 'link', target: '..' },
      ],
      ...['../out', at('guarded/absolute'), 'spoilt'].map(file),
    ],
  });
  expect([wants.map(({ path }) => path), failures.length]).toEqual([['spoilt'], 2]);
  expect((await receiver.offer({ entries: [file('link/through')] })).wants).toEqual([]);
  const parts = ['spoilt', 'unasked'].map((path) => ({ path, offset: 0, length: 1, sha256: hashOf('x') }));
  const outcome = await receiver.write({ parts, bytes: [Buffer.from('yx')] });
  expect(outcome).toMatchObject({ written: [], failures: [{ error: { message: expect.stringMatching(/SHA-256/) } }] });
  await receiver.end({ how: 'done' });
  expect([fs.readdirSync(at('guarded')), fs.readdirSync(terms.path)]).toEqual([['root'], ['link']]);
});

test('a browser uploads blobs, and saves a file, a range or an archive that it cannot run', async () => {
  const name = `<b>"é\r\n.html`;
  await upload(relay, { place: 'box', path: folder('web'), name }, new Blob([BIG]));
  const entries = [{ path: 'a/b', blob: new Blob(['text']) }, { path: 'empty' }];
  expect(await upload(relay, { place: 'db', path: '~', name: 'drop' }, entries)).toMatchObject({ files: 1, bytes: 4 });
  expect(fs.readdirSync(join(server.home, 'drop'), { recursive: true }).sort()).toEqual(['a', 'a/b', 'empty']);

  const get = (path, headers) =>
    fetch(stack.url + downloadPath({ place: 'box', path }), {
      headers: { authorization: `Bearer ${operator.token}`, ...headers },
    });
  const whole = await get(`web/${name}`);
  expect(Object.fromEntries(whole.headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': `attachment; filename="_b_____.html"; filename*=UTF-8''%3Cb%3E%22%C3%A9__.html`,
    'content-security-policy': expect.stringMatching(/^sandbox;/),
    'x-content-type-options': 'nosniff',
  });
  expect(hashOf(Buffer.from(await whole.arrayBuffer()))).toBe(hashOf(BIG));
  const tail = await get(`web/${name}`, { range: 'bytes=-10', 'if-range': whole.headers.get('etag') });
  expect([tail.status, Buffer.from(await tail.arrayBuffer())]).toEqual([206, BIG.subarray(-10)]);
  const refused = [
    await get('big', { range: 'bytes=6000000-' }),
    await get('none'),
    await get('big', { authorization: '' }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([416, 404, 401]);

  const zip = Buffer.from(await (await get('tree')).arrayBuffer());
  for (const part of [
    'tree/deep/empty/',
    'tree/back%5Cslash',
    'out is a symlink to ../big',
    BIG.subarray(0, 1_500_000),
  ])
    expect(zip.includes(part)).toBe(true);
  expect([zip.includes('tree/out'), zip.readUInt16LE(zip.length - 12)]).toEqual([false, 13]);
});

test("an agent that must ask copies once for each approval, and steps shrink to a proxy's limit", async () => {
  const { token } = await stack.owner.call('agent.create', { name: 'bot', workspace: 'ops', policy: 'ask' });
  const [client, input] = [await stack.client(token), { place: 'box', path: 'big', toPlace: 'db', to: 'asked' }];
  const refusal = (attempt) => attempt.catch((error) => error);
  for (const act of [
    () => client.call('file.copy', input),
    () => send('big', 'asked', null, { via: { ...relay, client } }),
  ]) {
    const { code, handle } = await refusal(act());
    expect(code).toBe('awaiting_approval');
    await stack.ok(['approve', handle]);
    expect(await act()).toMatchObject({ sha256: hashOf(BIG) });
    await waitFor('the approval to be spent', async () => (await refusal(act())).code === 'awaiting_approval');
  }

  const { url } = await runNginx(stack, { nodes: [stack.url], bodyLimit: '200k' });
  expect(await send('big', 'narrow', null, { via: { ...relay, url } })).toMatchObject({ sha256: hashOf(BIG) });
});

test('transfers at once are bounded, and losing the right cuts one', async () => {
  const ends = [];
  const open = () => openDownload(relay, { place: 'box', path: 'big' });
  while (ends.length < TRANSFER.atOnce.caller) ends.push(await open());
  await expect(open()).rejects.toMatchObject({ code: 'busy' });
  await Promise.all(ends.map((end) => end.end({ how: 'cancel' })));

  const audited = await auditFromNow(stack.owner);
  async function demote() {
    await stack.owner.call('workspace.add', { workspace: 'ops', user: 'oncall', role: 'observer' });
    await waitFor('it to be cut', async () => (await audited({ action: 'transfer.unfinished' })).length > 0);
  }
  await expect(send('big', 'demoted', demote)).rejects.toMatchObject({ code: 'forbidden' });
  expect(fs.existsSync(at('demoted'))).toBe(false);
});
