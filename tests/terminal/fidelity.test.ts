import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { headlessScreen } from '@ptyline/terminal/headless';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeTerminal } from '../support/describe-terminal.ts';
import { BASH, Stack } from '../support/stack.ts';
import { plainTerminal } from '../support/terminal.ts';
import { outputOf, sh } from '../support/view.ts';

const SIZE = { cols: 80, rows: 24 };
const SAMPLE = [
  '漢字かな 한글 |',
  '😀 👍🏽 👩‍💻 🇩🇪 ❤️ |',
  'e\u0301 a\u0308\u0323 กำ नमस्ते |',
  'שלום مرحبا |',
  '┌─┬─┐ ░▒▓ ⣿ |',
  `${'x'.repeat(79)}漢 wrapped`,
].join('\n');

/** Each step is keys, and what shows once they have had their effect. `repeats` marks output that is the same every run. */
const PROGRAMS = {
  bash: {
    repeats: true,
    command: () => BASH,
    steps: [
      ['', '$'],
      ['seq 40; printf "\\e[1;31m%s\\e[0m\\n" red\r', /^red\n\$/m],
      [`echo ${'long '.repeat(20)}end`, 'end'],
      ['\x01\x1bf EDIT', 'echo EDIT'],
      ['\r', /^EDIT.*\n.*end\n\$/m],
    ],
  },
  vim: {
    repeats: true,
    command: () => [
      'vim',
      '-u',
      'NONE',
      '-i',
      'NONE',
      '-N',
      '-n',
      '-c',
      'set number background=dark | syntax on',
      'text.c',
    ],
    steps: [
      ['', 'line1;'],
      ['G', 'line200;'],
      [':vsplit\r', /line\d+;.*\|.*line/],
      ['otyped 漢\x1b:echo "fin"."ished"\r', 'finished'],
    ],
  },
  less: {
    repeats: true,
    command: () => ['less', 'text.c'],
    steps: [
      ['', 'line1;'],
      [' ', 'line46;'],
      ['/line120\r', 'line142;'],
      ['G', '(END)'],
    ],
  },
  top: {
    command: () => (process.platform === 'darwin' ? ['top', '-s', '1000'] : ['top', '-d', '1000']),
    steps: [['', 'PID']],
  },
  tmux: {
    command: () => ['tmux', '-S', 'tmux.sock', '-f', '/dev/null', 'new', ...BASH],
    steps: [
      ['', '$'],
      ['seq 100\r', /^100/m],
      ['\x02%', '│'],
      ['echo $((6 * 7))x\r', '42x'],
    ],
  },
  unicode: {
    repeats: true,
    command: () => sh('cat sample.txt; read x; cat sample.txt; echo twice; cat'),
    steps: [
      ['', 'wrapped'],
      ['\r', 'twice'],
    ],
  },
};

let stack;
beforeAll(async () => {
  stack = await Stack.onPostgres();
  writeFileSync(
    join(stack.directory, 'text.c'),
    Array.from({ length: 200 }, (_, index) => `static int line${index + 1}; /* 漢 */\n`).join(''),
  );
  writeFileSync(join(stack.directory, 'sample.txt'), `${SAMPLE}\n`);
});
afterAll(async () => {
  if (stack) spawnSync('tmux', ['-S', join(stack.directory, 'tmux.sock'), 'kill-server']);
  await stack?.close();
});

const looks = (xterm) => describeTerminal(xterm, { scrollback: false });

function replay(...parts) {
  const terminal = plainTerminal(SIZE.cols, SIZE.rows);
  for (const part of parts) terminal._core._inputHandler.parse(part);
  return terminal;
}

test.each(Object.keys(PROGRAMS))('%s looks the same through ptyline, wherever a view joins', async (name) => {
  const { repeats, command, steps } = PROGRAMS[name];
  const through = stack.terminal(['new', name, '--', ...command()]);
  const direct = repeats ? stack.program(command()) : null;
  for (const [keys, wanted] of steps) {
    for (const terminal of [through, direct].filter(Boolean)) {
      terminal.type(keys);
      await terminal.shows(wanted);
    }
  }
  const late = stack.terminal(['attach', name, '--read-only']);
  await late.shows(steps.at(-1)[1]);

  // Each comparison is tried until it holds, since the program may still be drawing, and a notice shows for a while.
  const eventually = (check) =>
    expect
      .poll(
        () =>
          Promise.resolve()
            .then(check)
            .then(
              () => 'same',
              (error) => `${error.message}\n${JSON.stringify([error.actual, error.expected], null, 1)}`,
            ),
        { interval: 200 },
      )
      .toBe('same');
  if (direct) await eventually(() => expect(looks(through.xterm)).toEqual(looks(direct.xterm)));
  for (const terminal of [through, late]) {
    await eventually(async () =>
      expect(looks(terminal.xterm)).toEqual(looks(replay(await outputOf(stack.owner, name)))),
    );
  }

  const recorded = await outputOf(stack.owner, name);
  const whole = describeTerminal(replay(recorded));
  fc.assert(
    fc.property(fc.nat(recorded.length), (cut) => {
      const [host, view] = [headlessScreen(SIZE, 1000), headlessScreen(SIZE, 1000)];
      host.write(recorded.subarray(0, cut));
      const { paint } = view.restore({ ...SIZE, data: host.keyframe('full') });
      expect(describeTerminal(replay(paint, view.write(recorded.subarray(cut))))).toEqual(whole);
    }),
    { seed: 7, numRuns: 40 },
  );
});
