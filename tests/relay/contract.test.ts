import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readEvents } from '../support/events.ts';
import { runNginx, timingOutAfter } from '../support/nginx.ts';
import { BASH, Machine, Stack, waitFor } from '../support/stack.ts';
import { TRANSPORTS } from '../support/transports.ts';
import { TestView } from '../support/view.ts';
import { outcome } from '../support/wire.ts';

const UNTIL_GO = 'touch started; until [ -e go ]; do sleep 0.1; done; rm go started';

let stack;
let count = 0;

beforeAll(async () => {
  stack = await Stack.start({ PTYLINE_HEARTBEAT: '200ms' });
});
afterAll(() => stack?.close());

/** A new agent on a transport, and a shell that it has started. Every answer is held to its method's schema. */
async function agentOn(transport, url = stack.url) {
  const name = `agent-${++count}`;
  const directory = join(stack.directory, name);
  mkdirSync(directory);
  const { token } = await stack.owner.call('agent.create', { name, workspace: 'ops', policy: 'auto' });
  const send = await TRANSPORTS[transport](stack, url, token);
  const call = async (method, input = {}, options = {}) => {
    const output = await send(method, input, options);
    expect(METHODS[method].output.parse(output)).toEqual(output);
    return output;
  };
  const { id: session } = await call('session.start', { name, host: 'box', command: BASH, cwd: directory });
  await call('session.wait', { session, prompt: true });
  return {
    name,
    token,
    directory,
    session,
    call,
    exec: (command, more, options) => call('run.exec', { session, command, ...more }, options),
    file: (path) => readFileSync(join(directory, path), 'utf8'),
    started: () => waitFor('the command to start', () => existsSync(join(directory, 'started'))),
    go: () => writeFileSync(join(directory, 'go'), ''),
  };
}

describe.each(['WebSocket', 'REST', 'SSE', 'MCP'])('an agent over %s', (transport) => {
  let agent, call, session;

  beforeAll(async () => {
    ({ call, session } = agent = await agentOn(transport));
  });

  test('acts under its own name', async () => {
    expect(await call('auth.whoami')).toMatchObject({ name: agent.name, kind: 'agent' });
    expect((await call('session.list')).map(({ id }) => id)).toContain(session);
    expect(await call('session.status', { session: `box/${agent.name}` })).toMatchObject({ id: session });
  });

  test('gets the exit code and text of a command', async () => {
    const word = 'é 漢 "&?#%2F';
    expect(await agent.exec(`printf '\\e[31m%s\\e[m\\n' "$WORD"; (exit 3)`, { env: { WORD: word } })).toMatchObject({
      status: 'done',
      exitCode: 3,
      output: `${word}\n`,
      cwd: agent.directory,
      actor: { name: agent.name },
    });
  });

  test('types, waits and views, with lists, numbers and flags in its input', async () => {
    const { offset } = await call('session.write', { session, data: `printf '\\e[1m%s\\e[m\\n' a+b\\&$((6 * 7))` });
    await call('session.keys', { session, keys: ['Enter'] });
    const text = ['never, ever', 'a\\+b&42'];
    expect(await call('session.wait', { session, text, since: offset })).toMatchObject({ met: true });
    expect(await call('session.wait', { session, text: ['never'], timeoutMs: 0 })).toMatchObject({ met: false });
    const [plain, styled] = await Promise.all([false, true].map((color) => call('session.view', { session, color })));
    expect(plain.lines).toContain('a+b&42');
    expect([plain.spans, styled.spans.flat()]).toEqual([
      undefined,
      expect.arrayContaining([expect.objectContaining({ text: 'a+b&42', bold: true })]),
    ]);
  });

  test('is refused with the same codes', async () => {
    const outcomes = [
      call('session.status', { session: 'none' }),
      call('session.resize', { session, cols: 0, rows: 24 }),
      call('session.start', { host: 'box', command: ['/no/such/program'] }),
      call('session.start', { host: 'box', name: agent.name }),
      call('token.create'),
    ].map(outcome);
    expect(await Promise.all(outcomes)).toEqual([
      'not_found',
      'invalid_input',
      'cannot_execute',
      'conflict',
      'forbidden',
    ]);
  });

  test('runs a command once under a key, which holds on other transports', async () => {
    const [command, key] = ['echo ran >> count', 'the key'];
    const elsewhere = await stack.client(agent.token);
    const runs = await Promise.all([agent.exec(command, {}, { key }), agent.exec(command, {}, { key })]);
    runs.push(await elsewhere.call('run.exec', { session, command }, { key }));
    expect([new Set(runs.map(({ runId }) => runId)).size, agent.file('count')]).toEqual([1, 'ran\n']);
    expect(await outcome(agent.exec('true', {}, { key }))).toBe('conflict');
  });

  test('leaves a command running when it stops waiting, and comes back to it', async () => {
    const [command, key, waiting] = [`${UNTIL_GO}; echo over`, 'left', new AbortController()];
    const abandoned = outcome(agent.exec(command, {}, { key, signal: waiting.signal }));
    await agent.started();
    waiting.abort();
    expect(await abandoned).not.toBe('ok');
    const { runId: run, ...timedOut } = await agent.exec(command, { timeoutMs: 0 }, { key });
    expect(timedOut).toMatchObject({ status: 'running', exitCode: null });

    const news = [];
    const ended = call('run.wait', { run, untilInput: false }, { progress: (each) => news.push(each) });
    // A plain JSON answer has no place for progress.
    if (transport !== 'REST') await waitFor('progress', () => news.length > 1);
    agent.go();
    expect(await ended).toMatchObject({ status: 'done', exitCode: 0, output: 'over\n' });
  });

  test('waits for approval, and is told why it was denied', async () => {
    await call('lease.release', { session });
    await stack.owner.call('agent.policy', { agent: agent.name, workspace: 'ops', policy: 'ask' });
    const answer = async (method, more) => {
      const result = agent.exec('echo asked >> count');
      const { id } = await waitFor('an approval', async () =>
        (await stack.owner.call('approval.list', {})).find((approval) => approval.agent === agent.name),
      );
      expect(agent.file('count')).toBe('ran\n');
      await stack.owner.call(method, { id, ...more });
      return result;
    };
    expect(await answer('approval.deny', { reason: 'Not now' })).toMatchObject({
      status: 'denied',
      reason: expect.stringContaining('Not now'),
    });
    expect(await answer('approval.approve')).toMatchObject({ status: 'done', exitCode: 0 });
    expect(agent.file('count')).toBe('ran\nasked\n');
  });

  test('gets nothing once it is revoked', async () => {
    await stack.owner.call('agent.revoke', { agent: agent.name });
    await expect(call('session.view', { session })).rejects.toThrow(/revoked/);
  });
});

test("a silent command outlasts nginx's read time-out on every transport, and so do an idle stream, host and lease", async () => {
  const { url, log } = await runNginx(stack, { nodes: [stack.url], more: await timingOutAfter(stack, '3s') });
  const agents = await Promise.all(Object.keys(TRANSPORTS).map((transport) => agentOn(transport, url)));
  const [{ token, session }] = agents;
  const stream = readEvents(
    await fetch(`${url}/api/v1/sessions/${session}/stream`, { headers: { authorization: `Bearer ${token}` } }),
  );
  await stream.next('ready');
  const remote = new Machine();
  stack.onClose(() => remote.close());
  const { code } = await stack.owner.call('host.enroll', { name: 'remote' });
  await remote.service(['host', '--url', url, '--code', code]);
  const { id: idle } = await stack.owner.call('session.start', { host: 'remote', command: BASH });
  const person = await stack.client((await stack.owner.call('token.create', {})).token, url);
  const view = await TestView.open(person, idle, { take: 'own' });
  const { epoch, controller } = await stack.owner.call('session.status', { session: idle });
  const results = Promise.allSettled(agents.map(({ exec }) => exec(`${UNTIL_GO}; echo out''lasted`)));
  await Promise.all(agents.map(({ started }) => started()));
  // Twice, since a socket's own ping, every 5 s, would now and then carry it through one.
  for (let round = 0; round < 2; round++) expect((await fetch(`${url}/silent`)).status).toBe(504);
  for (const { go } of agents) go();
  expect(await results).toMatchObject(agents.map(() => ({ value: { exitCode: 0, output: 'outlasted\n' } })));
  await stream.next('output', ({ text }) => text.includes('outlasted'));
  await stream.close();
  view.type('echo still-$((6 * 7))\r');
  await view.shows('still-42');
  expect(await stack.owner.call('session.status', { session: idle })).toMatchObject({
    epoch,
    controller: { view: controller.view },
  });
  // nginx logs a socket when it closes.
  expect(log('inside')).not.toMatch(/ 101 /);
});
