import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { headlessTerminal } from './headless.ts';
import { Screen } from './screen.ts';
import { describeTerminal } from '../../../tests/support/describe-terminal.ts';

const SIZE = { cols: 12, rows: 5 };
const bytes = (text) => new TextEncoder().encode(text);

function open(size = SIZE) {
  const terminal = headlessTerminal(size, 500);
  return { terminal, screen: new Screen(terminal) };
}

const small = fc.integer({ min: 0, max: 13 });
const csi = (...finals) => fc.tuple(small, fc.constantFrom(...finals)).map(([count, final]) => `\x1b[${count}${final}`);
const piece = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom('a', 'word ', 'a long run of text', '漢', '字😀', 'e\u0301', '—…', 'qx') },
  { weight: 3, arbitrary: fc.constantFrom('\r\n', '\n', '\r', '\b', '\t', '\x1bM', '\x1bD', '\x1bE') },
  {
    weight: 2,
    arbitrary: fc
      .constantFrom(
        '0',
        '1',
        '2',
        '22',
        '3',
        '4',
        '4:3',
        '4;58;5;9',
        '24',
        '5',
        '7',
        '8',
        '9',
        '53',
        '31',
        '92',
        '44',
        '105',
        '38;5;200',
        '48;2;1;2;3',
        '39',
        '49',
      )
      .map((codes) => `\x1b[${codes}m`),
  },
  { weight: 2, arbitrary: csi(...'@ABCDGLMPSTXbdIZ') },
  fc.tuple(small, small, fc.constantFrom('H', 'r')).map(([a, b, final]) => `\x1b[${a};${b}${final}`),
  fc.constantFrom(
    '\x1b[J',
    '\x1b[1J',
    '\x1b[2J',
    '\x1b[K',
    '\x1b[1K',
    '\x1b[2K',
    '\x1b7',
    '\x1b8',
    '\x1bH',
    '\x1b[g',
    '\x1b[3g',
    '\x1b[4h',
    '\x1b[4l',
    '\x1b[20h',
    '\x1b[20l',
  ),
  {
    weight: 2,
    arbitrary: fc
      .tuple(
        fc.constantFrom(
          1,
          5,
          6,
          7,
          9,
          12,
          25,
          45,
          47,
          1000,
          1002,
          1003,
          1004,
          1005,
          1006,
          1016,
          1049,
          1049,
          2004,
          2026,
        ),
        fc.constantFrom('h', 'l'),
      )
      .map(([mode, final]) => `\x1b[?${mode}${final}`),
  },
  fc.constantFrom(
    '\x1b(0',
    '\x1b(B',
    '\x1b)0',
    '\x0e',
    '\x0f',
    '\x1b=',
    '\x1b>',
    '\x1b[5 q',
    '\x1b[0 q',
    '\x1b[>4;2m',
    '\x1b[>4m',
    '\x1b[>5u',
    '\x1b[<u',
    '\x1b[=3;1u',
    '\x1b]2;one\x07',
    '\x1b]0;twö\x1b\\',
    '\x1b[22t',
    '\x1b[23t',
    '\x1b]8;;https://example.com/a\x1b\\',
    '\x1b]8;id=x;https://example.com/b\x07',
    '\x1b]8;;\x07',
    '\x1b]4;1;#102030\x07',
    '\x1b]104\x07',
    '\x1b]11;rgb:10/20/30\x07',
    '\x1b]111\x07',
    '\x1b[1"q',
    '\x1b[0"q',
    '\x1bP+q1234\x1b\\',
    '\x1b_ignored\x1b\\',
    '\x1bc',
  ),
);
const streams = fc.array(piece, { maxLength: 50, size: 'max' }).map((pieces) => pieces.join(''));

describe('a keyframe and the rest of the stream give the whole stream', () => {
  const check = (prepare) => (text, cutAt) => {
    const stream = bytes(text);
    const cut = cutAt % (stream.length + 1);
    const [whole, joined] = [open(), open()];
    prepare(joined.screen);
    whole.screen.write(stream.subarray(0, cut));
    joined.screen.restore({ ...SIZE, data: whole.screen.keyframe('full') }, true);
    expect(describeTerminal(joined.terminal)).toEqual(describeTerminal(whole.terminal));
    for (const { screen } of [whole, joined]) screen.write(stream.subarray(cut));
    expect(describeTerminal(joined.terminal)).toEqual(describeTerminal(whole.terminal));
    expect(joined.screen.outward).toEqual(whole.screen.outward);
  };

  test('cut at any byte', () => {
    fc.assert(
      fc.property(
        streams,
        fc.nat(),
        check(() => {}),
      ),
      { seed: 1, numRuns: Number(process.env.RUNS ?? 2000) },
    );
  });

  test('on a view that was showing something else', () => {
    fc.assert(
      fc.property(streams, streams, fc.nat(), (before, stream, cut) =>
        check((screen) => screen.write(bytes(before)))(stream, cut),
      ),
      { seed: 2, numRuns: Number(process.env.RUNS ?? 1000) },
    );
  });
});

test('painting over a real terminal leaves its cursor, pen and modes as they were', () => {
  fc.assert(
    fc.property(streams, (stream) => {
      const [shadow, real] = [open(), open()];
      real.screen.write(bytes(shadow.screen.write(bytes(stream))));
      real.screen.write(bytes(shadow.screen.around('\x1b[1;1H\x1b[7mnotice')));
      real.screen.write(bytes(shadow.screen.around(`\x1b[1;1H${shadow.screen.paintRow(0)}`)));
      const unwrapped = (terminal) => JSON.stringify(describeTerminal(terminal)).replaceAll('↩', '');
      expect(unwrapped(real.terminal)).toEqual(unwrapped(shadow.terminal));
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('leaving gives back a terminal in its default state', () => {
  fc.assert(
    fc.property(streams, (stream) => {
      const { screen, terminal } = open();
      screen.write(bytes(stream));
      screen.write(bytes(`\x18${screen.leave()}`));
      const state = (of) => ({ ...describeTerminal(of), rows: null, cursor: null });
      expect(state(terminal)).toEqual(state(open().terminal));
      expect(screen.outward.on).toBe('');
    }),
    { seed: 4, numRuns: 500 },
  );
});

test('a screen keyframe has neither scrollback nor the hidden screen', () => {
  const { screen } = open();
  screen.write(bytes(`scrolled\r\n${'\n'.repeat(6)}hidden\x1b[?1049h\x1b[Hshown`));
  const has = (kind) =>
    ['scrolled', 'hidden', 'shown'].filter((word) => new TextDecoder().decode(screen.keyframe(kind)).includes(word));
  expect([has('full'), has('screens'), has('screen')]).toEqual([
    ['scrolled', 'hidden', 'shown'],
    ['hidden', 'shown'],
    ['shown'],
  ]);
});

test('a scrollback full of long clusters does not swell a keyframe', () => {
  const { screen } = open({ cols: 200, rows: 5 });
  screen.write(bytes(`e${'\u20d0'.repeat(30)}`.repeat(200).repeat(300)));
  expect(screen.keyframe('full').length).toBeLessThan(2 * 1024 * 1024);
});
