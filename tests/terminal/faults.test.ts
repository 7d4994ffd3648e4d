import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { paste } from '@ptyline/terminal';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeTerminal } from '../support/describe-terminal.ts';
import { Stack } from '../support/stack.ts';
import { outputOf, sh, statusWhen, TestView } from '../support/view.ts';

let stack, watcher;
beforeAll(async () => {
  stack = await Stack.onPostgres();
  watcher = await stack.user('watcher', 'observer');
});
afterAll(() => stack?.close());

const write = (session, data) => stack.owner.call('session.write', { session, data });
/** A terminal that shows `wanted`, and no notice of control over it. */
async function attached(session, wanted, options) {
  const terminal = stack.terminal(['attach', session], options);
  await terminal.shows(({ text }) => text.includes(wanted) && !text.includes('control'));
  return terminal;
}
const looks = ({ xterm }) => describeTerminal(xterm, { scrollback: false });

test('input modes set long ago hold for a terminal that attaches later', async () => {
  await stack.session(
    'modes',
    sh(String.raw`printf '\033[?1h\033[?2004h\033[?1002h\033[?1006h'; seq 300000; stty -echo; echo ready; cat -v`),
  );
  await stack.shows('modes', 'ready');
  const terminal = await attached('modes', 'ready');
  expect(looks(terminal).modes).toMatchObject({
    applicationCursorKeysMode: true,
    bracketedPasteMode: true,
    mouseTrackingMode: 'drag',
    mouse: 'SGR',
  });
  terminal.type('\x1bOA\x1b[200~text\x1b[201~\x1b[<0;3;4M\r');
  await terminal.shows('^[OA^[[200~text^[[201~^[[<0;3;4M');
});

test('joining inside the alternate screen is the same as having been there', async () => {
  await stack.session(
    'alt',
    sh(
      String.raw`stty -echo; echo main; read x; printf '\033[?1049h\033[3;9r\033[?25l\033[9;1H'; seq 20; echo inside; read x; seq 3; echo more; read x; printf '\033[r\033[?1049lback'; cat`,
    ),
  );
  const always = await attached('alt', 'main');
  always.type('\r');
  await always.shows('inside');
  const late = await attached('alt', 'inside', watcher);
  expect(looks(late)).toMatchObject({ alternate: true, region: [2, 8] });
  for (const next of ['more', 'back']) {
    expect(looks(late)).toEqual(looks(always));
    always.type('\r');
    await Promise.all([always.shows(next), late.shows(next)]);
  }
  expect(looks(late)).toEqual(looks(always));
  expect(late.lines.slice(0, 2)).toEqual(['main', 'back']);
});

test.each([0, 1, 3])('with %i views, each query is answered once, and attaching types nothing', async (count) => {
  const name = `query${count}`;
  await stack.session(
    name,
    sh(String.raw`stty raw -echo; printf ready; head -c 1 >/dev/null; printf '\033[c\033[6n\033]11;?\007'; cat -v`),
  );
  await stack.shows(name, 'ready');
  const terminals = await Promise.all(
    Array.from({ length: count }, (_, index) => stack.terminal(['attach', name], index ? watcher : {})),
  );
  await Promise.all(terminals.map((terminal) => terminal.shows('ready')));
  await write(name, 'x');
  await stack.shows(name, '^G');
  await terminals[0]?.close();
  const reloaded = stack.terminal(['attach', name]);
  await reloaded.shows('^G');
  reloaded.type('END');
  await reloaded.shows('END');
  expect(reloaded.lines[0]).toBe('ready^[[?1;2c^[[1;6R^[]11;rgb:0000/0000/0000^GEND');
  for (const { raw } of [...terminals, reloaded]) expect(raw).not.toMatch(/\x1b\[(c|6n)/);
});

test("only the live controller's clipboard is written, and none is read", async () => {
  await stack.session(
    'clip',
    sh(String.raw`echo ready; read x; printf '\033]52;c;T0xE\007\033]52;c;?\007'; echo copied; cat`),
  );
  const [controller, observer] = [await attached('clip', 'ready'), stack.terminal(['attach', 'clip'], watcher)];
  await observer.shows('ready');
  controller.type('\r');
  await Promise.all([controller.shows('copied'), observer.shows('copied')]);
  await controller.close();
  const reloaded = stack.terminal(['attach', 'clip']);
  await reloaded.shows('copied');
  expect([controller, observer, reloaded].map(({ raw }) => raw.match(/\x1b\]52;[^\x07]*/g))).toEqual([
    ['\x1b]52;c;T0xE'],
    null,
    null,
  ]);
});

test.each([
  ['character', String.raw`a\342`, String.raw`\202\254b`, 'a€b'],
  ['sequence', String.raw`a\033[3`, '1mb', 'a«fg16777216/1»b«»'],
])('joining in the middle of a %s loses nothing', async (name, first, rest, row) => {
  await stack.session(name, sh(`stty -echo; printf 'top\\n${first}'; read x; printf '${rest}'; cat`));
  await stack.shows(name, /^a/m);
  const [view, terminal] = [await TestView.open(watcher.client, name), await attached(name, 'top')];
  terminal.type('\r');
  await Promise.all([view.shows('b'), terminal.shows(/^a.?b/m)]);
  expect([looks(view).rows.main[1], looks(terminal).rows.main[1]]).toEqual([row, row]);
});

test('the host and every view agree on widths', async () => {
  const command = sh(String.raw`printf '😀😀|\n漢字|\nabcd|\n\033[80G漢|\033[6;79H字end'; cat`);
  await stack.session('wide', command);
  const [direct, lines] = [stack.program(command), await stack.shows('wide', 'end')];
  const [view, terminal] = [await TestView.open(watcher.client, 'wide'), await attached('wide', 'end')];
  await direct.shows('end');
  expect(lines).toEqual(direct.lines);
  for (const each of [view, terminal]) await expect.poll(() => looks(each)).toEqual(looks(direct));
});

test.each(['attach', 'write'])('1 MiB sent at once by %s reaches a program that is not reading yet', async (way) => {
  const [name, gate] = [`mib-${way}`, join(stack.directory, `mib-${way}`)];
  const data = Array.from({ length: 16_384 }, (_, index) => `${String(index).padStart(63, '.')}\n`).join('');
  await stack.session(
    name,
    sh(
      `stty raw -echo; printf ready; until [ -e ${gate} ]; do sleep 0.1; done; head -c 1048576 | openssl dgst -sha256 -r; cat`,
    ),
  );
  await stack.shows(name, 'ready');
  if (way === 'attach') (await attached(name, 'ready')).type(data);
  else await stack.ok(['write', '-s', name], { input: data });
  const typed = async () =>
    (await stack.owner.call('audit.list', { session: name, action: 'session.input' })).reduce(
      (sum, row) => sum + row.details.bytes,
      0,
    );
  await expect.poll(typed, { interval: 300 }).toBe(data.length);
  await stack.program(['touch', gate]).exited;
  expect((await stack.shows(name, /ready\w{64}/))[0]).toContain(createHash('sha256').update(data).digest('hex'));
});

test.each(['attach', 'library'])('a paste through %s cannot end its own bracket', async (way) => {
  const [name, file] = [`paste-${way}`, join(stack.directory, `ran-${way}`)];
  const text = `x\x1b[201~\rtouch ${file}\r`;
  await stack.session(name);
  await stack.shows(name, '$');
  const typist = way === 'attach' ? await attached(name, '$') : await TestView.open(stack.owner, name, { take: 'own' });
  typist.type(way === 'attach' ? `\x1b[200~${text}\x1b[201~` : paste(text, true));
  await stack.shows(name, 'touch');
  typist.type('\x03');
  await stack.shows(name, /\^C\s+\$/);
  expect(existsSync(file)).toBe(false);
  expect(String(await outputOf(stack.owner, name))).not.toContain('not found');
});

test('observers of other sizes leave the size alone', async () => {
  await stack.session('size');
  const controller = await attached('size', '$', { cols: 100, rows: 30 });
  const observers = [
    [40, 20],
    [250, 70],
  ].map(([cols, rows]) => stack.terminal(['attach', 'size'], { ...watcher, cols, rows }));
  await statusWhen(stack.owner, 'size', ({ views }) => views.length === 3);
  observers[0].resize(50, 21);
  controller.type('stty size\r');
  await Promise.all([controller, ...observers].map((terminal) => terminal.shows('30 100')));
  expect(await stack.owner.call('session.status', { session: 'size' })).toMatchObject({ cols: 100, rows: 30 });
});
