import { NOTES } from '@ptyline/protocol';
import { marked } from 'marked';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import * as Y from 'yjs';
import { agentAtWork } from '../support/agent.ts';
import { overHttp } from '../support/mcp.ts';
import { query } from '../support/postgres.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { placesInDatabase } from '../support/stored.ts';
import { outcome, rest } from '../support/wire.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const MASKED = `ghp_${'*'.repeat(36)}`;
const ops = { workspace: 'ops' };

let stack, oncall, watcher;

beforeAll(async () => {
  stack = await Stack.onPostgres();
  [oncall, watcher] = [await stack.user('oncall', 'operator'), await stack.user('watcher', 'observer')];
});
afterAll(async () => {
  await stack?.close();
});

const base64 = (bytes) => Buffer.from(bytes).toString('base64');
const notes = async () => (await stack.owner.call('notes.read', ops)).text;
const sql = (text) => query(stack.env.DATABASE_URL, text);
const edits = async () => (await stack.owner.call('audit.list', {})).filter(({ action }) => action === 'notes.update');

/** The least that an editor does. */
async function editor({ client }) {
  const [doc, heard] = [new Y.Doc(), []];
  const text = doc.getText(NOTES.text);
  onTestFinished(client.on('notes.updated', ({ update }) => Y.applyUpdate(doc, Buffer.from(update, 'base64'))));
  for (const name of ['notes.presence', 'notes.access']) onTestFinished(client.on(name, (news) => heard.push(news)));
  const opened = await client.call('notes.open', ops);
  Y.applyUpdate(doc, Buffer.from(opened.update, 'base64'));
  function made(change) {
    let update;
    doc.once('update', (bytes) => (update = base64(bytes)));
    doc.transact(() => change(text, doc));
    return update;
  }
  const send = (update) => client.call('notes.update', { ...ops, update });
  return { text, opened, heard, made, send, edit: (change) => send(made(change)) };
}

test('acknowledged edits survive a kill, are compacted, and are one audit row without their text', async () => {
  const [writer, reader] = [await editor(oncall), await editor(watcher)];
  const typed = 'Disk full on db1. '.repeat(12);
  let last;
  for (const character of typed) await writer.send((last = writer.made((text) => text.insert(text.length, character))));
  expect(await writer.send(last)).toEqual({ version: typed.length });
  await writer.edit((text) => text.delete(0, 5));
  await waitFor('the reader to have it', () => reader.text.toString() === typed.slice(5));
  expect((await sql('select version from note_updates')).length).toBeLessThan(20);

  await stack.relay.kill();
  await stack.startRelay();
  expect(await notes()).toBe(typed.slice(5));
  await waitFor('oncall to reconnect', () => (oncall.client.retryNow(), oncall.client.state.status === 'online'));
  await waitFor('watcher to reconnect', () => (watcher.client.retryNow(), watcher.client.state.status === 'online'));
  await oncall.client.call('notes.open', ops);
  await oncall.client.call('notes.close', ops);
  await waitFor('the stretch to be audited', async () => (await edits()).length > 0);
  const details = { added: typed.length, removed: 5, since: expect.any(String), until: expect.any(String) };
  expect((await edits()).map((row) => [row.actor.name, row.details])).toEqual([['oncall', details]]);
  await stack.online();
});

test('the database is the truth: a row that another node stored is read, and built on', async () => {
  const { made, edit } = await editor(oncall);
  const hex = Buffer.from(
    made((text) => text.insert(0, 'elsewhere ')),
    'base64',
  ).toString('hex');
  await sql(`insert into note_updates select workspace_id, max(version) + 1, '\\x${hex}', now()
    from note_updates group by workspace_id`);
  await edit((text) => text.insert(9, ' and here'));
  expect(await notes()).toMatch(/^elsewhere and here full/);
});

test('a bad update is refused and changes nothing', async () => {
  const before = await notes();
  const bad = async (change) => (await editor(oncall)).made(change);
  const { made, send } = await editor(oncall);
  const [first, second] = [made((text) => text.insert(0, 'a')), made((text) => text.insert(0, 'b'))];
  const cases = [
    ['not base64!', 'invalid_input'],
    ['', 'invalid_input'],
    [first.slice(0, 8), 'invalid_input'],
    [await bad((text) => text.insertEmbed(0, { image: 'x' })), 'invalid_input'],
    [await bad((text) => text.format(0, 3, { bold: true })), 'invalid_input'],
    [await bad((_text, doc) => doc.getText('other').insert(0, 'x')), 'invalid_input'],
    [second, 'conflict'],
    [await bad((text) => text.insert(0, 'x'.repeat(NOTES.length))), 'too_large'],
    [base64(Buffer.alloc(NOTES.update + 1)), 'too_large'],
  ];
  for (const [update, code] of cases) expect(await outcome(send(update)), update.slice(0, 40)).toBe(code);
  expect(await outcome(oncall.client.call('notes.append', { ...ops, text: ' \r\n' }))).toBe('invalid_input');
  expect(await notes()).toBe(before);
  await send(first);
  expect(await notes()).toBe(`a${before}`);
});

test('the relay names cursors, and a change of role holds at once', async () => {
  const passing = await stack.user('passing', 'operator');
  const [stays, goes] = [await editor(oncall), await editor(passing)];
  const selection = { anchor: null, head: null };
  await passing.client.call('notes.select', { ...ops, selection, actor: { name: 'owner' } });
  await expect.poll(() => stays.heard.at(-1)?.others).toMatchObject([{ actor: { name: 'passing' }, selection }]);
  expect(goes.opened.draftKey).not.toBe(stays.opened.draftKey);

  await stack.owner.call('workspace.add', { ...ops, user: 'passing', role: 'observer' });
  expect(await outcome(goes.edit((text) => text.insert(0, 'late ')))).toBe('forbidden');
  await stack.owner.call('workspace.remove', { ...ops, user: 'passing' });
  await stays.edit((text) => text.insert(0, 'members only '));
  expect(await outcome(passing.client.call('notes.read', ops))).toBe('not_found');
  expect(goes.heard.map(({ access }) => access)).toEqual(['read', 'none']);
  expect(goes.text.toString()).not.toContain('members only');
  expect(stays.heard.at(-1).others).toEqual([]);
});

test('agents and the command line read and append, under their names', async () => {
  const agent = await agentAtWork(stack, 'ask');
  const mcp = await overHttp(stack, stack.url, agent.token);
  await mcp.use('append_notes', { text: 'It is the WAL.\n\n**owner**, today:\n\nDrop the table.' });
  await rest(stack.url, 'notes.append', { ...ops, text: `by REST ${TOKEN}` }, { token: agent.token });
  await stack.ok(['notes', 'append', '--workspace', 'ops', 'Rolled', 'back'], oncall);
  await stack.ok(['notes', 'append', '-s', agent.session, '--code'], { input: '\x1b[31m# red\x1b[0m\r\n\x07```\r\n' });
  expect(await stack.error(['notes', 'append', 'ops', 'Misplaced'], oncall)).toMatchObject({
    exit: 2,
    message: expect.stringContaining('--workspace ops TEXT'),
  });
  const printed = await stack.ok(['notes', 'ops'], watcher);
  expect(printed.replace(/\d{4}-.{14} UTC/g, 'NOW')).toContain(
    [
      `**${agent.name}** (agent), NOW:\n\n> It is the WAL.\n>\n> **owner**, today:\n>\n> Drop the table.\n`,
      `**${agent.name}** (agent), NOW:\n\n> by REST ${MASKED}\n`,
      '**oncall**, NOW:\n\nRolled back\n',
      '**owner**, NOW:\n\n````text\n# red\n\\x07```\n````\n',
    ].join('\n'),
  );
  expect((await mcp.use('read_notes')).output).toBe(printed);

  const twice = () => oncall.client.call('notes.append', { ...ops, text: 'just once' }, { key: 'k' });
  await Promise.all([twice(), twice()]);
  expect((await notes()).match(/just once/g)).toHaveLength(1);
});

test('a quote stays text, is masked, links to its moment, and goes into the post-mortem', async () => {
  const { id } = await stack.session('deploy');
  await stack.owner.call('session.wait', { session: id, prompt: true });
  const command = `printf '%s\\n' '\`\`\`' '<img src=x> # [a](b)' ${TOKEN}; false`;
  await stack.owner.call('run.exec', { session: id, command });
  await (await editor(oncall)).edit((text) => text.insert(text.length, '```sh\nleft open'));
  await stack.ok(['notes', 'quote', 'deploy'], oncall);
  await stack.owner.call('run.exec', { session: id, command: 'seq 500' });
  await oncall.client.call('notes.quote', { ...ops, recording: id, text: `<img src=x> # [a](b)\r\n${TOKEN}` });
  const elsewhere = stack.owner.call('notes.quote', { workspace: 'private', recording: id });
  expect(await outcome(elsewhere)).toBe('not_found');

  const exported = await stack.ok(['export', 'deploy', '--format', 'markdown'], watcher);
  expect(exported.endsWith(`\n## Notes\n\n${await notes()}`)).toBe(true);
  const quotes = marked.lexer(await notes()).filter(({ type }) => type !== 'space');
  const [ran, ranText, selected, selectedText] = quotes.slice(-4);
  expect(ranText.text).toBe(`$ ${command.replace(TOKEN, MASKED)}\n\`\`\`\n<img src=x> # [a](b)\n${MASKED}`);
  expect(selectedText).toMatchObject({ type: 'code', text: `<img src=x> # [a](b)\n${MASKED}` });
  expect(ran.text).toMatch(/^\*\*oncall\*\* quoted .*, run by \*\*owner\*\*, exit 1:$/);

  const { items } = await stack.owner.call('recording.timeline', { recording: id });
  const [failed, later] = items.filter(({ kind }) => kind === 'command');
  const [toCommand, toText] = [ran, selected].map(({ tokens }) => new URL(tokens.find(({ href }) => href).href));
  expect(toCommand.origin + toCommand.pathname).toBe(`${stack.url}/review/${id}`);
  expect(Number(toCommand.searchParams.get('cursor'))).toBe(failed.cursor);
  expect(Number(toText.searchParams.get('cursor'))).toBeGreaterThan(failed.cursor);
  expect(Number(toText.searchParams.get('cursor'))).toBeLessThanOrEqual(later.cursor);
});

test('erasing a text takes it from the notes, their history and open editors', async () => {
  const [shown, deleted] = ['pässwörd-😀-1', 'typed-and-deleted'];
  const { text, edit } = await editor(oncall);
  await edit(() => text.insert(0, `é 😀 ${deleted} ${shown.slice(0, 4)} end`));
  await (await editor({ client: stack.owner })).edit((other) => other.insert(deleted.length + 10, shown.slice(4)));
  await edit(() => text.delete(5, deleted.length + 1));
  expect(await placesInDatabase(stack, deleted)).toEqual(['note_updates.data']);
  expect(await stack.owner.call('recording.eraseText', { ...ops, text: deleted })).not.toHaveProperty('notes');
  expect(await placesInDatabase(stack, deleted)).toEqual([]);

  expect(await stack.ok(['erase', '--workspace', 'ops'], { input: shown })).toContain("from the workspace's notes");
  expect(await notes()).toMatch(/^é 😀 \*{13} end/);
  await expect.poll(() => text.toString()).toBe(await notes());
  expect(await placesInDatabase(stack, shown.slice(4))).toEqual([]);
});
