import { Playhead } from '@ptyline/recording';
import { headlessScreen } from '@ptyline/terminal/headless';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { agentAtWork } from '../support/agent.ts';
import { Postgres, query } from '../support/postgres.ts';
import { BASH, Stack } from '../support/stack.ts';
import { outcome } from '../support/wire.ts';

const START = Date.UTC(2025, 0, 1);
const at = (second) => new Date(START + second * 1000).toISOString();
const LONG = Array.from({ length: 9000 }, (_, index) => `w${index}`).join(' ');
const SAMPLES = [
  'GET /var/\x1b[1;31mLog\x1b[0m/App.log from 10.0.3.7',
  `${'-'.repeat(70)} request=9f86d081884c7d65`,
  '100% of a_b in C:\\Temp',
  '100x of axb in C:Temp',
  'if (a) { ~~> }',
  'Échec: ÜBERGRÖSSE İstanbul ΟΔΟΣ',
  'cafe\u0301 接続が拒否されました 🚀',
  'name\tvalue',
];

function cast(events) {
  const header = { version: 2, width: 80, height: 24, timestamp: START / 1000 };
  return [header, ...events].map((line) => JSON.stringify(line)).join('\n');
}

describe.each(['PGlite', 'Postgres in the C locale'])('search on %s', (driver) => {
  let stack, server, database, reader, outsider;

  async function search(text, filters = {}, client = reader.client) {
    const hits = [];
    for (let page; page !== null;) {
      const answer = await client.call('recording.search', { text, page, ...filters });
      hits.push(...answer.hits);
      page = answer.next;
    }
    return hits;
  }
  const lines = async (...args) => (await search(...args)).map(({ line }) => line);
  const load = (name, events, workspace = 'ops') =>
    stack.owner.call('recording.import', { name, workspace, cast: cast(events) });

  beforeAll(async () => {
    if (driver !== 'PGlite') database = await (server = await Postgres.start()).database();
    stack = await Stack.start(database ? { DATABASE_URL: database } : {});
    [reader, outsider] = [await stack.user('reader', 'observer'), await stack.user('outsider')];
    await load('samples', [
      ...[...SAMPLES, LONG].map((line, second) => [second, 'o', `${line}\r\n`]),
      [20, 'm', 'Déploy 50%'],
      [21, 'o', 'bye\r\n'],
    ]);
    await load('elsewhere', [[0, 'o', 'kept private 10.0.3.7\r\n']], 'private');
  });
  afterAll(async () => {
    await stack?.close();
    await server?.close();
  });

  test.each([
    ['r/log/aPP', 'GET /var/Log/App.log from 10.0.3.7'],
    ['0.0.3.7', 'GET /var/Log/App.log from 10.0.3.7'],
    ['t=9F86D0', SAMPLES[1]],
    ['0% o', SAMPLES[2]],
    ['a_b', SAMPLES[2]],
    [':\\t', SAMPLES[2]],
    ['\\', SAMPLES[2]],
    ['~>', SAMPLES[4]],
    ['(a) {', SAMPLES[4]],
    ['échec: über', SAMPLES[5]],
    ['istanbul οδος', SAMPLES[5]],
    ['CAFÉ', SAMPLES[6].normalize()],
    ['拒否', SAMPLES[6].normalize()],
    ['🚀', SAMPLES[6].normalize()],
    ['name\tvalue', 'name    value'],
    ['DÉPLOY 50%', 'Déploy 50%'],
  ])('finds %j', async (text, line) => {
    expect(await lines(text)).toEqual([line]);
  });

  test('finds every part of a very long line once, and cuts it around the match', async () => {
    for (let start = 0; start < LONG.length; start += 4500) {
      const text = LONG.slice(start, start + 1000);
      expect(await lines(text)).toEqual([expect.stringContaining(text.trim())]);
    }
    expect(await lines(' w4321 ')).toEqual([expect.stringMatching(/^….{120} w4321 .{0,280}…?$/)]);
  });

  test('pages newest first through recordings whose times overlap, and filters by time', async () => {
    const filler = `${'filler '.repeat(11)}\r\n`.repeat(500);
    const events = (first, count) =>
      Array.from({ length: count }, (_, index) => [first + 2 * index, 'o', `tick ${first + 2 * index}\r\n${filler}`]);
    await load('even', events(0, 30));
    await load('odd', [...events(1, 3), [7, 'o', 'tock a\r\ntock b\r\ntock c\r\n'], [7, 'm', 'tock d']]);
    const ticks = [...events(0, 30), ...events(1, 3)].map(([second]) => second).sort((a, b) => b - a);
    expect(await lines('tick', { limit: 7 })).toEqual(ticks.map((second) => `tick ${second}`));
    expect(await lines('tock', { limit: 1 })).toEqual(['tock d', 'tock c', 'tock b', 'tock a']);
    expect(await lines('tick', { since: at(3), until: at(5) })).toEqual(['tick 5', 'tick 4', 'tick 3']);
    expect(await lines('tick', { recording: 'odd' })).toEqual(['tick 5', 'tick 3', 'tick 1']);
  });

  test('gives a moment at which the line shows', async () => {
    const [hit] = await search('tick 40');
    expect(hit).toMatchObject({ kind: 'output', session: 'even', host: null, workspace: 'ops', at: at(40) });
    const screen = headlessScreen({ cols: 80, rows: 24 }, 0);
    const tape = async (read) => (await reader.client.call('recording.read', { recording: 'even', ...read })).chunks;
    await new Playhead(tape, screen).seek({ cursor: hit.cursor });
    expect(screen.lines).toContain('tick 40');
  });

  test('gives nothing of another workspace, and audits what it gives without the text', async () => {
    expect(await lines('kept private')).toEqual([]);
    expect(await lines('kept private', {}, stack.owner)).toEqual(['kept private 10.0.3.7']);
    expect(await lines('10.0.3.7', { workspace: 'private' }, stack.owner)).toEqual(['kept private 10.0.3.7']);
    expect(await lines('o', {}, outsider.client)).toEqual([]);
    expect(await outcome(search('kept', { recording: 'elsewhere' }))).toBe('not_found');
    const audit = JSON.stringify(await stack.owner.call('audit.list', { action: 'recording.read', actor: 'reader' }));
    expect([/samples/.test(audit), /elsewhere|10\.0\.3/.test(audit)]).toEqual([true, false]);
  });

  test('refuses what no line can hold, and a page that it did not give', async () => {
    const calls = [{ text: 'one\ntwo' }, { text: 'a\0' }, { text: 'a', page: 'second' }];
    for (const input of calls)
      expect(await outcome(reader.client.call('recording.search', input))).toBe('invalid_input');
  });

  test('finds a command once, and its output by author and host', async () => {
    const agent = await agentAtWork(stack, 'auto');
    await agent.result(await agent.run('printf "pear-%s" $((6 * 7))'));
    await stack.owner.call('session.write', { session: agent.session, data: 'echo pear-$((6 * 8))\r' });
    await stack.shows(agent.session, /pear-48/);
    const found = async (filters) =>
      (await search('pear-', filters)).map((hit) => [hit.kind, hit.line, hit.actor?.name]);
    const all = [
      ['output', 'pear-48', 'owner'],
      ['command', 'echo pear-$((6 * 8))', 'owner'],
      ['output', 'pear-42', agent.name],
      ['command', 'printf "pear-%s" $((6 * 7))', agent.name],
    ];
    expect(await found()).toEqual(all);
    expect(await found({ actor: agent.name.toUpperCase() })).toEqual(all.slice(2));
    expect(await found({ host: 'box', actor: 'owner' })).toEqual(all.slice(0, 2));
    expect(await found({ host: 'another' })).toEqual([]);
  });

  test('finds the unfinished line of a live session, and nothing of a pause', async () => {
    const { id: session } = await stack.session('live');
    const type = async (data, shown) => {
      await stack.owner.call('session.write', { session, data });
      await stack.shows(session, shown);
    };
    await stack.owner.call('session.wait', { session, prompt: true });
    await type('echo plum-one', 'plum-one');
    expect(await lines('plum-')).toEqual([expect.stringMatching(/echo plum-one$/)]);
    await type('\r', /^plum-one/m);
    await stack.owner.call('session.wait', { session, prompt: true });
    await stack.owner.call('recording.pause', { session });
    await stack.owner.call('run.exec', { session, command: 'echo plum-paused' });
    await stack.owner.call('recording.resume', { session });
    await stack.owner.call('run.exec', { session, command: 'echo plum-last' });
    const all = ['plum-last', 'echo plum-last', 'plum-one', 'echo plum-one'];
    expect(await lines('plum-')).toEqual(all);
    await stack.owner.call('session.stop', { session });
    expect(await lines('plum-')).toEqual(all);
  });

  test('gives nothing from below a floor, though it is still on the screen', async () => {
    const { id: session } = await stack.session('floored', BASH, { workspace: 'private' });
    await stack.owner.call('run.exec', { session, command: 'echo fig-before' });
    await stack.owner.call('session.move', { session, workspace: 'ops', history: false });
    await stack.owner.call('run.exec', { session, command: 'echo fig-after' });
    expect(await lines('fig-')).toEqual(['fig-after', 'echo fig-after']);
    expect(await lines('fig-', {}, stack.owner)).toHaveLength(4);
  });

  if (driver === 'PGlite')
    test('from the command line', async () => {
      expect(await stack.json(['search', 'TICK', '--limit', '2', '--until', at(5)], reader)).toMatchObject([
        { session: 'odd', line: 'tick 5', at: at(5), offset: expect.any(Number) },
        { session: 'even', line: 'tick 4' },
      ]);
      const { stdout, stderr } = await stack.run(['search', '-s', 'samples', '--', '--- request'], reader);
      expect(stdout).toMatch(/^WHEN +SESSION +BY +LINE\n202\S+ \S+ +samples +-+ request=9f86d081884c7d65\n$/);
      expect(stderr).toMatch(new RegExp(`ptyline replay \\S+ --from ${at(1)}`));
    });

  test('forgets a deleted recording', async () => {
    const { id } = await stack.owner.call('recording.describe', { recording: 'even' });
    await stack.owner.call('recording.delete', { recording: id });
    expect(await lines('tick')).toEqual(['tick 5', 'tick 3', 'tick 1']);
    for (const table of database ? ['passages', 'shelves'] : [])
      expect(await query(database, `select 1 from ${table} where recording_id = '${id}'`)).toHaveLength(0);
  });
});
