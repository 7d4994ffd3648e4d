import { headlessScreen, headlessTerminal } from '@ptyline/terminal/headless';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { piece } from '../support/output-pieces.ts';
import { cuts, cutUp, damage, damaged, PATIENCE, runsOf } from './fuzz.ts';

const SIZE = { cols: 12, rows: 5 };
const oneOf = (characters) => fc.constantFrom(...characters);
const between = (first, last) =>
  fc.integer({ min: first.charCodeAt(0), max: last.charCodeAt(0) }).map((code) => String.fromCharCode(code));
const joined = (...parts) => fc.tuple(...parts).map((all) => all.join(''));

const number = fc.oneof(
  fc.nat(30),
  fc.constantFrom('', 38, 52, 1004, 1049, 2031, 2048, 65_536, 2 ** 31, 2 ** 32 + 6, '0006', '1e21'),
);
const parameters = fc.array(joined(number, oneOf(';;;:')), { maxLength: 4 }).map((list) => list.join('').slice(0, -1));
const end = oneOf(['\x07', '\x1b\\', '\x9c', '\x18', '']);
const word = fc.oneof(number, oneOf(['?', 'c', 'rgb:1/2/3', '#102030', 'id=a', 'notify', 'é', '\u2028', '\n']));

/** Any sequence that the grammar allows, and not only those that programs write. */
const sequence = fc.oneof(
  {
    weight: 4,
    arbitrary: joined(
      oneOf(['\x1b[', '\x1b[', '\x9b']),
      oneOf(['', '', ...'<=>?']),
      parameters,
      oneOf(['', '', '', ...' !"#$\'*']),
      between('@', '~'),
    ),
  },
  joined(
    fc.constant('\x1b]'),
    oneOf([0, 2, 4, 7, 8, 9, 10, 11, 12, 52, 104, 110, 133, 777, '004', '']),
    fc.array(word, { maxLength: 4 }).map((words) => ['', ...words].join(';')),
    end,
  ),
  joined(oneOf(['\x1bP', '\x1b_', '\x1b^', '\x1bX']), oneOf(['', '$q', '+q', '1$r']), word, end),
  joined(fc.constant('\x1b'), oneOf(['', '', ...' #%()*+']), between('0', '~')),
  { weight: 3, arbitrary: piece },
);
const sound = fc.array(sequence, { maxLength: 25, size: 'max' }).map((all) => Buffer.from(all.join('')));
const output = fc.oneof(
  sound,
  fc.tuple(sound, damage).map(([bytes, edits]) => damaged(bytes, edits)),
);

function filtered(chunks) {
  const [screen, replies] = [headlessScreen(SIZE, 10), []];
  const options = { answer: { traits: {}, reply: (reply) => replies.push(reply) } };
  const text = chunks.map((chunk) => screen.write(chunk, options)).join('');
  return { screen, seen: { text, replies, lines: screen.lines, cursor: screen.cursor } };
}

describe('the view filter, given any sequences and broken UTF-8', { timeout: PATIENCE }, () => {
  test('passes and answers the same wherever the bytes are cut', () => {
    fc.assert(
      fc.property(output, cuts, (bytes, places) => {
        expect(filtered(cutUp(bytes, places)).seen).toEqual(filtered([bytes]).seen);
      }),
      runsOf(250),
    );
  });

  test('passes nothing that makes a terminal reply or that it would itself stop, in a keyframe either', () => {
    fc.assert(
      fc.property(output, (bytes) => {
        const { screen, seen } = filtered([bytes]);
        expect(filtered([Buffer.from(seen.text)]).seen).toEqual({ ...seen, replies: [] });
        const [terminal, replies] = [headlessTerminal(SIZE, 0), []];
        terminal.onData((reply) => replies.push(reply));
        terminal._core._inputHandler.parse(seen.text + screen.redraw());
        // A terminal that is asked to report its focus says at once whether it has it.
        expect(replies.filter((reply) => !/^\x1b\[[IO]$/.test(reply))).toEqual([]);
        expect(seen.text).not.toMatch(/[\x05\x80-\x9f]|\x1b[PX^_]|\x1b\]0*52;/);
      }),
      runsOf(250),
    );
  });

  test('leaves a screen that its keyframe rebuilds', () => {
    fc.assert(
      fc.property(output, (bytes) => {
        const { screen } = filtered([bytes]);
        const copy = headlessScreen(SIZE, 10);
        copy.restore({ ...SIZE, data: screen.keyframe('full') });
        expect([copy.lines, copy.cursor, copy.title]).toEqual([screen.lines, screen.cursor, screen.title]);
      }),
      runsOf(250),
    );
  });
});
