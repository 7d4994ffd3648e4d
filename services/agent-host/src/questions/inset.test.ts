import { unwrap } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Inset } from './inset.ts';
import { isEditOf } from './likeness.ts';
import { PromptShape } from './prompt-shape.ts';

/** A two-line prompt after so many lines of output. */
function terminal(before: number, cols = 20, rows = 10) {
  const [screen, shape, inset] = [headlessScreen({ cols, rows }, 1000), new PromptShape('bash'), new Inset()];
  const write = (text: string): void => void (screen.write(Buffer.from(text)), shape.output(Buffer.from(text)));
  write('old\r\n'.repeat(before));
  shape.mark({ type: 'prompt', cwd: '', home: '', fills: true }, screen);
  write('top\r\n> ');
  shape.mark({ type: 'drawn' }, screen);
  const draw = (): string => {
    const text = inset.waiting ? inset.draw(screen, shape.tops(screen, false)) : '';
    return screen.write(Buffer.from(text));
  };
  const all = (): string[] => unwrap(screen.read(1000)).map(({ text }) => text.trimEnd());
  return { screen, inset, write, draw, text: () => all().join('\n').trimEnd() };
}

test('an answer of any shape ends up whole above the prompt, and typing goes on where it was', () => {
  const piece = fc.constantFrom('a', 'word', '界界界', 'x'.repeat(20), '\n', '\n\n', 'y\n'.repeat(15), '\x1b[0;36m');
  const step = fc.oneof(
    fc.record({ add: piece }),
    fc.record({ type: fc.constantFrom('k', 'kkkkkkk') }),
    fc.constant({}),
  );
  fc.assert(
    fc.property(fc.nat(12), fc.array(step, { maxLength: 14, size: 'max' }), (before, steps) => {
      const { inset, write, draw, text } = terminal(before);
      let [answer, typed] = ['start', ''];
      inset.add(answer);
      for (const each of steps) {
        if ('add' in each) inset.add(((answer += each.add), each.add));
        else if ('type' in each) write(((typed += each.type), each.type));
        else draw();
      }
      // An editor leaves no wrap pending.
      if (typed.length % 20 === 18) write(((typed += 'k'), 'k'));
      inset.add('.\n');
      inset.end(['end']);
      draw();
      write('!');
      const [got, wanted] = [text(), `${'old\n'.repeat(before)}assistant\n${answer}.\nend\ntop\n> ${typed}!`];
      const whole = answer.split('\n').every((line) => line.length < 40);
      // A line that is taller than the room is broken.
      const plain = (lines: string): string => lines.replaceAll('\x1b[0;36m', '').replace(whole ? /$^/ : /\s/g, '');
      expect(plain(got)).toBe(plain(wanted));
    }),
    { numRuns: 100 },
  );
});

test('it goes on after the screen is cleared, and repeats nothing', () => {
  const { inset, write, draw, text } = terminal(0, 40);
  inset.add('one two');
  draw();
  write('\x1b[H\x1b[2Jtop\r\n> ');
  inset.add(' three\n');
  inset.end([]);
  draw();
  expect(text()).toBe('assistant, continued\nthree\ntop\n>');
});

test.each([
  ['the alternate screen', '\x1b[?1049h', '\x1b[?1049l'],
  ['half a sequence', '\x1b[3', '1m'],
  ['a scroll region', '\x1b7\x1b[2;5r', '\x1b[r\x1b8'],
  ['a menu that fills the screen', `${'\r\nitem'.repeat(8)}\x1b[8A`, '\r\n\x1b[J\x1b[A'],
])('it waits during %s', (_name, begin, end) => {
  const { inset, write, draw, text } = terminal(0);
  inset.add('text');
  write(begin);
  expect(draw()).toBe('');
  write(end);
  draw();
  expect(text()).toMatch(/^assistant\ntext\n… Ctrl-C stops\ntop\n>$/);
});

test('a line is an edit of a suggestion while half of that is left', () => {
  const edits = ['sudo apt install jq', 'apt install -y jq', 'apt install yq', 'ls', 'git log --stat'];
  expect(edits.map((line) => isEditOf('apt install jq', line))).toEqual([true, true, true, false, false]);
});
