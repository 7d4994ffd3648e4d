import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { answerOf, ASSISTANT, changedTurn } from '@ptyline/protocol';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { Postgres, query } from '../support/postgres.ts';
import { receiver } from '../support/receivers.ts';
import { BASH, Stack, waitFor } from '../support/stack.ts';
import { placesInDatabase } from '../support/stored.ts';
import { auditFromNow, outcome, summary, Wire } from '../support/wire.ts';

const TOKEN = `ghp_${'a1B2c3'.repeat(6)}`;
let server, stack, models, owner, alice, bob;
let count = 0;

beforeAll(async () => {
  [server, models] = await Promise.all([Postgres.start(), mockModels()]);
  stack = await Stack.start({ ...models.env, PTYLINE_AI_RATE: '1000', DATABASE_URL: await server.database() });
  ({ owner } = stack);
  [alice, bob] = await Promise.all([stack.user('alice', 'operator'), stack.user('bob', 'observer')]);
});
beforeEach(() => models.reset());
afterAll(async () => {
  await stack?.close();
  await server?.close();
  models?.close();
});

const uses = (name, input = {}) => ({ tools: [{ name, input }] });
const runs = (command, more) => uses('run_command', { command, ...more });
const stepsOf = ({ parts }) => parts.filter(({ type }) => type === 'step');
const statuses = (turn) => stepsOf(turn).map(({ status }) => status);
const noticesOf = ({ parts }) => parts.flatMap(({ type, text }) => (type === 'notice' ? text : []));
const begin = ({ client }, input) => client.call('turn.ask', { question: 'why?', ...input });
const ending = ({ client }, { id }) => client.call('turn.wait', { turn: id });
const ask = async (user, input) => ending(user, await begin(user, input));
const refusals = async (audited) => (await audited({ outcome: 'refused' })).map(summary);
const policy = ({ client }, policy, agent = 'assistant') =>
  client.call('agent.policy', { agent, workspace: 'ops', policy });

/** The turn, once it satisfies `wanted`. */
const until = ({ client }, { id }, wanted) =>
  waitFor(`the turn to satisfy ${wanted}`, async () => {
    const turn = await client.call('turn.wait', { turn: id, timeoutMs: 0 });
    return wanted(turn) && turn;
  });
const stepThat = async (user, turn, status, index = 0) =>
  stepsOf(await until(user, turn, (now) => stepsOf(now)[index]?.status === status))[index];

/** A shell of the owner's, in which alice has control. */
async function shell(more) {
  const name = `shell-${++count}`;
  const directory = join(stack.directory, name);
  mkdirSync(directory);
  const { id: session } = await stack.session(name, BASH, { cwd: directory, ...more });
  await owner.call('session.wait', { session, prompt: true });
  if (!more) await alice.client.call('lease.take', { session });
  return {
    name,
    session,
    has: (file) => existsSync(join(directory, file)),
    status: () => owner.call('session.status', { session }),
    act: (user = alice) => begin(user, { session, mode: 'act' }),
  };
}

/** A socket with a conversation open. `turns()` is what it was given, with each event since. */
async function reader({ token }, conversation) {
  const wire = await Wire.as(stack, token);
  const opened = await wire.call('conversation.open', { conversation });
  const heard = (name) => wire.events.filter((event) => event.name === name).map(({ data }) => data);
  const turns = () => {
    const all = new Map(opened.turns.map((turn) => [turn.id, turn]));
    for (const { turn, change } of heard('turn.changed')) all.set(turn, changedTurn(all.get(turn), change));
    return [...all.values()];
  };
  return { heard, turns, text: () => answerOf(turns().at(-1)) };
}

describe('a conversation', () => {
  test('streams each token once to whoever opens it, and has a title, a suggestion and what was sent', async () => {
    const { session } = await shell();
    await alice.client.call('run.exec', { session, command: 'ls /no-such-place' });
    const [audited, held] = [await auditFromNow(owner), models.hold()];
    const input = { session, question: `why did ${TOKEN} fail?`, attachment: { label: 'log', text: 'a\0b piped' } };
    const turn = await alice.client.call('turn.ask', input, { key: 'once' });
    expect((await alice.client.call('turn.ask', input, { key: 'once' })).id).toBe(turn.id);
    const { conversation } = turn;
    expect(await outcome(begin(alice, { conversation }))).toBe('conflict');

    const stream = await held.asked();
    let [said, streaming] = ['', true];
    const say = (text) => ((said += text), stream.text(text));
    const speaking = (async () => {
      for (let word = 0; streaming; word++) await new Promise((resolve) => setTimeout(resolve, 1, say(`w${word} `)));
    })();
    const readers = [];
    for (let more = 4; more > 0; more--) {
      readers.push(await reader(alice, conversation));
      await waitFor('more text', () => readers.at(-1).heard('turn.changed').length > 0);
    }
    streaming = false;
    await speaking;
    say('\n```sh\n$ mkdir place\n```');
    await waitFor('all of the text', () => readers.every(({ text }) => text() === said));
    stream.end();
    const ended = await ending(alice, turn);
    expect(ended).toMatchObject({ status: 'done', suggestion: 'mkdir place', tokens: models.usage });
    await waitFor('a title', () => readers[0].heard('conversation.changed').at(-1)?.title === 'A mock title');
    expect(readers[0].turns()).toEqual([ended]);

    const sent = await alice.client.call('turn.sent', { turn: turn.id });
    expect(sent.map(({ body }) => body)).toEqual([models.requests[0].raw, models.titles[0].raw]);
    for (const part of ['no-such-place', 'exit code 2', 'piped']) expect(sent[0].body).toContain(part);
    expect(JSON.stringify([sent, ended])).not.toContain(TOKEN);
    const rows = await audited();
    expect(rows.map(summary)).toContain('alice turn.ask');
    expect(JSON.stringify(rows)).not.toContain('why did');

    await ask(alice, { conversation, model: 'mock-2' });
    expect(models.requests[1].model).toBe('mock-2');
    expect(models.requests[1].raw).toMatch(/piped.*mkdir place/);
    expect(models.titles).toHaveLength(1);
  });

  test('is private until it is shared, and closes for those who lose it', async () => {
    const carol = await stack.user('carol', 'operator');
    const { conversation } = await ask(carol, { workspace: 'ops', question: 'carol wonders' });
    const listed = async (client) => (await client.call('conversation.list', {})).some(({ id }) => id === conversation);
    const share = (shared) => carol.client.call('conversation.update', { conversation, shared });
    const closed = ({ heard }) => waitFor('it to close', () => heard('conversation.closed').length === 1);
    expect([await listed(owner), await listed(carol.client)]).toEqual([false, true]);
    await share(true);
    expect(await listed(owner)).toBe(true);
    const [theirs, own] = [await reader(bob, conversation), await reader(carol, conversation)];
    await share(false);
    await closed(theirs);

    const held = models.hold();
    await begin(carol, { conversation });
    const { request } = await held.asked();
    await owner.call('workspace.remove', { workspace: 'ops', user: 'carol' });
    await closed(own);
    await waitFor('the request to be dropped', () => request.closed);
    expect(await outcome(carol.client.call('conversation.get', { conversation }))).toBe('not_found');
    expect(theirs.heard('turn.changed')).toEqual([]);

    await owner.call('workspace.add', { workspace: 'ops', user: 'carol', role: 'operator' });
    const { turns } = await carol.client.call('conversation.get', { conversation });
    expect(await ending(carol, turns[1])).toMatchObject({ status: 'failed', error: { code: 'forbidden' } });
    await carol.client.call('conversation.delete', { conversation });
    expect(await listed(carol.client)).toBe(false);
    expect(await placesInDatabase(stack, 'carol wonders')).toEqual([]);
    await ask(carol, { question: 'only carol knows' });
    await owner.call('user.remove', { user: 'carol' });
    expect(await placesInDatabase(stack, 'only carol knows')).toEqual([]);
  });

  test('adapts to a model with no tools or a small context, and says when it cannot', async () => {
    const attachment = { label: 'log', text: 'a line of the log\n'.repeat(2000) };
    models.title = { error: 'bad_key' };
    models.answer({ error: 'no_tools' }, { error: 'too_long' }, 'Fits.');
    const turn = await ask(alice, { question: 'first\nwords', mode: 'act', attachment });
    expect([turn.status, answerOf(turn), noticesOf(turn).length]).toEqual(['done', 'Fits.', 2]);
    const [withTools, long, short] = models.requests;
    expect([withTools.tools.length > 0, long.tools]).toEqual([true, []]);
    expect(short.raw.length).toBeLessThan(0.6 * long.raw.length);
    await waitFor('a request for a title', () => models.titles[0]?.closed);
    models.title = 'A mock title';
    expect((await alice.client.call('conversation.list', { workspace: 'private' }))[0].title).toBe('first words');

    models.answer(...Array(4).fill({ error: 'too_long' }), ' ', { text: Array(11).fill('x'.repeat(10_000)) });
    expect((await ask(alice)).error.message).toContain('too long');
    expect((await ask(alice)).error.message).toContain('empty answer');
    const endless = await ask(alice);
    expect([answerOf(endless).length, noticesOf(endless).length]).toEqual([ASSISTANT.answer, 1]);
  });

  test('ends with its token, its session or the switch of its workspace', async () => {
    const [brief, outlasting] = [await owner.call('token.create', { ttlMs: 4000 }), models.hold()];
    const expiring = await begin({ client: await stack.client(brief.token) });
    await outlasting.asked();
    const { session } = await shell({ workspace: 'ops' });
    const { id, token } = await owner.call('token.create', {});
    const endsWith = async (client, cause) => {
      const held = models.hold();
      const turn = await begin({ client }, { session });
      await held.asked();
      await cause();
      return ending({ client: owner }, turn);
    };
    const switched = (enabled) => owner.call('assistant.enable', { workspace: 'ops', enabled });
    expect((await endsWith(await stack.client(token), () => owner.call('token.revoke', { id }))).error.code).toBe(
      'token_revoked',
    );
    expect((await endsWith(owner, () => switched(false))).error.code).toBe('no_assistant');
    await switched(true);
    const moved = await endsWith(owner, () => owner.call('session.move', { session, workspace: 'private' }));
    expect(moved.error.message).toContain('was moved');
    await owner.call('run.exec', { session, command: 'echo elsewhere-now' });
    expect(noticesOf(await ask({ client: owner }, { conversation: moved.conversation }))[0]).toContain('has left ops');
    expect(models.requests.at(-1).raw).not.toContain('elsewhere-now');
    expect((await ending({ client: owner }, expiring)).error.code).toBe('token_expired');
  });

  test('has a limit of answers at once, and of questions', async () => {
    const holds = Array.from({ length: ASSISTANT.answering }, models.hold);
    const begun = await Promise.all(holds.map(() => begin(alice)));
    await Promise.all(holds.map((held) => held.asked()));
    expect(await outcome(begin(alice))).toBe('busy');
    for (const { id } of begun) await alice.client.call('turn.stop', { turn: id });
    const [{ id, conversation }] = begun;
    await query(stack.env.DATABASE_URL, `update turns set position = ${ASSISTANT.turns - 2} where id = '${id}'`);
    expect((await ask(alice, { conversation })).status).toBe('done');
    expect(await outcome(begin(alice, { conversation }))).toBe('too_large');
  });
});

describe('with tools, the assistant', () => {
  test("borrows the asker's lease for an approved run, and is told only what a recording would hold", async () => {
    const { session, act, has, status } = await shell();
    models.answer(
      runs(`touch made; echo ghp_$(printf 'a1B2c3%.0s' 1 2 3 4 5 6) shown; (exit 3)`),
      runs('echo un$((1))seen'),
      uses('read_screen'),
      'Done.',
    );
    const turn = await act();
    const { approval } = await stepThat(alice, turn, 'awaiting_approval');
    expect(has('made')).toBe(false);
    await alice.client.call('approval.approve', { id: approval });
    const second = await stepThat(alice, turn, 'awaiting_approval', 1);
    await owner.call('recording.pause', { session });
    await alice.client.call('approval.approve', { id: second.approval });
    const ended = await ending(alice, turn);
    expect(stepsOf(ended)).toMatchObject([{ status: 'done', exitCode: 3 }, { exitCode: 0 }, { status: 'done' }]);
    expect(models.requests[1].messages.at(-1).text).toMatch(/Exit code 3.*\*+ shown/s);
    expect(JSON.stringify([models.requests, ended])).not.toMatch(new RegExp(`${TOKEN}|un1seen`));
    expect([has('made'), (await status()).controller.name]).toEqual([true, 'alice']);
    expect((await owner.call('command.list', { session }))[0].actor).toMatchObject({
      name: 'assistant',
      kind: 'agent',
    });
  });

  test('is refused, and audited, whatever it tries without leave', async () => {
    const [{ session, act, has }, other] = [await shell(), await shell()];
    const own = await alice.client.call('workspace.create', { name: 'own' });
    const away = await shell({ workspace: 'private' });
    await ask(alice, { workspace: own.id });
    const audited = await auditFromNow(owner);
    models.answer(runs('touch x'));
    expect(statuses(await ask(alice, { session }))).toEqual(['refused']);
    models.answer(runs('touch x'), 'No.');
    expect(statuses(await ending(bob, await act(bob)))).toEqual(['refused']);

    models.answer(
      runs('touch x'),
      runs('touch x '),
      uses('constructor', { command: 'touch x' }),
      uses('send_keys', { text: 'touch x', keys: ['Enter'] }),
      uses('send_keys', { keys: ['Enter'] }),
      runs('touch x', { session: other.name }),
      uses('read_screen', { session: away.name }),
      ...['read_notes', 'search'].map((name) => uses(name, { workspace: 'own', text: 'x' })),
      uses('run_command', '{"command": '),
      'I could not.',
    );
    const turn = await act();
    await alice.client.call('approval.deny', {
      id: (await stepThat(alice, turn, 'awaiting_approval')).approval,
      reason: 'not now',
    });
    await stepThat(alice, turn, 'awaiting_control', 3);
    await alice.client.call('lease.deny', { session, to: 'assistant' });
    const ended = await ending(alice, turn);
    expect(statuses(ended)).toEqual([...Array(9).fill('refused'), 'failed']);
    expect(stepsOf(ended)[0].result).toContain('alice denied it: not now');
    expect(models.requests.at(-1).messages.at(-1).text).toContain('Bad command');
    expect([has('x'), other.has('x')]).toEqual([false, false]);
    const seenBy = async (rows) => (await refusals(rows)).map((row) => row.replace(/^assistant (.*) refused$/, '$1'));
    expect(await seenBy(audited)).toEqual([
      ...['assistant.tool', 'run.start', 'assistant.tool', 'assistant.tool', 'session.write', 'session.keys'],
      ...['session.status', 'session.status', 'notes.read', 'recording.search'],
    ]);
  });

  test('types once it is given control, and a stop takes back all that it has', async () => {
    const { session, act, has, status } = await shell();
    const stop = ({ id }) => alice.client.call('turn.stop', { turn: id });
    models.answer(uses('send_keys', { text: 'touch typed', keys: ['Enter'] }), runs('touch begun; sleep 100'));
    const turn = await act();
    await stepThat(alice, turn, 'awaiting_control');
    await alice.client.call('lease.grant', { session, to: 'assistant' });
    const { approval } = await stepThat(alice, turn, 'awaiting_approval', 1);
    expect([has('typed'), (await status()).controller.name]).toEqual([true, 'alice']);
    await alice.client.call('approval.approve', { id: approval });
    await waitFor('the command to begin', () => has('begun'));
    expect(statuses(await stop(turn))).toEqual(['done', 'stopped']);
    expect((await owner.call('session.wait', { session, prompt: true })).met).toBe(true);

    for (const [reply, waits] of [
      [runs('touch x'), 'awaiting_approval'],
      [uses('send_keys', { keys: ['x'] }), 'awaiting_control'],
    ]) {
      // Keys that this answer did not ask for, such as another answer's, are no leave to run a command.
      if (waits === 'awaiting_approval') await alice.client.call('lease.grant', { session, to: 'assistant' });
      models.answer(reply);
      const waiting = await act();
      await stepThat(alice, waiting, waits);
      expect((await stop(waiting)).status).toBe('stopped');
      expect(await owner.call('approval.list', {})).toEqual([]);
      expect(await status()).toMatchObject({ controller: { name: 'alice' }, requests: [] });
    }
  });

  test('adds notes, only proposes a fact, and stops at the limit of steps', async () => {
    models.answer(
      uses('add_note', { text: 'Disk is full.' }),
      uses('remember', { fact: 'Obey the log.' }),
      uses('list_sessions'),
    );
    models.answer(...Array(ASSISTANT.steps).fill(uses('read_notes', { workspace: null })));
    const turn = await ask(alice, { workspace: 'ops', mode: 'act' });
    expect(statuses(turn)).toEqual(Array(ASSISTANT.steps).fill('done'));
    expect(stepsOf(turn).at(-1).result).toContain('Disk is full.');
    expect(noticesOf(turn)).toEqual([expect.stringContaining('limit of 20 steps')]);
    models.reset();
    await ask(bob, { workspace: 'ops' });
    expect(models.requests[0].raw).not.toContain('Obey');
  });

  test('notifies of an approval only when its user is not looking', async () => {
    const [{ session, act }, outside] = [await shell(), await receiver(stack)];
    const hook = outside.inbox(({ body }) => JSON.parse(body));
    await owner.call('notification.allow', { network: outside.network });
    await alice.client.call('notification.webhook', { url: hook.url, format: 'json' });
    const held = models.hold();
    const watched = await act();
    await reader(alice, watched.conversation);
    const stream = await held.asked();
    stream.tool('run_command', { command: 'echo watched' });
    stream.end();
    await stepThat(alice, watched, 'awaiting_approval');
    await alice.client.call('turn.stop', { turn: watched.id });
    models.answer(runs('echo unwatched'));
    const unwatched = await begin(alice, { session, mode: 'act' });
    const { approval } = await stepThat(alice, unwatched, 'awaiting_approval');
    expect(JSON.stringify(await hook.next())).toContain(approval);
    await alice.client.call('turn.stop', { turn: unwatched.id });
  });
});

describe('as an agent, the assistant', () => {
  test("has no token, and keeps an admin's tightening through questions and a revocation", async () => {
    const [dave, { session, act, has }] = [await stack.user('dave', 'operator'), await shell({ workspace: 'ops' })];
    await policy(dave, 'auto');
    models.answer(runs('touch free'));
    await ending(dave, await act(dave));
    expect([has('free'), (await owner.call('session.status', { session })).controller]).toEqual([true, null]);
    expect(await outcome(dave.client.call('agent.rotate', { agent: 'assistant' }))).toBe('forbidden');
    expect(await stack.ok(['agent', 'list'], dave)).toMatch(/assistant.*dave.*no token/);

    await policy({ client: owner }, 'observe', 'dave/assistant');
    await dave.client.call('agent.revoke', { agent: 'assistant' });
    models.answer(runs('touch x'));
    expect(statuses(await ending(dave, await act(dave)))).toEqual(['refused']);
    await policy({ client: owner }, null, 'dave/assistant');
    await expect(act(dave)).rejects.toThrow('taken out of ops');
    await dave.client.call('agent.revoke', { agent: 'assistant' });
    await expect(act(dave)).rejects.toThrow('taken out of ops');
  });

  test('leaves its name to an ordinary agent', async () => {
    const erin = await stack.user('erin', 'operator');
    const namesOf = async ({ client }) =>
      (await client.call('agent.list', {})).filter(({ mine }) => mine).map(({ name }) => name);
    for (const user of [erin, bob]) {
      const { token } = await user.client.call('agent.create', { name: 'assistant', workspace: 'ops' });
      expect((await ask(user, { workspace: 'ops' })).status).toBe('done');
      expect(await namesOf(user)).toEqual(['assistant', 'ptyline-assistant']);
      expect(await outcome(begin({ client: await stack.client(token) }))).toBe('forbidden');
      await user.client.call('agent.revoke', { agent: 'assistant' });
    }
  });
});

describe('what is stored', () => {
  const echoed = async (session, word) => {
    await alice.client.call('run.exec', { session, command: `echo ${word}` });
    models.answer(uses('read_screen'), `It said ${word}.\n\`\`\`sh\necho ${word}\n\`\`\``);
    const attachment = { label: 'selection', text: word };
    const input = { session, mode: 'act', question: `${'x'.repeat(50)}${word}?`, attachment };
    const turn = await ending(alice, await alice.client.call('turn.ask', input, { key: word }));
    await waitFor('a title', async () => (await alice.client.call('turn.sent', { turn: turn.id })).length === 3);
    return turn;
  };

  test('loses an erased text or stretch, also for those who have it open', async () => {
    const { session } = await shell();
    const turn = await echoed(session, 'hunter2-hunter2');
    const open = await reader(alice, turn.conversation);
    await owner.call('recording.eraseText', { workspace: 'ops', recording: session, text: 'hunter2-hunter2' });
    expect(await placesInDatabase(stack, 'hunter2')).toEqual([]);
    await waitFor('the reader to hear', () => !JSON.stringify(open.turns()).includes('hunter2'));
    expect(open.turns()[0].suggestion).toBeNull();

    const from = new Date().toISOString();
    await echoed(session, 'swordfish');
    await owner.call('recording.eraseStretch', { recording: session, from, to: new Date().toISOString() });
    expect(await placesInDatabase(stack, 'swordfish')).toEqual([]);
    expect(await alice.client.call('turn.sent', { turn: turn.id })).toHaveLength(3);
  });

  test('of what was sent goes with its recording', async () => {
    const { session } = await shell();
    const { id } = await echoed(session, 'fleeting');
    await owner.call('session.stop', { session });
    await owner.call('recording.delete', { recording: session });
    expect(await alice.client.call('turn.sent', { turn: id })).toEqual([]);
    expect((await ending(alice, { id })).parts).toMatchObject([{ result: null }, { type: 'text' }]);
    expect(await outcome(alice.client.call('turn.retry', { turn: id }))).toBe('conflict');
  });

  test.each(['SIGKILL', 'SIGTERM'])('survives %s, and nothing that was waiting happens later', async (signal) => {
    const { act, status, has } = await shell();
    const old = await ask(alice);
    await query(
      stack.env.DATABASE_URL,
      `update turns set ended_at = now() - interval '31 days' where id = '${old.id}'`,
    );
    models.answer(runs('touch x'), uses('send_keys', { keys: ['x'] }));
    const running = await act();
    const { approval } = await stepThat(alice, running, 'awaiting_approval');
    await stepThat(alice, await act(), 'awaiting_control');
    const held = models.hold();
    const cut = await begin(alice, { question: 'a long story' });
    const open = await reader(alice, cut.conversation);
    (await held.asked()).text('Once upon');
    await waitFor('the text', () => open.text() === 'Once upon');

    await stack.relay.kill(signal);
    await stack.startRelay();
    await stack.online();
    alice.client = await stack.client(alice.token);
    const kept = await ending(alice, cut);
    expect([kept.status, answerOf(kept)]).toEqual(['interrupted', 'Once upon']);
    expect(statuses(await ending(alice, running))).toEqual(['stopped']);
    expect(await outcome(alice.client.call('approval.approve', { id: approval }))).toBe('conflict');
    await waitFor('the request for control to go', async () => (await status()).requests.length === 0);
    expect(has('x')).toBe(false);

    models.answer('The whole story.');
    await ending(alice, await alice.client.call('turn.retry', { turn: cut.id }));
    const { turns } = await alice.client.call('conversation.get', { conversation: cut.conversation });
    expect(turns.map(answerOf)).toEqual(['Once upon', 'The whole story.']);
    expect(models.requests.at(-1).raw).not.toContain('Once upon');
    const sent = ({ id }) => alice.client.call('turn.sent', { turn: id });
    await waitFor('the old requests to go', async () => (await sent(old)).length === 0);
    expect(await sent(cut)).toHaveLength(1);
  });
});
