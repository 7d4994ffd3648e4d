import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { headlessTerminal } from './headless.ts';
import { Screen } from './screen.ts';
import { describeTerminal } from '../../../tests/support/describe-terminal.ts';
import { piece } from '../../../tests/support/output-pieces.ts';

const SIZE = { cols: 12, rows: 5 };
const bytes = (text) => new TextEncoder().encode(text);

function open(size = SIZE) {
  const terminal = headlessTerminal(size, 500);
  return { terminal, screen: new Screen(terminal) };
}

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

  test('with resizes on both sides of it', () => {
    const size = fc.record({ cols: fc.integer({ min: 6, max: 20 }), rows: fc.integer({ min: 3, max: 9 }) });
    const steps = fc.array(fc.oneof({ weight: 8, arbitrary: piece }, size), { maxLength: 30, size: 'max' });
    const play = ({ screen }, each) =>
      each.forEach((step) => (step.cols ? screen.resize(step) : screen.write(bytes(step))));
    fc.assert(
      fc.property(steps, steps, steps, (other, before, after) => {
        const [whole, joined] = [open(), open()];
        play(joined, other);
        play(whole, before);
        joined.screen.restore({ ...whole.screen.size, data: whole.screen.keyframe('full') }, true);
        for (const each of [whole, joined]) play(each, after);
        expect(describeTerminal(joined.terminal)).toEqual(describeTerminal(whole.terminal));
      }),
      { seed: Number(process.env.SEED ?? 3), numRuns: Number(process.env.RUNS ?? 500) },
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

test.each([0, 3, 500])('a saved cursor is a row of the screen, with %i lines of scrollback', (scrollback) => {
  const terminal = headlessTerminal(SIZE, scrollback);
  const screen = new Screen(terminal);
  const rowAfter = (text) => (screen.write(bytes(text)), screen.read(), terminal.buffer.active.cursorY);
  const scroll = '\n'.repeat(20);
  expect(rowAfter(`\x1b[3H\x1b7${scroll}\x1b8`)).toBe(2);
  expect(rowAfter(`${scroll}\x1b[2H\x1b7\x1b[3J\x1b[5H\x1b8`)).toBe(1);
  expect(rowAfter(`${scroll}\x1b[!p\x1b8`)).toBe(0);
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
