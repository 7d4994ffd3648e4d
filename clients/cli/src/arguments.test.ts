import { expect, test } from 'vitest';
import { milliseconds, moment, port, seconds, unescape, variable, wholeNumber } from './arguments.ts';

test('a bare duration is in the unit of its option', () => {
  expect([seconds('30'), milliseconds('30'), seconds('500ms'), milliseconds('2h')]).toEqual([
    30_000, 30, 500, 7_200_000,
  ]);
});

test.each([
  [wholeNumber, '1.5'],
  [wholeNumber, '-1'],
  [wholeNumber, ''],
  [port, '65536'],
  [seconds, 'soon'],
  [variable, '=x'],
  [moment, 'yesterday'],
  [moment, '2026-13-01'],
])('%o refuses %j', (parse, text) => expect(() => parse(text)).toThrow());

test('a variable keeps every "=" after the first, and the earlier variables', () => {
  expect(variable('B=x=y', variable('A='))).toEqual({ A: '', B: 'x=y' });
});

test('a moment is a time, a local date or how long ago', () => {
  expect(moment('2026-01-31T14:00Z')).toBe('2026-01-31T14:00:00.000Z');
  expect(moment('2026-01-31')).toBe(new Date(2026, 0, 31).toISOString());
  const [before, given, after] = [Date.now(), Date.parse(moment('2h')) + 7_200_000, Date.now()];
  expect([before <= given, given <= after]).toEqual([true, true]);
});

test('escapes give their bytes, and \\x a raw one', () => {
  expect(unescape(Buffer.from(String.raw`\n\r\t\a\b\f\v\e\E\\\0\u20ac\U0001F600é`)).toString()).toBe(
    '\n\r\t\x07\b\f\v\x1b\x1b\\\0€😀é',
  );
  expect([...unescape(Buffer.from(String.raw`\xff\x03`))]).toEqual([255, 3]);
});

test.each(['\\q', 'ends with \\', '\\xg', '\\ud800', '\\U00110000'])('%s is not an escape, and stays', (text) => {
  expect(unescape(Buffer.from(text)).toString()).toBe(text);
});

test('an octal escape is refused, and not typed as a NUL and digits', () => {
  expect(() => unescape(Buffer.from('\\033[A'))).toThrow('looks octal');
  expect([...unescape(Buffer.from('\\0a\\01'))]).toEqual([0, 0x61, 0, 0x31]);
});
