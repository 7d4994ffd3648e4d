import { connectToHost } from '@ptyline/client/node';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Proxy } from '../support/proxy.ts';
import { SHELLS, startShell, until } from '../support/shells.ts';
import { Stack, waitFor } from '../support/stack.ts';

let stack;
beforeAll(async () => {
  stack = await Stack.onPostgres();
});
afterAll(() => stack?.close());

const start = (name = 'bash') => startShell(stack, stack.owner, name, { host: 'box', workspace: 'ops' });

describe.concurrent('the command line', () => {
  test("exec prints the output, and exits with the command's code, or 125", async ({ expect }) => {
    const { session, home } = await start();
    expect(await stack.run(['exec', session, 'echo out; (exit 7)'])).toMatchObject({
      code: 7,
      stdout: 'out\n',
      stderr: '',
    });
    const words = ['sh', '-c', 'echo "$PWD $A $0"', 'two words'];
    expect(await stack.json(['exec', '-s', session, '--cwd', '/usr', '--env', 'A=1', '--', ...words])).toMatchObject({
      status: 'done',
      exitCode: 0,
      output: '/usr 1 two words\n',
      cwd: home,
      truncated: false,
    });
    expect(await stack.error(['exec', session, 'echo "open'])).toMatchObject({ code: 'invalid_input', exit: 125 });
    expect(await stack.ok(['commands', session])).toMatch(
      /owner +7 +[\d.]+ m?s +\S+ +echo out; \(exit 7\)\n.*owner +0 +[\d.]+ m?s +\/usr +sh -c/,
    );
  });

  test('a time-out leaves it running, and run-wait goes on from there with progress', async ({ expect }) => {
    const shell = await start();
    const command = `${until('go', 'first')}; ${until('end', 'second')}`;
    const late = await stack.run(['exec', shell.session, '--timeout', '0', command]);
    const [, runId] = /still running\. Resume with: ptyline run-wait (\S+)/.exec(late.stderr);
    expect(late.code).toBe(124);
    const waiter = stack.spawn(['run-wait', runId]);
    shell.create('go');
    await waitFor('progress', () => waiter.stderr.includes('… second'));
    shell.create('end');
    expect([await waiter.done, late.stdout + waiter.stdout]).toEqual([0, 'first\nsecond\n']);
  });

  test('run returns a handle, for run-wait, run-status and run-cancel', async ({ expect }) => {
    const { session } = await start();
    const { runId, status } = await stack.json(['run', session, 'read -p "Sure? "']);
    expect(status).toBe('running');
    expect(await stack.run(['run-wait', runId])).toMatchObject({
      code: 124,
      stdout: 'Sure? ',
      stderr: expect.stringContaining('seems to be waiting for input'),
    });
    expect(await stack.ok(['run-cancel', runId])).toBe('cancelled\n');
    expect(await stack.ok(['run-status', runId])).toMatch(/^status: cancelled\n[^]*^exit_code: 130$/m);
  });

  test('a run that awaits approval gives its handle and how to resume it', async ({ expect }) => {
    const { session } = await start();
    const { token } = await stack.owner.call('agent.create', { name: 'asker', workspace: 'ops' });
    const agent = { env: { PTYLINE_URL: stack.url, PTYLINE_TOKEN: token } };
    const asked = await stack.run(['run', session, 'echo allowed'], agent);
    const runId = asked.stdout.trim();
    const stderr = expect.stringContaining(`Resume with: ptyline run-wait ${runId}`);
    expect(asked).toMatchObject({ code: 0, stderr });
    expect(await stack.run(['exec', session, '--timeout', '0', 'echo allowed'], agent)).toMatchObject({
      code: 124,
      stderr,
    });
    const { approvalId } = await stack.owner.call('run.status', { run: runId });
    await stack.owner.call('approval.approve', { id: approvalId });
    expect(await stack.ok(['run-wait', runId], agent)).toBe('allowed\n');
  });
});

describe.concurrent('a run', () => {
  test('has long output cut in the middle, and following the notices reads all of it', async ({ expect }) => {
    const shell = await start();
    let page = await shell.exec('seq 3000', { maxChars: 4000 });
    expect(page).toMatchObject({ truncated: true, output: expect.stringMatching(/^1\n[^]*\n3000\n$/) });
    let all = '';
    while (page.truncated) {
      const [, opening, since] = /^([^]*)\[… cut\. Read on with: ptyline run-wait \S+ --since (\d+)\]\n/.exec(
        page.output,
      );
      expect(page.output.length).toBeLessThanOrEqual(4000);
      all += opening;
      page = await shell.wait(page, { since: Number(since), maxChars: 4000 });
    }
    expect(all + page.output).toBe(Array.from({ length: 3000 }, (_, index) => `${index + 1}\n`).join(''));
    expect((await shell.exec('seq 700000')).output).toMatch(/^1\n2\n[^]*\[… cut[^]*\n699999\n700000\n$/);
  });

  test('tells its agent of a takeover once, and can then be waited for', async ({ expect }) => {
    const shell = await start();
    const { session } = shell;
    const { token } = await stack.owner.call('agent.create', { name: 'free', workspace: 'ops', policy: 'auto' });
    const agent = await stack.client(token);
    const waiting = agent.call('run.exec', { session, command: until('go') });
    await shell.shows(/^waiting$/m);
    await stack.owner.call('lease.take', { session });
    const { runId: run, ...told } = await waiting;
    expect(told).toMatchObject({ status: 'running', takenOverBy: 'owner', output: 'waiting\n' });
    await expect(agent.call('run.cancel', { run })).rejects.toMatchObject({ code: 'taken_over' });
    const progress = () => shell.create('go');
    expect(await agent.call('run.wait', { run }, { progress })).toMatchObject({ status: 'done', takenOverBy: 'owner' });
  });

  test.for(SHELLS)('in %s happens once when the link drops and the client retries', async (name, { expect }) => {
    const shell = await start(name);
    const proxy = await Proxy.to(stack.url, stack);
    const client = await stack.client((await stack.owner.call('token.create', {})).token, proxy.url);
    const input = { session: shell.session, command: `echo once >>count; ${until('go')}` };
    const answer = client.insist('run.exec', input, { key: name });
    await shell.shows(/^waiting$/m);
    proxy.cut();
    shell.create('go');
    expect(await answer).toMatchObject({ status: 'done', exitCode: 0, output: 'waiting\n' });
    expect(shell.file('count')).toBe('once\n');
    await expect(client.call('run.exec', { ...input, command: 'true' }, { key: name })).rejects.toMatchObject({
      code: 'conflict',
    });
    await expect(client.call('run.exec', input, { age: 60_000 })).rejects.toMatchObject({ code: 'input_late' });
  });
});

test("an agent's steps are journaled as its own word, and end with its command", async () => {
  const shell = await start();
  const { session } = shell;
  const run = await shell.run(until('go'));
  const hook = connectToHost(join(stack.home, 'host.sock'), { agent: 'claude' });
  stack.onClose(() => hook.close());
  const step = { kind: 'command', phase: 'end', text: 'npm test', exitCode: 1 };
  await hook.call('session.step', { session, agent: 'claude', ...step });
  expect((await hook.call('session.status', { session })).step).toMatchObject({ agent: 'claude', ...step });
  await expect
    .poll(() => stack.owner.call('audit.list', { session, action: 'session.step' }))
    .toMatchObject([{ actor: { name: 'local:claude', kind: 'agent' }, details: { ...step, reportedBy: 'agent' } }]);
  shell.create('go');
  await shell.wait(run);
  expect((await hook.call('session.status', { session })).step).toBeNull();
});

test('runs outlast kill -9 of relay and host, and one that no shell took is lost and never runs', async () => {
  const shells = await Promise.all(SHELLS.map(start));
  const frozen = await Promise.all(SHELLS.map(start));
  const command = `echo once >>count; ${until('go')}; touch ended; sh -c 'echo last; exit 6'`;
  const runs = await Promise.all(shells.map((shell) => shell.run(command, { key: shell.session })));
  await Promise.all(shells.map((shell) => shell.shows(/^waiting$/m)));
  const waiter = stack.spawn(['run-wait', runs[0].runId, '--timeout', '100']);
  await waitFor('the waiter to be connected', () => waiter.stderr.includes('waiting'));

  for (const { pid, session, run } of frozen) {
    process.kill(pid, 'SIGSTOP');
    run('touch made', { key: session }).catch(() => {});
    await expect.poll(async () => (await stack.owner.call('session.status', { session })).shell.atPrompt).toBe(false);
  }
  await Promise.all([stack.relay.kill(), stack.host.kill()]);
  for (const shell of shells) shell.create('go');
  await waitFor('the commands to go on', () => shells.every((shell) => shell.file('ended') !== null));
  await stack.startRelay();
  await stack.startHost();
  await stack.online();

  expect([await waiter.done, waiter.stdout]).toEqual([6, 'waiting\nlast\n']);
  for (const [index, shell] of shells.entries()) {
    const again = await shell.exec(command, {}, { key: shell.session });
    expect(again).toMatchObject({ runId: runs[index].runId, status: 'done', exitCode: 6, output: 'waiting\nlast\n' });
    expect(shell.file('count')).toBe('once\n');
    await expect
      .poll(() => stack.owner.call('audit.list', { session: shell.session, action: 'command' }))
      .toMatchObject([{ action: 'command.start' }, { action: 'command.end', actor: { name: 'owner' } }]);
  }
  for (const shell of frozen) {
    expect(await shell.exec('touch made', {}, { key: shell.session })).toMatchObject({
      status: 'lost',
      exitCode: null,
    });
    process.kill(shell.pid, 'SIGCONT');
    expect([(await shell.exec('echo next')).output, shell.file('made')]).toEqual(['next\n', null]);
  }
});
