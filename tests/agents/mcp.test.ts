import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { overHttp, overStdio } from '../support/mcp.ts';
import { BIN, Stack, waitFor } from '../support/stack.ts';

const MENU = `
import curses
FRUIT = ['apple', 'banana', 'cherry']
def choose(screen):
    at = 0
    while True:
        for row, name in enumerate(FRUIT):
            screen.addstr(row, 0, name, curses.A_REVERSE if row == at else 0)
        key = screen.getch()
        if key == 10:
            return FRUIT[at]
        at += (key == curses.KEY_DOWN) - (key == curses.KEY_UP)
print('chose', curses.wrapper(choose))
`;

let stack, auto;

const newAgent = (name, policy) => stack.owner.call('agent.create', { name, workspace: 'ops', policy });
const envOf = ({ token }) => ({ ...stack.env, PTYLINE_URL: stack.url, PTYLINE_TOKEN: token });
const status = (session) => stack.owner.call('session.status', { session });
const pending = (agent) =>
  waitFor('an approval', async () =>
    (await stack.owner.call('approval.list', {})).find((each) => each.agent === agent),
  );
const asksForControl = (session) => waitFor('a request', async () => (await status(session)).requests.length > 0);

beforeAll(async () => {
  stack = await Stack.onPostgres({ PTYLINE_HEARTBEAT: '100ms' });
  writeFileSync(join(stack.directory, 'menu.py'), MENU);
  auto = await newAgent('robot', 'auto');
});
afterAll(() => stack?.close());

describe.concurrent.each([
  ['stdio', (agent) => overStdio(stack, { env: envOf(agent) }, 'legacy')],
  ['http', (agent) => overHttp(stack, stack.url, agent.token, 'modern')],
])('over %s', (name, connect) => {
  test('an agent is approved, drives three programs and is interrupted', async ({ expect }) => {
    const mcp = await connect(await newAgent(name, 'ask'));
    const session = name;
    const approve = async () => stack.owner.call('approval.approve', { id: (await pending(name)).id });

    const start = { name, command: ['bash'], cwd: stack.directory };
    const asked = await mcp.use('start_session', { ...start, timeoutMs: 0 });
    expect(asked).toMatchObject({ state: 'awaiting_approval', approvalId: (await pending(name)).id });
    const [started] = await Promise.all([
      mcp.use('start_session', { ...start, approvalId: asked.approvalId }),
      approve(),
    ]);
    expect(started).toMatchObject({ name, host: 'box', state: 'running' });

    const said = [];
    const running = mcp.use(
      'exec',
      { session, command: 'echo $((6 * 7)); (exit 3)' },
      { onprogress: ({ message }) => said.push(message) },
    );
    await waitFor('progress', () => said.some((message) => /approv/.test(message)));
    await approve();
    expect(await running).toMatchObject({ status: 'done', exitCode: 3, output: expect.stringMatching(/^42\n?$/) });

    const refused = mcp.use('exec', { session, command: 'touch forbidden' });
    await stack.owner.call('approval.deny', { id: (await pending(name)).id, reason: 'not today' });
    expect(await refused).toMatchObject({ status: 'denied', reason: expect.stringContaining('not today') });
    expect(existsSync(join(stack.directory, 'forbidden'))).toBe(false);

    const opening = mcp.use('type', { session, text: `vim -u NONE -n ${name}.txt\n`, waitFor: '\\[New' });
    await asksForControl(session);
    await stack.owner.call('lease.grant', { session, to: name });
    expect(await opening).toMatchObject({ met: true });
    await mcp.use('type', { session, text: 'ifirst\nsecond', keys: ['Escape'] });
    await mcp.use('type', { session, text: ':wq\n' });
    expect(await mcp.use('wait_for', { session, prompt: true })).toMatchObject({ met: true });
    expect(readFileSync(join(stack.directory, `${name}.txt`), 'utf8')).toBe('first\nsecond\n');

    const question = await mcp.use('exec', { session, command: `python3 -c 'print(input("Name? ").upper())'` });
    expect(question).toMatchObject({ status: 'running', waitingForInput: true });
    await mcp.use('type', { session, text: 'ada\n' });
    expect(await mcp.use('wait_run', { runId: question.runId })).toMatchObject({
      exitCode: 0,
      output: expect.stringContaining('ADA'),
    });

    const highlighted = async () => (await mcp.use('view_screen', { session })).highlighted;
    await mcp.use('type', { session, text: 'python3 menu.py\n', waitFor: 'cherry' });
    await expect.poll(highlighted).toEqual(['row 0: apple']);
    await mcp.use('type', { session, keys: ['Down'] });
    await expect.poll(highlighted).toEqual(['row 1: banana']);
    const [image] = (await mcp.result('screenshot', { session })).content;
    expect([image.mimeType, Buffer.from(image.data, 'base64').toString('latin1', 1, 4)]).toEqual(['image/png', 'PNG']);
    expect(await mcp.use('type', { session, keys: ['Enter'], waitFor: 'chose banana' })).toMatchObject({ met: true });
    await mcp.use('wait_for', { session, prompt: true });

    const sleeping = mcp.use('exec', { session, command: 'sleep 600' });
    await waitFor('the command', async () => (await status(session)).running?.command === 'sleep 600');
    await stack.owner.call('lease.take', { session });
    expect(await sleeping).toMatchObject({ takenOverBy: 'owner', hint: expect.stringContaining('request_control') });
    expect(await mcp.error('type', { session, keys: ['Ctrl-C'] })).toMatchObject({
      code: 'taken_over',
      message: expect.stringMatching(/^owner took over.*request_control/),
    });
    const back = mcp.use('request_control', { session });
    await asksForControl(session);
    await stack.owner.call('lease.handBack', { session });
    expect(await back).not.toHaveProperty('takenOverBy');
    await mcp.use('type', { session, keys: ['Ctrl-C'] });
    expect(await mcp.use('wait_for', { session, prompt: true })).toMatchObject({ met: true });
  });
});

describe('an agent that has to ask', () => {
  let mcp;
  beforeAll(async () => {
    mcp = await overHttp(stack, stack.url, (await newAgent('typist', 'ask')).token);
  });

  /** Resolves once the agent is waiting. */
  async function typeInto(session, options = {}) {
    await stack.session(session, ['cat']);
    let waiting = false;
    const onprogress = ({ message }) => (waiting ||= message.includes('control'));
    const answer = mcp.result('type', { session, text: 'late' }, { ...options, onprogress });
    await waitFor('it to wait', () => waiting);
    return { answer };
  }

  test('types nothing if the screen has changed meanwhile', async () => {
    const { answer } = await typeInto('changed');
    await stack.owner.call('session.write', { session: 'changed', data: 'mine' });
    await stack.shows('changed', 'mine');
    await stack.owner.call('lease.grant', { session: 'changed', to: 'typist' });
    expect((await answer).structuredContent.error.code).toBe('input_late');
    expect((await mcp.use('view_screen', { session: 'changed' })).screen).toBe('mine');
  });

  test('hears why a start was denied between two calls', async () => {
    const { approvalId: id } = await mcp.use('start_session', { timeoutMs: 0 });
    await stack.owner.call('approval.deny', { id, reason: 'Not here. Use --dry-run.' });
    expect((await mcp.error('start_session', { approvalId: id })).message).toContain('Not here. Use --dry-run.');
  });

  test('is told when its request for control is declined', async () => {
    const { answer } = await typeInto('declined');
    await stack.owner.call('lease.deny', { session: 'declined', to: 'typist' });
    expect((await answer).structuredContent.error.code).toBe('denied');
  });
});

describe('/mcp', () => {
  const post = (headers, message = { id: 1, method: 'tools/list' }) =>
    fetch(`${stack.url}/mcp`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
  const bearer = ({ token }) => ({ authorization: `Bearer ${token}` });

  test("takes only an agent's bearer token", async () => {
    const { relayId } = await stack.owner.ready();
    const cookie = { cookie: `ptyline_${relayId}=${auto.token}`, origin: stack.url };
    for (const headers of [{}, bearer({ token: 'wrong' }), cookie]) {
      const response = await post(headers);
      expect([response.status, response.headers.get('www-authenticate')]).toEqual([401, 'Bearer realm="ptyline"']);
    }
    expect((await post(bearer(await stack.owner.call('token.create', {})))).status).toBe(403);
  });

  test.each(['2024-11-05', '2025-03-26', '2025-06-18'])('speaks %s', async (protocolVersion) => {
    const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'old', version: '1' } };
    const response = await post(bearer(auto), { id: 1, method: 'initialize', params });
    expect(await response.text()).toContain(`"protocolVersion":"${protocolVersion}"`);
  });

  test('keeps a silent wait alive with no progress token, until its own client cancels it', async () => {
    await stack.session('silent', ['cat']);
    const from = (label) => ({ ...bearer(auto), 'mcp-session-id': label });
    const params = { name: 'wait_for', arguments: { session: 'silent', text: 'done', timeoutMs: 600_000 } };
    const [cancelled, other] = await Promise.all(
      ['one', 'two'].map((label) => post(from(label), { id: 7, method: 'tools/call', params })),
    );
    expect(cancelled.headers.get('x-accel-buffering')).toBe('no');
    const reader = cancelled.body.pipeThrough(new TextDecoderStream()).getReader();
    expect((await reader.read()).value).toMatch(/^: /);
    await post(from('one'), { method: 'notifications/cancelled', params: { requestId: 7 } });
    for (let read; !(read = await reader.read()).done;) expect(read.value).toMatch(/^: /);
    await stack.owner.call('session.write', { session: 'silent', data: 'done' });
    expect(await other.text()).toContain('"met":true');
  });

  test('lists its tools in under 12 KB, and answers mistakes in terms of them', async () => {
    const mcp = await overHttp(stack, stack.url, auto.token);
    expect(Buffer.byteLength(JSON.stringify(mcp.tools))).toBeLessThan(12_000);
    expect(mcp.tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name)).toEqual([
      'list_sessions',
      'wait_run',
      'view_screen',
      'screenshot',
      'wait_for',
      'list_places',
      'list_files',
      'read_file',
      'read_notes',
      'list_methods',
    ]);
    expect(await mcp.error('view_screen', { session: 'nowhere' })).toEqual({
      code: 'not_found',
      message: 'There is no session "nowhere" that you can see. See list_sessions.',
    });
    expect((await mcp.error('exec', { session: 'x', command: 'true', timeout: 5 })).message).toContain('"timeout"');
    expect((await mcp.error('call', { method: 'session.nope' })).message).toContain('list_methods');
    expect((await mcp.error('call', { method: 'token.create' })).code).toBe('forbidden');
    expect((await mcp.use('list_methods', { method: 'session.signal' })).input.required).toEqual(['session', 'signal']);
  });
});

describe('ptyline mcp', () => {
  test("never uses a person's login or token", async () => {
    const [stored, own] = await Promise.all([
      stack.run(['mcp']),
      stack.run(['mcp'], { env: envOf(await stack.owner.call('token.create', {})) }),
    ]);
    expect(stored).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('agent setup') });
    expect(own).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining("owner's own") });
  });

  test('starts with the relay down, outlasts its restart, and runs a command once', async () => {
    const cwd = join(stack.directory, 'project');
    mkdirSync(cwd);
    await stack.relay.kill();
    const mcp = await overStdio(stack, { env: envOf(auto), cwd }, 'modern');
    await stack.startRelay();
    await stack.online();
    expect(await mcp.use('start_session', { name: 'lasting' })).toMatchObject({ cwd });

    const command = 'echo ran >> count; until [ -e go ]; do sleep 0.05; done; cat count';
    const running = mcp.use('exec', { session: 'lasting', command, timeoutMs: 100_000 }, { timeout: 110_000 });
    await waitFor('it to begin', () => existsSync(join(cwd, 'count')));
    await Promise.all([stack.relay.kill(), stack.host.kill()]);
    writeFileSync(join(cwd, 'go'), '');
    await stack.startRelay();
    await stack.startHost();
    expect(await running).toMatchObject({ exitCode: 0, output: expect.stringMatching(/^ran\n?$/) });
  });
});

describe('the guide', () => {
  let guide;
  const examples = (language) =>
    [...guide.matchAll(/```(\w+)\n([^]*?)```/g)].filter(([, each]) => each === language).map(([, , body]) => body);
  beforeAll(async () => {
    guide = await (await fetch(`${stack.url}/api/agent/skill.md`)).text();
  });

  test('names every method that an agent can call, briefly', () => {
    for (const [name, { agents, rest }] of Object.entries(METHODS))
      expect(guide.includes(`\`${name}(`), name).toBe(Boolean(agents && rest));
    expect(guide.length).toBeLessThan(10_000);
  });

  test('has tool examples that run', async () => {
    const mcp = await overHttp(stack, stack.url, auto.token);
    const results = [];
    for (const [, name, input] of examples('mcp')[0].matchAll(/^(\w+) (.*)$/gm))
      results.push(await mcp.use(name, JSON.parse(input)));
    expect(results[1].output.trim()).toBe('42');
    expect(results.filter((result) => 'met' in result).map(({ met }) => met)).toEqual([true, true]);
  });

  test('has shell examples that run', async () => {
    const script = `ptyline() { '${process.execPath}' '${BIN}' "$@"; }\n${examples('sh').join('')}`;
    const { stdout } = await promisify(execFile)('bash', ['-ec', script], { env: envOf(auto), cwd: stack.directory });
    expect(stdout).toMatch(/^42$[^]*^1024$[^]*"output":"42/m);
  });
});
