import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { promisify } from 'node:util';
import { unpack } from '@ptyline/recording';
import { marked } from 'marked';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BASH, Stack, waitFor } from '../support/stack.ts';
import { outputOf } from '../support/view.ts';
import { auditFromNow, outcome } from '../support/wire.ts';
import { launch, Tab } from '../web/browser.ts';

const FORMATS = ['cast', 'text', 'raw', 'markdown', 'html'];
const HOSTILE = '</script><img src=x>';
/** A character in two reads, and a byte that is none. */
const SPLIT = String.raw`printf '\346\274'; read -t 0.05; printf '\242 \377 end\n'`;

let stack, token, oncall, outsider, incident;

const pathOf = (name) => join(stack.directory, name);
const get = (path, as = token) => fetch(`${stack.url}/api/v1${path}`, { headers: { authorization: `Bearer ${as}` } });
const fileOf = (recording, format, as) => get(`/recordings/${recording}/file?format=${format}`, as);
const textOf = async (...args) => (await fileOf(...args)).text();
const linesOf = (file) =>
  file
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const dataOf = (file, wanted) => linesOf(file).flatMap((line) => (line[1] === wanted ? [line[2]] : []));
const castOf = (...events) =>
  [{ version: 2, width: 80, height: 24 }, ...events].map((line) => `${JSON.stringify(line)}\n`).join('');
const imported = async (name, ...events) =>
  (await stack.owner.call('recording.import', { workspace: 'ops', name, cast: castOf(...events) })).id;

/** All that a file holds, with a page's chunks unpacked. */
async function contentsOf(...args) {
  const file = await textOf(...args);
  const chunks = await Promise.all(
    [...file.matchAll(/class="chunk">(.*?)</g)].map(([, json]) => unpack(JSON.parse(json))),
  );
  const parts = chunks.flatMap(({ keyframe, entries }) => [keyframe, ...entries.map(({ data }) => data)]);
  return file + Buffer.concat(parts.filter(Boolean)).toString();
}

async function shell(name, more) {
  const { id: session } = await stack.session(name, BASH, more);
  await stack.owner.call('session.wait', { session, prompt: true });
  return { session, exec: (command) => stack.owner.call('run.exec', { session, command }) };
}

beforeAll(async () => {
  stack = await Stack.start({ PTYLINE_RECORDING_QUOTA_MB: '2' });
  ({ token } = await stack.owner.call('token.create', {}));
  [oncall, outsider] = [await stack.user('oncall', 'observer'), await stack.user('outsider')];
  const { session, exec } = await shell('incident', { cols: 90 });
  await exec(SPLIT);
  await exec(String.raw`printf '10%%\r\e[32m100%%\e[m\n%0150d\n' 7`);
  await stack.owner.call('session.resize', { session, cols: 100, rows: 30 });
  await exec(`seq 40; echo '${HOSTILE}'; (exit 3)`);
  incident = { session, output: await outputOf(stack.owner, session) };
  await stack.owner.call('recording.pause', { session });
  await exec('echo off-the-record; false');
  await stack.owner.call('recording.resume', { session });
  await exec('echo last-words');
  await stack.owner.call('session.stop', { session });
});
afterAll(() => stack?.close());

describe('a stopped session', () => {
  test('is exactly its output as raw', async () => {
    const { bytes } = await stack.run(['export', 'incident', '--format', 'raw']);
    expect(bytes.subarray(0, incident.output.length)).toEqual(incident.output);
  });

  test('is asciicast v2 with markers, resizes and whole characters, which asciinema plays', async () => {
    await stack.ok(['export', 'incident', '-o', 'incident.cast']);
    const file = readFileSync(pathOf('incident.cast'), 'utf8');
    expect(statSync(pathOf('incident.cast')).mode & 0o777).toBe(0o600);
    expect(linesOf(file)[0]).toEqual({
      version: 2,
      width: 90,
      height: 24,
      timestamp: expect.any(Number),
      title: 'incident',
    });
    expect(dataOf(file, 'r')).toEqual(['100x30']);
    expect(dataOf(file, 'm')).toEqual([
      SPLIT,
      ...['printf', 'seq 40'].map((text) => expect.stringContaining(text)),
      'Not recorded: paused',
      'echo last-words',
    ]);
    expect(dataOf(file, 'o').join('')).toContain(incident.output.toString());
    const player = stack.program(['asciinema', 'play', '--speed', '1000', 'incident.cast'], { cols: 100, rows: 80 });
    expect(await player.exited).toBe(0);
    await player.shows(/漢 \ufffd end\n[^]*\n100%\n[^]*\[Not recorded: paused\]\n[^]*\nlast-words\n/);
  });

  test.each([2, 3])('comes back the same from asciicast v%i', async (version) => {
    const flags = version === 3 ? ['--v3'] : [];
    const input = await stack.ok(['export', 'incident', ...flags]);
    const { id, exitCode, warnings } = await stack.json(['import', '-', '--name', `copy${version}`], { input });
    expect([exitCode, warnings]).toEqual([version === 3 ? 129 : null, []]);
    const [[head, ...events], [again, ...same]] = [input, await textOf(id, `cast&version=${version}`)].map(linesOf);
    expect([again, same]).toEqual([{ ...head, title: `copy${version}` }, events]);
    const { items } = await stack.owner.call('recording.timeline', { recording: id });
    expect(items.find(({ command }) => command === 'echo last-words')).toMatchObject({
      actor: { name: 'imported marker', kind: 'system' },
      exitCode: null,
    });
  });

  test('is text as it was read', async () => {
    const text = await textOf('incident', 'text');
    expect(text).toContain(`\n100%\n${'7'.padStart(150, '0')}\n`);
    expect(text).toMatch(/\n漢 .*end\n[^]*\n1\n2\n[^]*\n40\n[^]*\n\[Not recorded: paused\]\n[^]*\nlast-words\n/);
    expect(text).not.toMatch(/[\x1b\r]/);
  });

  test('is a Markdown timeline, by its extension', async () => {
    await stack.ok(['export', 'incident', '-o', 'incident.md']);
    const file = readFileSync(pathOf('incident.md'), 'utf8');
    expect(file).toMatch(/^# Session `incident`\n[^]*- \*\*Who:\*\* owner: 5 commands/);
    expect(file).toMatch(/owner ran `seq 40;.*` in `\/.*`: \*\*exit 3\*\*, [\d.]+ m?s\n {2}```text\n {2}…\n {2}30\n/);
    expect(file).toMatch(
      /owner took control[^]*Not recorded: paused[^]*a command that was not recorded: \*\*exit 1[^]*owner resumed the recording/,
    );
    expect(marked.parse(file)).not.toMatch(/<img|<\/script/);
  });

  test('is a page that plays from a file, with no network', async () => {
    writeFileSync(pathOf('incident.html'), await textOf('incident', 'html'));
    const browser = await launch();
    stack.onClose(() => browser.close());
    const tab = await Tab.open(browser, { offline: true });
    const { page } = tab;
    await page.goto(`file://${pathOf('incident.html')}`);
    const screen = () => page.locator('.xterm-rows').innerText();
    await page.getByRole('button', { name: /seq 40.*exit 3/ }).click();
    await expect.poll(screen).toMatch(/\n40\n<\/script>/);
    await page.getByRole('button', { name: /Not recorded/ }).click();
    await expect.poll(() => page.getByRole('status').innerText()).toBe('Not recorded: paused');
    await page.keyboard.press('Home');
    await expect.poll(screen).not.toContain('40');
    for (const key of ['+', '+', ' ']) await page.keyboard.press(key);
    await expect.poll(screen).toContain('last-words');
    expect([await page.getByLabel('Speed').inputValue(), await page.locator('img').count(), tab.problems]).toEqual([
      '2',
      0,
      [],
    ]);
    await browser.close();
  });

  test('is an attachment, and each download is audited', async () => {
    const audited = await auditFromNow(stack.owner);
    const { path, filename } = await oncall.client.call('recording.export', { recording: 'incident', format: 'html' });
    const response = await get(path.replace('/api/v1', ''), oncall.token);
    await response.text();
    expect([filename, Object.fromEntries(response.headers)]).toMatchObject([
      'incident.html',
      { 'content-type': 'application/octet-stream', 'content-disposition': expect.stringMatching(/^attachment;/) },
    ]);
    expect(await audited({ action: 'recording.export' })).toMatchObject([
      { actor: { name: 'oncall' }, session: 'incident', details: { format: 'html' } },
    ]);
  });
});

describe('no format, and no replay, has anything', () => {
  const everyWay = async (recording, user) => [
    ...(await Promise.all(FORMATS.map((format) => contentsOf(recording, format, user?.token)))),
    await stack.ok(['replay', recording, '--speed', '1000'], user),
  ];

  test('from a paused stretch', async () => {
    for (const all of await everyWay('incident', oncall)) {
      expect(all).toContain('last-words');
      expect(all).not.toContain('off-the-record');
    }
  });

  test('from below a floor', async () => {
    const { session, exec } = await shell('floored', { workspace: 'private' });
    await exec('echo before-floor; seq 30; false');
    await stack.owner.call('session.move', { session, workspace: 'ops', history: false });
    // Enough for a stored keyframe, whose scrollback reaches below the floor.
    await exec('head -c 1100000 /dev/zero; echo after-floor');
    for (const [user, before] of [
      [undefined, true],
      [oncall, false],
    ])
      for (const all of await everyWay(session, user))
        expect([all.includes('before-floor'), all.includes('after-floor')]).toEqual([before, true]);
  });

  test('from another workspace', async () => {
    for (const format of FORMATS) expect((await fileOf(incident.session, format, outsider.token)).status).toBe(404);
    expect((await fileOf(incident.session, 'cast', '')).status).toBe(401);
    expect(await stack.error(['replay', incident.session], outsider)).toMatchObject({ code: 'not_found' });
    expect(await stack.error(['export', 'incident', '-o', 'taken.cast'], outsider)).toMatchObject({ exit: 1 });
    expect(readdirSync(stack.directory).filter((name) => name.startsWith('taken'))).toEqual([]);
  });
});

test('a download that waits for its reader fails once their rights, or the recording, are gone', async () => {
  // As asciicast this is 30 MB, which no socket holds.
  const { id: session } = await stack.session('large', ['head', '-c', '5000000', '/dev/zero']);
  await waitFor('the upload', () =>
    stack.owner.call('recording.describe', { recording: session }).then(
      ({ state }) => state === 'ended',
      () => false,
    ),
  );
  const leaver = await stack.user('leaver', 'observer');
  const [revoked, deleted] = [await fileOf(session, 'cast', leaver.token), await fileOf(session, 'cast')];
  await stack.owner.call('workspace.remove', { workspace: 'ops', user: 'leaver' });
  await expect(revoked.text()).rejects.toThrow('terminated');
  await stack.owner.call('recording.delete', { recording: session });
  await expect(deleted.text()).rejects.toThrow('terminated');
});

test('an export says that it may end early while its host is silent or away, and not otherwise', async () => {
  const { session, exec } = await shell('unfinished');
  await exec('echo so far');
  const said = async () => (await stack.owner.call('recording.export', { recording: session })).warnings;
  expect(await said()).toEqual([]);
  stack.host.child.kill('SIGSTOP');
  const whileSilent = await said().finally(() => stack.host.kill());
  expect(whileSilent).toEqual([expect.stringContaining('box is still uploading, so the file may end early')]);
  await expect.poll(said).toEqual([expect.stringContaining('box is offline')]);
  expect(await stack.run(['export', session, '--format', 'text'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('so far'),
    stderr: expect.stringContaining('Warning: The host box is offline'),
  });
  await stack.startHost();
  await expect.poll(said).toEqual([]);
});

describe('replay', () => {
  test('asks nothing of the terminal, and leaves it as it was', async () => {
    const asking = '\x1b[c\x1b[6n\x1b]11;?\x07\x1b]52;c;aGk=\x07\x1b]9;hi\x07\x1b[?1004;1002;25h\x1b[>1u\x1b[21t\x05';
    await imported('asking', [0, 'o', `${asking}\x1b[?25l\x1b[31mfirst\r\n`], [0.1, 'o', 'second']);
    const terminal = stack.terminal(['replay', 'asking'], { cols: 50, rows: 10 });
    expect(await terminal.exited).toBe(0);
    await terminal.shows(({ lines }) => lines[1] === 'second');
    const { modes, buffer } = terminal.xterm;
    expect([terminal.replies, buffer.active.type, modes.showCursor]).toEqual(['', 'normal', true]);
    for (const sent of [terminal.raw, await stack.ok(['replay', 'asking'])]) {
      expect(sent).toMatch(/31mfirst/);
      expect(sent).not.toMatch(/\x1b\[(c|6n|>1u|21t|\?[\d;]*100\d[\d;]*h)|\x1b\](11|52|9);|\x05/);
    }
  });

  test('pauses, seeks, goes between commands and changes speed', async () => {
    const chapter = (at, name) => [
      [at, 'o', `\x1b[2J\x1b[H${name}`],
      [at, 'm', name],
    ];
    await imported('chapters', ...chapter(0, 'one'), ...chapter(600, 'two'), ...chapter(1200, 'three'), [
      3600,
      'o',
      '!',
    ]);
    const terminal = stack.terminal(['replay', 'chapters', '--keep-idle', '--from', '10:30'], { cols: 120, rows: 30 });
    await terminal.shows(/^two\n[^]*playing 10:\d\d\/1:00:00/);
    for (const [keys, shown] of [
      [' n', /^three\n[^]*paused 20:00/],
      ['\x1b[D', /^two\n[^]*paused 19:55/],
      ['pp++', /^one\n[^]*paused 0:00.* 2x/],
      ['\x1b[F', /^three!\n[^]*ended 1:00:00/],
    ]) {
      terminal.type(keys);
      await terminal.shows(shown);
    }
    terminal.type('q');
    expect(await terminal.exited).toBe(0);
    expect(await stack.error(['replay', 'chapters', '--from', '2h'])).toMatchObject({
      exit: 2,
      message: expect.stringContaining('1:00:00'),
    });
  });

  test('says what a gap is', async () => {
    const terminal = stack.terminal(['replay', 'incident', '--speed', '1000']);
    await terminal.shows(/last-words[^]*\[Not recorded: paused, /);
  });
});

test('the audit log is exported with its filters, as JSON lines and as CSV, and that is audited', async () => {
  const rows = await oncall.client.call('audit.list', { session: 'incident', action: 'command' });
  const filters = ['-s', 'incident', '--action', 'command'];
  expect(linesOf(await stack.ok(['audit', 'export', ...filters], oncall))).toEqual(rows);
  await stack.ok(['audit', 'export', ...filters, '-o', 'audit.csv'], oncall);
  const lines = readFileSync(pathOf('audit.csv'), 'utf8').trimEnd().split('\r\n');
  expect(lines.map((line) => line.split(',')[0])).toEqual(['id', ...rows.map(({ id }) => String(id))]);
  expect(await (await get('/audit/file?session=incident', outsider.token)).text()).not.toContain('command');
  expect(await oncall.client.call('audit.list', { action: 'audit.export', actor: 'oncall' })).toMatchObject([
    { details: { format: 'jsonl', session: 'incident', action: 'command' } },
    { details: { format: 'csv' } },
  ]);
  const local = await (await stack.localClient()).call('audit.list', { action: 'session.start' });
  expect(linesOf(await stack.ok(['--local', 'audit', 'export', '--action', 'session.start']))).toEqual(local);
});

describe('import', () => {
  const noise = (bytes) => [
    1,
    'o',
    randomBytes(bytes / 2)
      .toString('hex')
      .replace(/.{70}/g, '$&\r\n'),
  ];
  const state = async () => [
    (await stack.owner.call('recording.settings', { workspace: 'ops' })).usedBytes,
    (await stack.owner.call('recording.list', {})).length,
    (await stack.owner.call('command.history', {})).commands.length,
  ];
  const upload = (body, signal) =>
    fetch(`${stack.url}/api/v1/recordings/file?workspace=ops`, {
      ...{ method: 'POST', duplex: 'half', body, signal },
      headers: { authorization: `Bearer ${token}` },
    }).then(async (response) => (await response.json()).error, String);

  test('takes what asciinema records, without its input', async () => {
    const recording = promisify(execFile)('asciinema', ['rec', '--stdin', '-c', 'echo é-$((6 * 7))', 'real.cast'], {
      cwd: stack.directory,
      env: stack.env,
    });
    recording.child.stdin.end();
    await recording;
    const [{ timestamp }] = linesOf(readFileSync(pathOf('real.cast'), 'utf8'));
    writeFileSync(pathOf('real.cast'), '[9, "i", "hunter2"]\n[9, "o", "cut of', { flag: 'a' });
    const { stdout, stderr } = await stack.run(['--json', 'import', 'real.cast']);
    const startedAt = new Date(timestamp * 1000).toISOString();
    expect(JSON.parse(stdout)).toMatchObject({ name: 'real', workspace: '@owner', state: 'ended', startedAt });
    expect(stderr).toMatch(/input events[^]*cut off in line/);
    expect(await textOf('real', 'raw')).toBe('é-42\r\n');
  });

  test("masks with the workspace's patterns, across events and in markers", async () => {
    await stack.owner.call('recording.configure', { workspace: 'ops', patterns: ['badge-\\d{6}'] });
    const id = await imported('masked', [0, 'o', 'a badge-12'], [1, 'o', '3456 b'], [2, 'm', 'use badge-654321 now']);
    const file = await textOf(id, 'cast');
    expect([dataOf(file, 'o').join(''), ...dataOf(file, 'm')]).toEqual([
      `a ${'*'.repeat(12)} b`,
      `use ${'*'.repeat(12)} now`,
    ]);
    expect(await outcome(stack.owner.call('recording.import', {}))).toBe('invalid_input');
  });

  test('loses its markers when it is deleted', async () => {
    const before = await state();
    await stack.owner.call('recording.delete', { recording: await imported('deleted', [0, 'm', 'x'], [1, 'o', 'y']) });
    expect(await state()).toEqual(before);
  });

  test('leaves nothing after a bad line, a full quota, or the death of its client or its relay', async () => {
    const before = await state();
    const start = castOf(...Array(300).fill([0, 'm', 'x']), noise(400_000));
    expect(await upload(`${start}nonsense\n${' '.repeat(8e6)}`)).toMatchObject({
      message: expect.stringMatching(/^Line 303 /),
    });
    expect(await state()).toEqual(before);
    expect(await upload(castOf(noise(5_000_000)))).toMatchObject({ code: 'quota_full' });
    expect(await state()).toEqual(before);

    for (const dies of ['client', 'relay']) {
      const [body, client] = [new PassThrough(), new AbortController()];
      body.write(start);
      const ended = upload(body, client.signal);
      await waitFor('a part to be stored', async () => (await state())[0] > before[0]);
      expect((await state()).slice(1)).toEqual(before.slice(1));
      if (dies === 'relay') await stack.relay.kill().then(() => stack.startRelay());
      client.abort();
      await ended;
      await expect.poll(state).toEqual(before);
    }
    expect(await stack.owner.call('audit.verify', {})).toMatchObject({ ok: true });
  });
});
