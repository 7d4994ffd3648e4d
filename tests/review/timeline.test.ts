import { describeEvent, Playhead, unpack } from '@ptyline/recording';
import { headlessScreen } from '@ptyline/terminal/headless';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { agentAtWork } from '../support/agent.ts';
import { BASH, Stack, waitFor } from '../support/stack.ts';
import { outputOf, TestView } from '../support/view.ts';
import { outcome } from '../support/wire.ts';

let stack, oncall, outsider;

beforeAll(async () => {
  stack = await Stack.start();
  [oncall, outsider] = [await stack.user('oncall', 'admin'), await stack.user('outsider')];
});
afterAll(() => stack?.close());

async function timeline(client, recording, query = {}) {
  const items = [];
  for (let page; page !== null;) {
    const answer = await client.call('recording.timeline', { recording, page, ...query });
    items.push(...answer.items);
    page = answer.next;
  }
  return items;
}

/** The scrollback and the screen of a player that has sought. */
async function shownAt(client, recording, target) {
  const screen = headlessScreen({ cols: 80, rows: 24 }, 500);
  const tape = async (query) => (await client.call('recording.read', { recording, ...query })).chunks;
  await new Playhead(tape, screen).seek(target);
  const lines = screen.read(500).map(({ text }) => text.trimEnd());
  return lines.join('\n').trimEnd();
}

/** All that the chunks of one read hold. */
async function chunksOf(client, query) {
  const chunks = await Promise.all((await client.call('recording.read', query)).chunks.map(unpack));
  const parts = chunks.flatMap(({ keyframe, entries }) => [keyframe, ...entries.map(({ data }) => data)]);
  return Buffer.concat(parts.filter(Boolean)).toString();
}

describe("an agent's stopped session", () => {
  let agent, items;
  const command = (start) => items.find((item) => item.kind === 'command' && item.command.startsWith(start));

  beforeAll(async () => {
    agent = await agentAtWork(stack);
    const { session } = agent;
    const approved = await agent.run('echo built; (exit 3)');
    await oncall.client.call('approval.approve', { id: approved.approvalId });
    await agent.result(approved);
    const denied = await agent.run('rm -rf build');
    await oncall.client.call('approval.deny', { id: denied.approvalId, reason: 'keep it' });
    await agent.person('seq 300000');
    const long = await stack.owner.call('run.start', { session, command: 'echo reading; head -1' });
    await stack.shows(session, /^reading/m);
    await stack.owner.call('lease.grant', { session, to: 'oncall' });
    const step = { kind: 'edit', phase: 'end', text: 'app.conf' };
    await (await stack.localClient()).call('session.step', { session, agent: 'inner', ...step });
    await oncall.client.call('session.write', { session, data: 'an answer\r' });
    await stack.owner.call('run.wait', { run: long.runId, untilInput: false });
    await stack.owner.call('session.stop', { session });
    items = await timeline(oncall.client, session);
  });

  test('has a summary', async () => {
    const summary = await oncall.client.call('recording.describe', { recording: 'box/shell-1' });
    expect(summary).toMatchObject({ state: 'ended', commands: 3, failures: 1, approvals: { approved: 1, denied: 1 } });
    expect(summary.actors).toMatchObject([
      { name: 'owner', commands: 2, failures: 0 },
      { name: agent.name, commands: 1, failures: 1 },
      { name: 'oncall', commands: 0, typedBytes: 10 },
      { name: 'local:inner', kind: 'agent' },
    ]);
  });

  test('has a timeline in order, whatever the size of a page', async () => {
    const told = items.map((item) =>
      item.kind === 'command' ? `${item.actor.name}$ ${item.command} = ${item.exitCode}` : describeEvent(item).text,
    );
    expect(told.filter((line) => !/control|program/.test(line))).toEqual([
      'owner started the session',
      `${agent.name} asked for approval`,
      `oncall approved a request from ${agent.name}`,
      `${agent.name}$ echo built; (exit 3) = 3`,
      `${agent.name} asked for approval`,
      `oncall denied a request from ${agent.name}: keep it`,
      'owner$ seq 300000 = 0',
      'owner$ echo reading; head -1 = 0',
      'owner stopped the session',
    ]);
    expect(told).toContain('owner gave control to oncall');
    expect(await timeline(oncall.client, agent.session, { limit: 1 })).toEqual(items);
  });

  test('opens a long command to who typed and what an agent reported', async () => {
    const { cursor, inside } = command('echo reading');
    const inner = await timeline(oncall.client, agent.session, { within: cursor });
    expect(inner).toMatchObject([
      { kind: 'step', actor: { name: 'local:inner' }, step: { kind: 'edit', text: 'app.conf' } },
      { kind: 'typing', actor: { name: 'oncall' }, bytes: 10 },
    ]);
    expect([inside, command('seq').inside]).toEqual([2, 0]);
    expect(await shownAt(oncall.client, agent.session, { cursor: inner[0].cursor })).toMatch(/\nreading$/);
  });

  test("gives a command's output as text, and its screen", async () => {
    const text = ({ offset, endOffset }, more) =>
      oncall.client.call('recording.text', { recording: agent.session, since: offset, until: endOffset, ...more });
    expect(await text(command('echo built'))).toEqual({ text: 'built\n', truncated: false });
    const long = await text(command('seq'), { maxChars: 200 });
    expect(long).toEqual({
      text: expect.stringMatching(/^1\n2\n[\d\n]+\[… cut.*\n[\d\n]+\n300000\n$/),
      truncated: true,
    });
    expect(long.text.length).toBeLessThanOrEqual(200);
    expect(await shownAt(oncall.client, agent.session, { cursor: command('seq').endCursor })).toMatch(
      /299999\n300000$/,
    );
  });

  test('lists its commands among those of other sessions', async () => {
    await stack.session('other');
    await stack.owner.call('session.wait', { session: 'other', prompt: true });
    await stack.owner.call('run.exec', { session: 'other', command: 'false' });
    const listed = async (args, who = oncall) =>
      (await stack.json(['commands', ...args], who)).map(({ session, command }) => `${session}: ${command}`);
    expect(await listed(['--failed'])).toEqual(['shell-1: echo built; (exit 3)', 'other: false']);
    expect(await listed(['--actor', 'OWNER', '--limit', '2'])).toEqual([
      'shell-1: echo reading; head -1',
      'other: false',
    ]);
    expect(await listed(['shell-1', '--since', '1h'])).toHaveLength(3);
    expect(await listed(['--local', '--failed'], {})).toEqual(['other: false']);
    expect(await listed([], outsider)).toEqual([]);
    const first = await oncall.client.call('command.history', { limit: 3 });
    expect(await oncall.client.call('command.history', { page: first.next })).toMatchObject({
      commands: [{ exitCode: 3, cwd: agent.directory, actor: { name: agent.name, kind: 'agent' } }],
      next: null,
    });
    expect(await outcome(oncall.client.call('command.history', { page: 'second' }))).toBe('invalid_input');
  });

  test('audits its reading, once for a visit', async () => {
    const rows = await stack.owner.call('audit.list', { session: agent.session, action: 'recording.read' });
    expect(rows.map(({ actor }) => actor.name)).toEqual(['oncall']);
  });

  test('moves to a workspace that its host is closed to, which opens no shell there', async () => {
    await stack.owner.call('workspace.create', { name: 'review' });
    await stack.owner.call('workspace.add', { workspace: 'review', user: 'outsider', role: 'admin' });
    const move = (recording) => outcome(stack.owner.call('recording.move', { recording, workspace: 'review' }));
    expect(await move('other')).toBe('conflict');
    await stack.owner.call('run.exec', { session: 'other', command: 'exit' });
    await stack.owner.call('session.status', { session: 'other' });
    expect([await move('shell-1'), await move('other')]).toEqual(['ok', 'ok']);
    expect((await outsider.client.call('recording.list', {})).map(({ name }) => name)).toEqual(['shell-1', 'other']);
    expect(await outcome(oncall.client.call('recording.read', { recording: agent.session }))).toBe('not_found');
    expect(await outcome(outsider.client.call('session.restart', { session: 'other' }))).toBe('forbidden');
  });
});

describe('a session that was moved without its history', () => {
  let session, earlier;
  const exec = (command) => stack.owner.call('run.exec', { session, command });

  beforeAll(async () => {
    ({ id: session } = await stack.session('floored', BASH, { workspace: 'private' }));
    await stack.owner.call('session.wait', { session, prompt: true });
    earlier = await exec('echo before-floor; seq 30');
    await exec('echo present');
    await stack.ok(['move', '-s', 'floored', 'ops', '--no-history']);
    await exec('echo after-floor');
  });

  test('shows others the present and what follows, by every way of reading', async () => {
    const readings = async (client) => {
      const call = async (method, input) => JSON.stringify(await client.call(method, input).catch(String));
      const view = await TestView.open(client, session, { readOnly: true });
      view.view.close();
      const recording = session;
      const exported = async (format) => {
        const token = client === oncall.client ? oncall : {};
        return stack.ok(['export', session, '--format', format], token);
      };
      return {
        keyframe: Buffer.from(view.keyframes[0].data).toString(),
        output: (await outputOf(client, session)).toString(),
        scrollback: await call('session.view', { session, scrollback: 100 }),
        since: await call('session.view', { session, since: 0 }),
        wait: await call('session.wait', { session, text: ['before-floor'], since: 0, timeoutMs: 0 }),
        run: await call('run.wait', { run: earlier.runId, since: 0 }),
        commands: await call('command.list', { session }),
        history: await call('command.history', { session }),
        audit: await call('audit.list', { session }),
        timeline: await call('recording.timeline', { recording }),
        text: await call('recording.text', { recording }),
        search: await call('recording.search', { recording, text: '-floor' }),
        seek: await chunksOf(client, { recording, time: Date.now() }),
        play: await chunksOf(client, { recording, after: 0 }),
        cast: await exported('cast'),
      };
    };
    const having = (all, text) => Object.keys(all).filter((way) => all[way].includes(text));
    const [own, other] = [await readings(stack.owner), await readings(oncall.client)];
    expect(having(own, 'before-floor')).toEqual(Object.keys(own));
    expect(having(other, 'before-floor')).toEqual([]);
    expect(having(other, 'after-floor')).toEqual(Object.keys(other).filter((way) => way !== 'run'));
    expect(await shownAt(oncall.client, session, { time: Date.now() })).toMatch(/present\n[^]*after-floor\n/);
  });

  test('gives a view that asks to resume from below the floor a keyframe instead', async () => {
    const frames = [];
    const channel = oncall.client.openChannel((frame) => frames.push(frame.type));
    await oncall.client.call('view.attach', {
      session,
      channel,
      view: 'v',
      cols: 80,
      rows: 24,
      cursor: 0,
      readOnly: true,
    });
    expect(await waitFor('a frame', () => frames[0])).toBe('keyframe');
  });

  test('keeps from others the end of a command that began below the floor', async () => {
    const { id: across } = await stack.session('across', BASH, { workspace: 'private' });
    await stack.owner.call('session.wait', { session: across, prompt: true });
    await stack.ok(['run', across, 'printf "%s-run\\n" has; read # typed-below']);
    await stack.owner.call('session.wait', { session: across, text: ['has-run'] });
    await stack.ok(['move', '-s', across, 'ops', '--no-history']);
    await stack.ok(['send-key', '-s', across, 'Enter']);
    await stack.owner.call('session.wait', { session: across, prompt: true });
    await stack.owner.call('run.exec', { session: across, command: 'true' });
    const ended = async (client) =>
      (await client.call('audit.list', { session: across, action: 'command.end' })).map((row) => row.details.command);
    expect(await ended(stack.owner)).toEqual([expect.stringContaining('typed-below'), 'true']);
    expect(await ended(oncall.client)).toEqual(['true']);
  });

  test('can be shown whole again only by its owner, and not be hidden from its own workspace', async () => {
    const move = (client, history) => outcome(client.call('session.move', { session, workspace: 'ops', history }));
    expect([await move(oncall.client, true), await move(stack.owner, false)]).toEqual(['forbidden', 'conflict']);
    expect(await move(stack.owner, true)).toBe('ok');
    expect((await outputOf(oncall.client, session)).toString()).toContain('before-floor');
  });
});
