import { expect, test } from 'vitest';
import { headlessTranscript } from './headless.ts';

function play(earlier, later, use = 'search') {
  const transcript = headlessTranscript({ cols: 20, rows: 4 }, use);
  transcript.skim(Buffer.from(earlier));
  transcript.begin();
  for (const piece of [later].flat()) Array.from(transcript.follow(Buffer.from(piece)));
  return transcript;
}

const searched = (...args) =>
  play(...args)
    .take(true)
    .flatMap(({ text }) => text.split('\n'));
const read = (earlier, later) =>
  play(earlier, later, 'read')
    .read(false)
    .lines.map(({ text }) => text.trimEnd());

test.each([
  ['overwritten', 'flash\rlater'],
  ['erased', 'flash\x1b[2K'],
  ['cleared', 'flash\x1b[H\x1b[2J'],
  ['rubbed out', 'flash\b \b'],
  ['on a screen that was left', '\x1b[?1049hflash\x1b[?1049l'],
  ['styled, and cut in pieces', ['fl\x1b[3', '1mas', 'h\x1b[m\r\n']],
  ['scrolled away', `${'x\r\n'.repeat(50)}flash\r\n${'x\r\n'.repeat(50)}`],
])('text is found that was %s', (_, later) => expect(searched('', later)).toContain('flash'));

test('a line that wrapped is one line, though it is taller than the screen', () => {
  const line = `start${'-'.repeat(200)}end`;
  expect(searched('', `${line}\r\n`)).toContain(line);
});

test('earlier, hidden and title text is not found', () => {
  expect(searched('old\r\n$ ', 'new\x1b[8msecret\x1b[m\x1b]2;title\x07\r\n').join()).toMatch(/^new[ ,new]*$/);
});

test('later output is read as it ended up', () => {
  expect(read('old\r\n$ ', 'make\r\n10%\r100%\r\n1\r\n2\r\n3\r\n$ ')).toEqual(['make', '100%', '1', '2', '3', '$']);
  expect(read('old\r\n$ ', '')).toEqual([]);
});

test('of a full-screen program, the rows that changed are read whole', () => {
  expect(read('\x1b[?1049htitle\r\ncount: 1\r\nhelp', '\x1b[2;8H2')).toEqual(['count: 2']);
});

test('a reading in colour leaves out the earliest rows of a very colourful scrollback, and says so', () => {
  const transcript = headlessTranscript({ cols: 20, rows: 4 }, 'read');
  transcript.skim(Buffer.from(`${'\x1b[31mx\x1b[32my'.repeat(30_000)}\x1b[mend`));
  const [plain, styled] = [transcript.read(false), transcript.read(true)];
  expect([plain.lines.length, plain.truncated]).toEqual([3001, false]);
  expect([styled.lines.length, styled.truncated, styled.lines.at(-1).text]).toEqual([2504, true, 'end']);
});
