import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { agentAtWork } from '../support/agent.ts';
import { query } from '../support/postgres.ts';
import { readRecording } from '../support/recording.ts';
import { BASH, Stack, waitFor } from '../support/stack.ts';
import { keyringOf, placesInDatabase, placesInSpool } from '../support/stored.ts';
import { outcome } from '../support/wire.ts';

const START = Date.UTC(2025, 0, 1);
const stars = (text) => '*'.repeat(Buffer.byteLength(text));

let stack, local;
const call = (method, input, options) => stack.owner.call(method, input, options);
const exec = (session, command) => call('run.exec', { session, command });
const read = (recording) => readRecording(stack.owner, recording);
const hits = async (text) => (await call('recording.search', { text })).hits;
const eraseText = (text, recording) => call('recording.eraseText', { workspace: 'ops', text, recording });
const load = (name, events, workspace = 'ops') => {
  const header = { version: 2, width: 80, height: 24, timestamp: START / 1000 };
  const cast = [header, ...events].map((line) => JSON.stringify(line)).join('\n');
  return call('recording.import', { name, workspace, cast });
};
const places = async (text) => [...(await placesInDatabase(stack, text)), ...placesInSpool(stack, text)];
const errands = () => query(stack.env.DATABASE_URL, 'select id from errands');

/** A millisecond in which nothing happened. */
async function instant() {
  const time = Date.now() + 1;
  await waitFor('the clock', () => Date.now() > time);
  return new Date(time).toISOString();
}

async function shell(name) {
  await stack.session(name, BASH);
  await call('session.wait', { session: name, prompt: true });
  return name;
}

/** Enough output for a keyframe, with what came before still in its scrollback. */
const PAST_A_KEYFRAME = `yes "$(printf '\\e[0m%.0s' {1..999})" | head -300 | tr -d '\\n'`;

/** Has an agent run a command by an approval that is remembered, and leaves a second one waiting. */
async function approve(agent, command) {
  const run = await agent.run(command);
  const { id } = (await call('approval.list', {})).find(({ runId }) => runId === run.runId);
  await call('approval.approve', { id, remember: true }, { key: id });
  await agent.result(run);
  return agent.run(`${command} again`);
}

beforeAll(async () => {
  stack = await Stack.onPostgres();
  local = await stack.localClient();
});
afterAll(async () => {
  await stack?.close();
});

describe('masking', () => {
  test("keeps a well-known token and a workspace's own out of every table, at the same length", async () => {
    const [token, own] = ['Zq7'.repeat(12), 'ACME-4471-ünï'];
    await stack.ok(['workspace', 'recording', 'ops', '--mask', 'ACME-\\d+-\\S+']);
    const agent = await agentAtWork(stack);
    const { session } = agent;
    const pending = await approve(agent, `echo ghp_${token} ${own}`);
    await call('approval.deny', {
      id: (await call('approval.list', {})).find(({ runId }) => runId === pending.runId).id,
    });
    await local.call('session.step', {
      session,
      agent: 'inner',
      kind: 'command',
      phase: 'start',
      text: `curl ghp_${token}`,
    });
    await exec(session, PAST_A_KEYFRAME);

    // The first half is uploaded before the second is printed.
    writeFileSync(join(agent.directory, 'half'), `ghp_${token.slice(0, 18)}`);
    writeFileSync(join(agent.directory, 'rest'), `\x1b[1m${token.slice(18)}\x1b[m!\n`);
    const { runId } = await call('run.start', { session, command: 'cat half; read -s; cat rest' });
    await stack.shows(session, new RegExp(`^ghp_${token.slice(0, 18)}$`, 'm'));
    expect((await read(session)).text.endsWith(`ghp_${'*'.repeat(18)}`)).toBe(true);
    await call('session.write', { session, data: 'unechoed-81c3\n' });
    await stack.owner.insist('run.wait', { run: runId, untilInput: false });

    const { text, keyframes } = await read(session);
    expect(text).toContain(`\rghp_${stars(token)} ${stars(own)}\r\n`);
    expect(text).toContain(`ghp_${'*'.repeat(18)}\x1b[1m${'*'.repeat(18)}\x1b[m!`);
    expect(keyframes[0]).toContain(`ghp_${stars(token)}`);
    for (const secret of [token.slice(0, 9), '4471-ünï']) {
      // An answer is kept whole for a day, encrypted, so that a repeated call gets the same.
      expect((await placesInDatabase(stack, secret)).filter((place) => place !== 'idempotency.output')).toEqual([]);
      expect(JSON.stringify(await query(stack.env.DATABASE_URL, 'select * from idempotency'))).not.toContain(secret);
    }
    expect(await placesInDatabase(stack, stars(token))).toEqual(
      expect.arrayContaining([
        'approvals.command',
        'audit.details',
        'commands.command',
        'passages.body',
        'rules.command',
      ]),
    );
    expect(await places('unechoed-81c3')).toEqual([]);
  });
});

describe('erasing a text', () => {
  test('takes it from every table and every file of the host, and leaves the rest', async () => {
    const secret = 'Tr0ub4dor-häst';
    const agent = await agentAtWork(stack);
    const { session } = agent;
    mkdirSync(join(stack.directory, secret));
    await stack.session('launched', ['sh', '-c', `echo ${secret}; printf '\\033]0;${secret}\\a'`], {
      cwd: join(stack.directory, secret),
    });
    await call('session.wait', { session: 'launched', exit: true });
    await approve(agent, `echo key=${secret}`);
    await local.call('session.step', {
      session,
      agent: 'inner',
      kind: 'command',
      phase: 'start',
      text: `used ${secret}`,
    });
    await exec(session, PAST_A_KEYFRAME);
    await load('marked', [
      [0, 'm', `login ${secret}`],
      [1, 'o', 'x'],
    ]);
    const before = await read(session);
    await waitFor('a checkpoint', () => placesInSpool(stack, secret).includes('checkpoint'));
    expect(await places(secret)).toEqual(
      expect.arrayContaining([
        ...['approvals.command', 'approvals.sealed_call', 'audit.details', 'chunks.data', 'chunks.keyframe'],
        ...['commands.command', 'idempotency.output', 'passages.body', 'rules.command', 'sessions.report'],
        ...['checkpoint', 'commands.jsonl', 'journal.jsonl', 'log', 'session.json'],
      ]),
    );

    const erased = await stack.json(['erase', '--workspace', 'ops'], { input: `\ufeff${secret}\r\n` });
    expect(erased).toMatchObject({ recordings: 2, commands: 2, pendingHosts: [], redrawn: [] });
    expect(await places(secret)).toEqual([]);
    const after = await read(session);
    expect(after.text).toBe(before.text.replaceAll(secret, stars(secret)));
    expect(after.endCursor).toBe(before.endCursor);
    expect(await hits('key=****')).not.toEqual([]);
    expect(JSON.stringify([await call('session.list', {}), await stack.shows(session, 'key=***')])).not.toContain(
      secret,
    );
    expect(await outcome(call('session.restart', { session: 'launched' }))).toBe('conflict');
    const rows = await stack.json(['audit', '-s', session]);
    expect(rows.filter(({ action }) => action === 'recording.erase')).toMatchObject([
      { actor: { name: 'owner' }, details: { kind: 'text' } },
    ]);

    await exec(session, `echo goes on; ${PAST_A_KEYFRAME}`);
    expect((await read(session)).text).toContain('\rgoes on\r\n');
    expect(await places(secret)).toEqual([]);
    expect(await call('audit.verify', {})).toMatchObject({ ok: true });
  });

  test('asks for it unseen, and keeps to the session that is named', async () => {
    const secret = 'only-here-5521';
    for (const name of ['named', 'neighbour']) await load(name, [[0, 'o', `${secret}\r\n`]]);
    await load('elsewhere', [[0, 'o', `${secret}\r\n`]], 'private');
    const terminal = stack.terminal(['erase', 'named']);
    await terminal.shows('Text to erase:');
    terminal.type(`${secret}\r`);
    expect(String(await terminal.shows('Erased from 1 recording'))).not.toContain(secret);
    const having = async () => (await hits(secret)).map(({ session }) => session).sort();
    expect(await having()).toEqual(['elsewhere', 'neighbour']);
    await eraseText(secret);
    expect(await having()).toEqual(['elsewhere']);
    expect(await outcome(eraseText(secret, 'elsewhere'))).toBe('not_found');
  });

  test('finds it across chunks, colours and lines', async () => {
    const lines = ['first-line-0a1b', 'second-line-2c3d'];
    const filler = '\x1b[0m'.repeat(66_000);
    await load('split', [
      [0, 'o', `${filler}<${lines[0].slice(0, 5)}`],
      [1, 'o', `\x1b[31m${lines[0].slice(5)}\r\n${lines[1]}>\r\n`],
    ]);
    expect(await eraseText(lines.join('\n'), 'split')).toMatchObject({ recordings: 1 });
    expect((await read('split')).text).toBe(`${filler}<*****\x1b[31m**********\r\n${stars(lines[1])}>\r\n`);
    expect([...(await places('line-0a1b')), ...(await places(lines[1]))]).toEqual([]);
  });

  test('says where it was drawn in pieces, which only a stretch takes from a replay', async () => {
    await load('pieces', [
      [0, 'o', 'before\r\n'],
      [5, 'o', '\x1b[7G-half-9e9e\x1b[1Gsecond\r\n'],
      [9, 'o', 'after\r\n'],
    ]);
    const { redrawn } = await eraseText('second-half-9e9e', 'pieces');
    expect(redrawn).toMatchObject([{ session: 'pieces', at: new Date(START + 5000).toISOString() }]);
    expect(await hits('half-9e9e')).toEqual([]);
    await stack.ok(['erase', 'pieces', '--from', '0:04', '--to', '6s']);
    expect(await read('pieces')).toMatchObject({ text: 'before\r\nafter\r\n', causes: ['erased'] });
  });

  test.each([
    [['erase'], 'Name a session'],
    [['erase', 'pieces'], 'No text was given'],
    [['erase', 'pieces', '--text', '** ab **'], 'at least 4 characters'],
    [['erase', 'pieces', '--from', '5s'], 'both --from and --to'],
    [['erase', 'pieces', '--from', '5s', '--to', '1s'], 'ends before it begins'],
  ])('refuses %j', async (args, message) => {
    expect(await stack.error(args)).toMatchObject({ exit: 2, message: expect.stringContaining(message) });
  });
});

describe('erasing a stretch', () => {
  test('leaves a gap, and commands with no text', async () => {
    const agent = await agentAtWork(stack);
    const { session } = agent;
    await exec(session, 'echo kept-before');
    const from = await instant();
    await approve(agent, "printf 'inside-%s\\n\\e]0;inside-title\\a' 77aa");
    await read(session);
    const to = await instant();
    await exec(session, `echo kept-after; ${PAST_A_KEYFRAME}`);
    await read(session);

    expect(await stack.json(['erase', session, '--from', from, '--to', to])).toMatchObject({
      recordings: 1,
      commands: 1,
    });
    expect(await places('inside-')).toEqual([]);
    const { text, causes } = await read(session);
    expect(text).toMatch(/kept-before\r\n.*kept-after\r\n/s);
    expect(causes).toEqual(['erased']);
    expect((await stack.json(['commands', session])).map(({ command }) => command)).toContain('[erased]');
    expect((await stack.shows(session, 'kept-before')).join('\n')).not.toContain('inside-');
    expect(await call('audit.verify', {})).toMatchObject({ ok: true });
  });
});

describe('a host that is away', () => {
  test('erases when it is back, before it uploads what the relay never had', async () => {
    const [secret, unsent] = ['away-secret-3f6d', 'away-stretch-b2b2'];
    const session = await shell('away');
    await exec(session, `echo ${secret}`);
    const { id: stopped } = await stack.session('stopped', ['cat']);
    await read(session);
    await stack.relay.kill();
    await local.call('session.write', { session: stopped, data: `${secret}\n` });
    await local.call('session.wait', { session: stopped, text: [secret] });
    await local.call('session.stop', { session: stopped });
    await local.call('run.exec', { session, command: `echo later ${secret}` });
    const from = await instant();
    await local.call('run.exec', { session, command: `echo ${unsent}` });
    const to = await instant();
    await local.call('run.exec', { session, command: 'echo last' });
    await stack.host.kill();
    await stack.startRelay();

    expect(await eraseText(secret)).toMatchObject({ recordings: 1, pendingHosts: ['box'] });
    expect(await call('recording.eraseStretch', { recording: session, from, to })).toMatchObject({
      pendingHosts: ['box'],
    });
    expect(await placesInDatabase(stack, secret)).toEqual(['errands.sealed_order']);
    const { head, rows } = await call('audit.verify', {});
    await stack.startHost();
    await waitFor('the host to have erased', async () => (await errands()).length === 0);

    const { text, causes } = await read(session);
    expect(text).toContain(`later ${stars(secret)}\r\n`);
    expect(text).toContain('\rlast\r\n');
    expect(causes).toEqual(['erased']);
    expect((await read(stopped)).text).toContain(stars(secret));
    expect([...(await places(secret)), ...(await places(unsent))]).toEqual([]);
    expect(
      await query(stack.env.DATABASE_URL, `select id from audit where id > ${rows} and erasure is not null`),
    ).toHaveLength(0);
    expect(await call('audit.verify', { heads: [head] })).toMatchObject({ ok: true });
  });
});

test('an owner cannot erase what they did in a workspace by moving the session out of it', async () => {
  const { client } = await stack.user('mover', 'operator');
  const { id } = await client.call('session.start', { workspace: 'ops', host: 'box', command: ['echo', 'regretted'] });
  await waitFor('its end', async () =>
    (await call('recording.list', {})).some((r) => r.id === id && r.state === 'ended'),
  );
  await client.call('recording.move', { recording: id, workspace: 'private' });
  const stretch = { recording: id, from: new Date(START).toISOString(), to: new Date().toISOString() };
  const refusal = /was in ops, where you are not an admin/;
  await expect(client.call('recording.eraseStretch', stretch)).rejects.toThrow(refusal);
  await expect(client.call('recording.eraseText', { workspace: 'private', text: 'regretted' })).rejects.toThrow(
    refusal,
  );
  expect(JSON.stringify(await call('audit.list', { action: 'session.start' }))).toContain('regretted');
});

test('a relay completes an erasure that it was making when it stopped', async () => {
  const text = 'half-done-6c6c';
  const { id } = await load('interrupted', [[0, 'o', `${text}\r\n`]]);
  await stack.relay.kill();
  const by = { id: 'u_1', name: 'owner', kind: 'user' };
  const order = { what: { text }, by, workspace: { id: 'w_1', name: 'ops' }, sessions: [id], whole: false };
  const sealed = keyringOf(stack).seal(JSON.stringify(order));
  await query(stack.env.DATABASE_URL, `insert into errands (id, sealed_order) values ('e_1', '${sealed}')`);
  await stack.startRelay();
  await waitFor('the relay to have erased', async () => (await errands()).length === 0);
  expect(await placesInDatabase(stack, text)).toEqual([]);
});

test('a row that is changed to look erased does not verify, and no erasure makes it', async () => {
  const url = stack.env.DATABASE_URL;
  const [{ id }] = await query(
    url,
    "select min(id)::int as id from audit where erasure is not null and workspace_name = 'ops'",
  );
  await query(url, `update audit set details = '{"command":"forged-1234 ****"}' where id = ${id}`);
  expect(await call('audit.verify', {})).toMatchObject({ ok: false, firstBadRow: id });
  expect(await eraseText('forged-1234')).toMatchObject({ auditRows: 1 });
  expect(await call('audit.verify', {})).toMatchObject({ ok: false, firstBadRow: id });
});
