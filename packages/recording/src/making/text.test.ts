import { deflateSync } from 'node:zlib';
import { headlessScreen } from '@ptyline/terminal/headless';
import { unwrap } from '@ptyline/terminal';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { momentAfter, slice } from '../entries.ts';
import { Masks } from '../masking/index.ts';
import { keyframeOf, Recorder, renderedText, Renderer, unpackText } from './index.ts';

const SIZE = { cols: 40, rows: 8 };
const FLUSH = Symbol('flush');
const RESTART = Symbol('restart');
const SUSPEND = Symbol('suspend');
const MARK = { type: 'mark' };
const [ENTER, LEAVE, CLEAR] = ['\x1b[?1049h\x1b[H', '\x1b[?1049l', '\x1b[H\x1b[2J\x1b[3J'];
const numbered = (count, word = 'line') => Array.from({ length: count }, (_, index) => `${word} ${index}.`);
const printed = (lines) => lines.map((line) => `${line}\r\n`).join('');

/** In a script, a text or bytes are output, and a number is a pause in milliseconds. */
function entriesOf(script) {
  let at = { cursor: 0, offset: 0, time: 1000 };
  return [{ type: 'resize', ...SIZE }, ...script].flatMap((step) => {
    if (typeof step === 'symbol') return [step];
    if (typeof step === 'number') return ((at = { ...at, time: at.time + step }), []);
    const to = { cursor: at.cursor + 9, offset: at.offset + 9, time: at.time };
    const entry = step.type
      ? { ...at, ...step, ...(step.type === 'gap' && { ...SIZE, cause: 'paused', reason: '', to }) }
      : { ...at, type: 'output', data: Buffer.from(step) };
    at = momentAfter(entry);
    return [entry];
  });
}

/** The chunks that a relay would have. */
async function record(script, { end = true, masks = new Masks() } = {}) {
  let recorder = await Recorder.after([], masks);
  const stored = [];
  const added = [];
  const store = (made) => made.forEach((chunk) => (stored[chunk.seq] = chunk));
  for (const step of entriesOf(script)) {
    if (typeof step === 'symbol') store(step === SUSPEND ? await recorder.suspend() : recorder.flush());
    else await recorder.add((added.push(step), step));
    if (step !== RESTART && step !== SUSPEND) continue;
    const closed = stored.filter(({ open }) => !open);
    recorder = await Recorder.after(closed.slice(closed.findLastIndex(({ keyframe }) => keyframe)), masks);
    const cursor = closed.at(-1).endCursor;
    for (const entry of added) if (momentAfter(entry).cursor > cursor) await recorder.add(slice(entry, cursor));
  }
  store(end ? await recorder.end() : recorder.flush());
  return stored;
}

function indexed(chunks) {
  const texts = chunks.map(({ text }) => unpackText(text));
  return [...texts.flatMap(({ lines }) => lines), ...texts.at(-1).showing];
}

const whole = (lines) =>
  lines.reduce((all, { text, after }) => (after ? [...all.slice(0, -1), all.at(-1) + text] : [...all, text]), []);
const linesOf = async (script, options) => whole(indexed(await record(script, options)));

describe('the text of a recording', () => {
  const long = numbered(700).join(' ');
  const page = (from) => printed(numbered(40).slice(from, from + 7));
  const bar = (done) => `fetching [${'#'.repeat(done).padEnd(5)}] ${done * 20}%`;
  const frames = (draw, pause) => [0, 1, 2, 3, 4, 5].flatMap((done) => [...draw(bar(done)), pause]);

  test.each([
    ['has no colour codes', ['a \x1b[1;31mre\x1b[32md\x1b[m word\r\n'], ['a red word']],
    ['has no hidden text', [printed(numbered(9)), 'a \x1b[8mpin\x1b[m b\r\n'], [...numbered(9), 'a     b']],
    ['has a wrapped line whole', [`x${'日本語'.repeat(30)}\r\n`], [`x${'日本語'.repeat(30)}`]],
    ['has a line that is taller than the screen whole', [`${long}\r\nnext`], [long, 'next']],
    ['has a line that spans chunks once', ['one ', FLUSH, 3000, 'two ', RESTART, 'three\r\n'], ['one two three']],
    ['has every repeat of a line', [printed(Array(50).fill('y'))], Array(50).fill('y')],
    ['has the last frame of a progress bar', frames((text) => [`\r${text}`], 50), [bar(5)]],
    ['has the last frame of a slow one', frames((text) => ['\r\x1b[K', text], 1000), [bar(5)]],
    ['has the last frame of one that clears', frames((text) => [`${CLEAR}title\r\n${text}`], 50), ['title', bar(5)]],
    [
      'has the last frame of several bars',
      ['\r\n\r\n', ...frames((text) => [`\x1b[2Aa ${text}\r\nb ${text}\r\n`], 50)],
      [`a ${bar(5)}`, `b ${bar(5)}`],
    ],
    [
      'has a command line as it was entered',
      ['$ git', 900, ' comit', 6000, '\b\b\x1b[K', 700, 'mit', 900, '\r\n'],
      ['$ git commit'],
    ],
    ['has output that a prompt was drawn over', [MARK, '42', MARK, '$ ', MARK, '\r\x1b[K', '$ ls\r\n'], ['42', '$ ls']],
    ['has a redrawn prompt once', ['$ ', MARK, 'pwd', '\r\x1b[K', '$ ', MARK, 'ls\r\n'], ['$ ls']],
    ['has a half-typed line once', ['$ ', MARK, 'git', 6000, ' log\r\x1b[K', MARK, '$ git log\r\n'], ['$ git log']],
    ['has a redrawn command once', ['$ ', MARK, 'ls', 900, '\r\x1b[K', MARK, '$ ls\r\n'], ['$ ls']],
    ['has a status that stayed', ['start\r\nresolving', 900, '\r\x1b[Kdone\r\n'], ['start', 'resolving', 'done']],
    ['has what was cleared at once', [`before\r\n${CLEAR}after\r\n\x1bcreset`], ['before', 'after', 'reset']],
    ['has what a clear in two reads took', ['before\x1b[H', RESTART, '\x1b[', RESTART, 'Jafter'], ['before', 'after']],
    [
      'has each screen that settled, and the main one once',
      ['main\r\n', ENTER, 'loading', 20, '\rfirst  ', 900, '\rsecond', 900, '\rsecond', LEAVE, 'back'],
      ['main', 'first', 'second', 'back'],
    ],
    [
      "has a pager's lines once, scrolled either way",
      [
        ENTER,
        page(0),
        ...numbered(12)
          .slice(7)
          .flatMap((line) => [500, `${line}\r\n`]),
        500,
        '\x1b[H\x1bMline 4.',
        500,
        LEAVE,
      ],
      numbered(12),
    ],
    [
      "has a pager's lines once, when it redraws to scroll",
      [
        ENTER,
        ...[0, 1, 2, 5, 2, 0].flatMap((from) => [`\x1b[H${page(from).replaceAll('\r', '\x1b[K\r')}`, 500]),
        LEAVE,
      ],
      numbered(12),
    ],
    ['has what scrolled through a region', [ENTER, '\x1b[2;5r\x1b[2H', printed(numbered(30)), LEAVE], numbered(30)],
    [
      'has lines once through resizes',
      [printed(numbered(20)), { type: 'resize', cols: 5, rows: 3 }, { type: 'resize', cols: 60, rows: 30 }, 'end'],
      [...numbered(20), 'end'],
    ],
    ['joins nothing across a gap', ['one\r\nab', { type: 'gap' }, RESTART, 'cd\r\n'], ['one', 'ab', 'cd']],
  ])('%s', async (name, script, expected) => {
    const lines = await linesOf(script);
    if (name.includes('pager')) expect(lines.toSorted()).toEqual(expected.toSorted());
    else expect(lines).toEqual(expected);
  });

  test('has what showed when a pause began, once, during the pause and after it', async () => {
    expect(await linesOf(['one\r\n', SUSPEND], { end: false })).toEqual(['one']);
    expect(await linesOf(['one\r\n', SUSPEND, { type: 'gap' }, 'two\r\n'])).toEqual(['one', 'two']);
  });

  test('has the unfinished line of a live session', async () => {
    expect(await linesOf(['one\r\n', FLUSH, '$ mar', FLUSH, 'ker'], { end: false })).toEqual(['one', '$ marker']);
  });

  test("keeps a command's last output apart from the prompt after it", async () => {
    const lines = indexed(await record([MARK, 'output', MARK, '$ ', MARK, 5000, 'ls\r\n']));
    expect(lines.map(({ text, moment }) => [text, moment.time])).toEqual([
      ['output', 1000],
      ['$ ls', 6000],
    ]);
  });

  test('has no secret that was drawn in pieces, and nor has a keyframe', async () => {
    const pieces = ['\x1b[9Gé-4711 end', '\rkey hush', '\r\n'];
    const chunks = await record([...pieces, ...Array(13).fill(`\x1b_${' '.repeat(65_000)}\x1b\\`), FLUSH, MARK], {
      masks: new Masks(['hushé-\\d+']),
    });
    const keyframe = Buffer.from(keyframeOf(chunks.findLast(({ keyframe }) => keyframe)).data).toString();
    expect(keyframe).toContain('key ********** end');
    expect(chunks.flatMap((chunk) => whole(indexed([chunk]))).filter((line) => !line.includes('*'))).toEqual([]);
    expect(whole(indexed(chunks))).toEqual(['key ********** end']);
  });

  test('reads as a document, with its empty lines and gaps', async () => {
    const lines = ['', 'one', '', ...numbered(20), '', long, 'two'];
    let text = '';
    const entries = entriesOf([printed(lines), ENTER, 'menu', LEAVE, '\r\nthree', { type: 'gap' }, 'four']);
    for await (const piece of renderedText({ ...SIZE, data: new Uint8Array() }, [entries], () => '[gap]'))
      text += piece;
    expect(text.split('\n')).toEqual([...lines, 'menu', '', 'three', '[gap]', 'four', '']);
  });

  test.each([
    ['is not deflated', Buffer.from('text')],
    ['has a NUL', deflateSync(JSON.stringify([[[1, 1, 1, 'a\0']], []]))],
    ['is too long', deflateSync(JSON.stringify([[[1, 1, 1, 'a'.repeat(2e6)]], []]))],
  ])('is refused if it %s', (_, bytes) => {
    expect(() => unpackText(bytes)).toThrow("A chunk's text cannot be read");
  });
});

describe('for any output', () => {
  const word = fc.constantFrom('a', 'path/to', ' ', 'é', '日本', '😀', '\x1b[31m', '\x1b[m', '\x1b[K', 'x'.repeat(37));
  const line = fc.array(word, { maxLength: 14 }).map((words) => words.join(''));
  const between = fc.constantFrom(0, 0, 0, 10, 500, 6000, FLUSH, RESTART, MARK);
  const cuts = fc.array(fc.tuple(fc.integer({ min: 1, max: 300 }), between), { minLength: 20, maxLength: 30 });
  const cutUp = (text, steps) => {
    const bytes = Buffer.from(text);
    let at = 0;
    const script = steps.flatMap(([length, step]) => [bytes.subarray(at, (at += length)), step]);
    return [...script, bytes.subarray(at)].filter((step) => step.length !== 0);
  };

  test('each printed line is there once and in order, and shows at its moment', async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(line, { minLength: 20, maxLength: 60 }), cuts, async (lines, steps) => {
        const script = cutUp(printed(lines), steps);
        const found = indexed(await record(script));
        const plain = lines.map((each) => each.replace(/\x1b\[\d*[mK]/g, '').trimEnd());
        expect(whole(found)).toEqual(plain.filter(Boolean));

        const screen = headlessScreen(SIZE, 0);
        const output = Buffer.from(printed(lines));
        let at = 0;
        for (const { text, moment } of found) {
          screen.write(output.subarray(at, (at = moment.offset)));
          expect(
            unwrap(screen.read())
              .map((each) => each.text.replaceAll(' ', ''))
              .join(),
          ).toContain(text.replaceAll(' ', ''));
        }
      }),
      { seed: 4, numRuns: 30 },
    );
  });

  test('a renderer that takes over from a keyframe gives the same lines as one that goes on', () => {
    const moves = ['\r\n', '\r\n', '\r', '\b', '\t', '\x1b[A', '\x1b[3;5H', '\x1bM', '\x1b[2S', '\x1b[L', '\x1b[J'];
    const part = fc.oneof(line, fc.constantFrom(...moves, ENTER, LEAVE, CLEAR));
    const render = (script, restart) => {
      let renderer = new Renderer({ ...SIZE, data: new Uint8Array() });
      const lines = entriesOf(script).flatMap((step) => {
        if (typeof step !== 'symbol') return (Array.from(renderer.add(step)), []);
        const taken = renderer.take();
        if (restart) renderer = new Renderer({ ...SIZE, data: renderer.keyframe('full') });
        return taken;
      });
      return [...lines, ...renderer.end()];
    };
    fc.assert(
      fc.property(fc.array(part, { minLength: 60, maxLength: 99 }), cuts, (parts, steps) => {
        const script = cutUp(parts.join(''), steps);
        expect(render(script, true)).toEqual(render(script, false));
      }),
      { seed: 4, numRuns: 30 },
    );
  });
});
