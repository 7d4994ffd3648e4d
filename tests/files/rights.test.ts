import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { openUpload } from '@ptyline/client';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { overHttp, overStdio } from '../support/mcp.ts';
import { SshWorld } from '../support/sshd.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { TRANSPORTS } from '../support/transports.ts';
import { auditFromNow, outcome } from '../support/wire.ts';

let stack, world, sshd;
let agents = 0;
const owner = (...args) => stack.owner.call(...args);
const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const here = (path) => join(stack.directory, path);
const approve = ({ id }, remember = false) => owner('approval.approve', { id, remember });
const pending = ({ name }) =>
  waitFor('an approval', async () => (await owner('approval.list', {})).findLast(({ agent }) => agent === name));

async function newAgent(policy = 'ask') {
  const { name, token } = await owner('agent.create', { name: `agent-${++agents}`, workspace: 'ops', policy });
  onTestFinished(() => owner('agent.revoke', { agent: name }));
  const client = await stack.client(token);
  const env = { PTYLINE_URL: stack.url, PTYLINE_TOKEN: token };
  return { name, token, env, client, call: (...args) => client.call(...args) };
}

/** The approval that a call waits for, as the owner sees it. */
async function asked(calling) {
  const error = await calling.catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'awaiting_approval' });
  return owner('approval.wait', { id: error.handle, timeoutMs: 0 });
}

beforeAll(async () => {
  world = new SshWorld();
  stack = await Stack.onPostgres(world.env);
  sshd = await world.server();
  await owner('ssh.add', { workspace: 'ops', host: 'box', name: 'far', target: sshd.address });
  fs.writeFileSync(here('secret'), 'abcdef');
});
afterAll(async () => {
  await stack?.close();
  await world?.close();
});

test("a place is reached through one predictable workspace, under the agent's policy there", async () => {
  const agent = await newAgent('observe');
  const read = (caller, workspace) => caller('file.read', { place: 'box', path: 'secret', workspace });
  expect(await outcome(read(agent.call))).toBe('forbidden');
  for (const [workspace, policy] of [
    ['beta', 'auto'],
    ['alpha', 'ask'],
  ]) {
    await owner('workspace.create', { name: workspace });
    await owner('workspace.allowHost', { workspace, host: 'box' });
    await owner('agent.policy', { agent: agent.name, workspace, policy });
  }
  const audited = await auditFromNow(stack.owner);
  expect(await asked(read(agent.call))).toMatchObject({ workspace: 'alpha' });
  await read(agent.call, 'beta');
  await read(owner);
  expect((await audited({ action: 'file.read' })).map(({ workspace }) => workspace)).toEqual(['beta', '@owner']);
  expect(await outcome(agent.call('file.list', { place: 'far' }))).toBe('forbidden');

  const { client: stranger } = await stack.user('stranger', null, { admin: true });
  const told = (place) => stranger.call('file.list', { place }).catch(({ message }) => message.replace(place, ''));
  expect([await told('box'), await told('far')]).toEqual(Array(2).fill(await told('nowhere')));

  await owner('workspace.denyHost', { workspace: 'ops', host: 'box' });
  expect(await outcome(owner('file.list', { place: 'far' }))).toBe('forbidden');
  await owner('workspace.allowHost', { workspace: 'ops', host: 'box' });
});

test('every act waits for one approval, whichever way it comes', async () => {
  const agent = await newAgent();
  const ways = await Promise.all(Object.values(TRANSPORTS).map((connect) => connect(stack, stack.url, agent.token)));
  const [place, path] = ['box', 'secret'];
  for (const [method, input, command] of [
    ['file.stat', {}, 'stat box:secret'],
    ['file.list', { path: '' }, 'list box:~'],
    ['file.read', { path: 'a\nb\u202e' }, String.raw`read box:$'a\nb\xe2\x80\xae'`],
    ['file.mkdir', { path: 'a b', parents: true }, "mkdir --parents box:'a b'"],
    ['file.remove', { recursive: true }, 'remove --recursive box:secret'],
    ['file.move', { to: '$(x)', force: true }, "move --force box:secret to box:'$(x)'"],
    ['file.copy', { toPlace: 'far', to: 'x' }, 'copy box:secret to far:x'],
    ['transfer.download', {}, 'download box:secret'],
    ['transfer.upload', { path: 'x' }, 'upload box:x (any content)'],
  ]) {
    const approvals = await Promise.all(ways.map((call) => asked(call(method, { place, path, ...input }))));
    expect(approvals).toMatchObject(ways.map(() => ({ id: approvals[0].id, kind: 'run', command })));
  }
  const headers = { authorization: `Bearer ${agent.token}` };
  const saved = await fetch(`${stack.url}/api/v1/places/box/file?path=secret`, { headers });
  expect((await saved.json()).error.code).toBe('awaiting_approval');
});

test('an approval covers one act with that content, outlasts the relay, and is remembered for no other', async () => {
  const agent = await newAgent();
  const write = (more) => agent.call('file.write', { place: 'far', path: 'conf', data: 'on\n', force: true, ...more });
  const first = await asked(write());
  expect(first).toMatchObject({
    command: `write --force far:conf (3 bytes, sha256 ${sha256('on\n')})`,
    cwd: `far (${sshd.address}):~`,
    server: `far (${sshd.address})`,
    content: 'on\n',
    files: 'write',
  });
  expect(await stack.ok(['approvals'])).toMatch(
    /wants to change files, in ops[^]*act {6}│ write.*\n {2}content {2}│ on/,
  );
  await approve(first);
  await stack.relay.kill();
  await stack.startRelay();
  await stack.online();
  await waitFor('the agent', () => (agent.client.retryNow(), agent.client.state.status === 'online'));
  for (const other of [{ data: 'off\n' }, { path: 'other' }, { mode: '755' }]) await asked(write(other));
  expect(fs.existsSync(join(sshd.home, 'conf'))).toBe(false);
  expect((await Promise.all([write(), write()].map(outcome))).sort()).toEqual(['awaiting_approval', 'ok']);
  expect(fs.readFileSync(join(sshd.home, 'conf'), 'utf8')).toBe('on\n');

  await owner('approval.deny', { id: (await asked(write())).id, reason: 'Not twice.' });
  await expect(write()).rejects.toMatchObject({ code: 'denied', message: 'owner denied it: Not twice.' });
  await approve(await asked(write()), true);
  await write();
  await write();
  await asked(write({ data: 'On\n' }));
  expect(await owner('approval.rules', {})).toMatchObject([{ kind: 'run', files: 'write', command: first.command }]);

  const list = () => agent.call('file.list', { place: 'far' });
  await approve(await asked(list()));
  await owner('ssh.edit', { profile: 'far', user: 'other' });
  await asked(write());
  await asked(list());
  await owner('ssh.edit', { profile: 'far', target: sshd.address });
});

test('a read goes on to the end of its file, and no further', async () => {
  const agent = await newAgent();
  const read = (offset) => agent.call('file.read', { place: 'box', path: 'secret', offset, length: 3 });
  await approve(await asked(read(0)));
  expect([(await read(0)).data, (await read(3)).data]).toEqual(['abc', 'def']);
  await asked(read(3));
});

test('an upload is held to the content that was approved, and resumes under its approval', async () => {
  const agent = await newAgent();
  const bytes = randomBytes(400_000);
  const file = { kind: 'file', path: '', size: bytes.length };
  const input = { place: 'box', path: 'large', promised: [{ ...file, sha256: sha256(bytes) }] };
  const open = () => openUpload({ url: stack.url, client: agent.client }, input);
  async function send(content, offset, length) {
    const sink = await open();
    await sink.offer({ entries: [file] });
    const last = offset + length === content.length;
    const part = { path: '', offset, length, ...(last && { sha256: sha256(content) }) };
    await sink.write({ parts: [part], bytes: [content.subarray(offset, offset + length)] });
    await sink.end({ how: last ? 'done' : 'pause' });
  }
  await approve(await asked(open()));
  await expect(send(randomBytes(file.size), 0, file.size)).rejects.toThrow('has changed since');
  expect(fs.existsSync(here('large'))).toBe(false);
  await send(bytes, 0, 300_000);
  await send(bytes, 300_000, 100_000);
  expect(sha256(fs.readFileSync(here('large')))).toBe(sha256(bytes));
  await expect.poll(() => outcome(open())).toBe('awaiting_approval');
});

test('cp prints the command that resumes it, and the menu of a terminal there answers', async () => {
  const agent = await newAgent();
  for (const directory of ['site', 'into']) fs.mkdirSync(here(directory));
  fs.writeFileSync(here('site/index.html'), 'hello', { mode: 0o644 });
  await stack.session('watched');
  const terminal = stack.terminal(['attach', 'watched']);
  await terminal.shows('$');
  async function resumeOf(args) {
    const { code, stderr } = await stack.run(args, agent);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`ptyline approvals wait ${(await pending(agent)).id}`)]);
    return /resume with: ptyline (.*)/.exec(stderr)[1].split(' ');
  }
  const args = ['cp', '-r', 'site', 'secret', 'box:into'];
  expect(await resumeOf(args)).toEqual(args);
  await terminal.shows(`${agent.name} asks to change files.`);
  terminal.type('\x1c');
  await terminal.shows('644 ./index.html (5 B)');
  expect(terminal.text).toContain('upload --recursive site to box:into/. (1 file, 5 bytes, sha256');
  const { id } = await pending(agent);
  terminal.type('y');
  await owner('approval.wait', { id });

  const rest = await resumeOf(args);
  expect(rest).toEqual(['cp', '-r', 'secret', 'box:into/.']);
  expect((await approve(await pending(agent))).command).toContain(`(6 bytes, sha256 ${sha256('abcdef')})`);
  await stack.ok(rest, agent);
  expect(fs.readdirSync(here('into'), { recursive: true }).sort()).toEqual(['secret', 'site', 'site/index.html']);
});

test('MCP tools wait for approval, and reach files, commands and sessions on a server', async () => {
  const agent = await newAgent();
  const mcp = await overStdio(stack, { env: { ...stack.env, ...agent.env } });
  const approved = async (...args) => (await Promise.all([mcp.use(...args), pending(agent).then(approve)]))[0];
  expect(await mcp.use('list_places')).toMatchObject({
    hosts: [{ name: 'box', online: true }],
    profiles: [{ name: 'far', target: sshd.address }],
  });
  const file = { place: 'far', path: 'note' };
  const waiting = await mcp.use('write_file', { ...file, content: 'é\n', timeoutMs: 0 });
  expect(waiting).toMatchObject({ status: 'awaiting_approval', approvalId: (await pending(agent)).id });
  expect(await approved('write_file', { ...file, content: 'é\n' })).toMatchObject({ size: 3, sha256: sha256('é\n') });
  expect(await approved('read_file', file)).toMatchObject({ output: 'é\n', size: 3 });
  expect((await approved('list_files', { place: 'far' })).entries).toContainEqual({
    name: 'note',
    kind: 'file',
    size: 3,
  });
  const run = await approved('ssh_run', { profile: 'far', command: 'cat note; echo bad >&2; exit 3' });
  expect(run).toMatchObject({ exitCode: 3, output: 'é\n', stderr: 'bad\n' });
  expect(await mcp.use('wait_run', { runId: run.runId, since: 0 })).toMatchObject({ output: 'é\n', stderr: 'bad\n' });
  const { id: session } = await approved('start_session', { ssh: 'far' });
  await mcp.use('wait_for', { session, prompt: true });
  expect(await approved('exec', { session, command: 'cat note' })).toMatchObject({ output: 'é\n', cwd: sshd.home });

  const auto = await overHttp(stack, stack.url, (await newAgent('auto')).token);
  expect((await auto.error('write_file', { ...file, content: '' })).message).toMatch(/exists.* set force\.$/);
  expect((await auto.error('read_file', { ...file, place: 'nowhere' })).message).toMatch(/See list_places\.$/);
});
