import fc from 'fast-check';
import { expect, test } from 'vitest';
import { headlessScreen, headlessTerminal } from './headless.ts';

const SIZE = { cols: 80, rows: 24 };
const bytes = (text) => new TextEncoder().encode(text);
const filtered = (text, options) => headlessScreen(SIZE, 0).write(bytes(text), options);

function answers(text, traits = {}) {
  let replies = '';
  filtered(text, { answer: { traits, reply: (reply) => (replies += reply) } });
  return replies;
}

test.each([
  '\x05',
  '\x1bZ',
  '\x1b[c',
  '\x1b[>c',
  '\x1b[=c',
  '\x1b[5n',
  '\x1b[6n',
  '\x1b[?6n',
  '\x1b[>q',
  '\x1b[?u',
  '\x1b[?4m',
  '\x1b[?1$p',
  '\x1b[x',
  '\x1b[14t',
  '\x1b[18t',
  '\x1b[21t',
  '\x1b[?2031h',
  '\x1b[?2048h',
  '\x1b[1;1;1;1;1;1*y',
  '\x1b[?1;1S',
  '\x1b]4;1;?\x07',
  '\x1b]10;?;?\x07',
  '\x1b]52;c;?\x07',
  '\x1b]1337;ReportCellSize\x07',
  '\x1bP$qm\x1b\\',
  '\x1bP+q544e\x1b\\',
  '\x1b_Gi=1,a=q;\x1b\\',
  '\x1bPtmux;x\x1b\\',
])('%j, which asks for a reply, reaches no view', (query) => {
  expect(filtered(`a${query}b`, { clipboard: true })).toBe('ab');
});

test('nothing that passes makes a terminal reply', () => {
  const piece = fc.constantFrom(
    '\x1b',
    '\x1b[',
    '\x1b]',
    '\x1bP',
    '\x9b',
    '\x1b\\',
    '\x07',
    '\x18',
    '\r',
    '\x7f',
    '?',
    '>',
    '$',
    ';',
    '6',
    '11',
    'n',
    'c',
    'p',
    'q',
    'm',
    'u',
  );
  const terminal = headlessTerminal(SIZE, 0);
  const screen = headlessScreen(SIZE, 0);
  const replies = [];
  terminal.onData((reply) => replies.push(reply));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
      terminal._core._inputHandler.parse(screen.write(bytes(pieces.join(''))));
      expect(replies).toEqual([]);
    }),
    { seed: 1, numRuns: 10_000 },
  );
});

test('of a list, only the harmless part passes', () => {
  expect(filtered('\x1b[?1;2048;25h\x1b]4;1;#102030;2;?\x07')).toBe('\x1b[?1;25h\x1b]4;1;#102030\x07');
});

test('counts that a terminal would loop over are cut to the screen', () => {
  expect(filtered('\x1b[999999999S\x1b[999999999Ix\x1b[999999999b')).toBe('\x1b[24S\x1b[80Ix\x1b[1920b');
});

test('a repeat that is costly for each cell stops at a row', () => {
  const rowsAfter = (text) => {
    const screen = headlessScreen(SIZE, 0);
    screen.write(bytes(`${text}\x1b[800b`));
    return screen.cursor.row;
  };
  expect(['e\u0301x', 'e\u0301', '漢\u0301', '\x1b[4hx'].map(rowsAfter)).toEqual([10, 1, 2, 1]);
});

test('a clipboard write passes only where it is allowed', () => {
  const copy = '\x1b]52;c;T0xE\x07';
  expect([filtered(copy), filtered(copy, { clipboard: true })]).toEqual(['', copy]);
});

test("the host answers as the controller's terminal, at the query's place in the stream", () => {
  expect(answers('ab\x1b[6ncd\x1b[6n')).toBe('\x1b[1;3R\x1b[1;5R');
  expect(answers('\x1b]11;?\x07\x1b]11;#010203\x07\x1b]11;?\x1b\\', { background: '#fdf6e3' })).toBe(
    '\x1b]11;rgb:fdfd/f6f6/e3e3\x07\x1b]11;rgb:0101/0202/0303\x1b\\',
  );
  expect([answers('\x1b[?u'), answers('\x1b[?u', { kittyKeyboard: true })]).toEqual(['', '\x1b[?0u']);
  expect(answers('\x1b]2;title\x07\x1b[21t\x1b]52;c;?\x07')).toBe('');
});
