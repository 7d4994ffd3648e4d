import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CastReader } from './cast-reader.ts';
import { CastWriter } from './cast-writer.ts';

const V2 = '{"version": 2, "width": 90, "height": 30, "timestamp": 1700000000}\n';
const FILES = {
  1: '{"version": 1, "width": 90, "height": 30, "env": {"version": 7}, "stdout": [[0.5, "é\\r\\n"], [1.25, "漢😀"]]}\n',
  2: `${V2}[0.5, "o", "é\\r\\n"]\n[1.75, "o", "漢😀"]\n`,
  3: '{"version": 3, "term": {"cols": 90, "rows": 30}}\n[0.5, "o", "é\\r\\n"]\n[1.25, "o", "\\u6f22\\ud83d\\ude00"]\n',
};
const EVENTS = [
  { at: 0.5, type: 'output', text: 'é\r\n' },
  { at: 1.75, type: 'output', text: '漢😀' },
];

function read(file, step = Infinity) {
  const [reader, bytes, events] = [new CastReader(), Buffer.from(file), []];
  for (let at = 0; at < bytes.length; at += step) events.push(...reader.push(bytes.subarray(at, at + step)));
  events.push(...reader.end());
  return { ...reader.header, events, warnings: reader.warnings };
}

describe.each(Object.entries(FILES))('version %s', (version, file) => {
  test.each(
    Object.entries({
      'as written': file,
      'with a byte order mark': `\ufeff${file}`,
      'with CRLF': file.replaceAll('\n', '\r\n'),
      'with CR': file.replaceAll('\n', '\r'),
      'with blank lines and spaces': `\n${file.replaceAll('\n', ' \n\n\t')}`,
      'with no last newline': file.trimEnd(),
      'pretty-printed, with its keys sorted': file.replace(/^.*/, (first) =>
        JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(first)).sort()), null, 2),
      ),
    }),
  )('is read %s, however it arrives', (_title, saved) => {
    const expected = { version: Number(version), cols: 90, rows: 30, events: EVENTS, warnings: [] };
    for (const step of [1, 7, Infinity]) expect(read(saved, step)).toMatchObject(expected);
  });

  test('gives what it has when it is cut anywhere in its last event', () => {
    const bytes = Buffer.from(file);
    const [from, to] = [bytes.lastIndexOf('[') + 1, bytes.lastIndexOf('"]') + 1];
    for (let cut = from; cut <= to; cut++)
      expect(read(bytes.subarray(0, cut)), `at ${cut}`).toMatchObject({
        events: EVENTS.slice(0, 1),
        warnings: [expect.stringContaining(`cut off in line ${version === '1' ? 1 : 3}.`)],
      });
  });
});

test('a cut is still one after an editor has ended its line', () => {
  for (const step of [1, Infinity])
    expect(read(`${V2}[1, "o", "a"]\r\n[2, "o", "b\r\n\r\n`, step).warnings).toEqual([
      expect.stringContaining('line 3'),
    ]);
});

test.each(['', '[2, "o", "b'])('zeros that a crash left at the end are a cut: %j', (rest) => {
  for (const step of [1, Infinity]) {
    const file = `${V2}[1, "o", "a"]\n${rest}\0\0\0`;
    expect(read(file, step)).toMatchObject({ events: [{ text: 'a' }], warnings: [expect.stringContaining('line 3')] });
    expect(() => read(`${file}"]\n`, step)).toThrow(/Line 3 .* not JSON/);
  }
});

test('input, comments and unknown codes are passed over, and their time counts', () => {
  const lines = [
    '# a comment',
    '[1, "i", "hunter2"]',
    '[1, "s", {}]',
    '[1, "r", "100x40"]',
    '[0, "m", ""]',
    '[1, "x", "3"]',
  ];
  expect(read([FILES[3].split('\n')[0], ...lines].join('\n'))).toMatchObject({
    events: [
      { at: 3, type: 'resize', cols: 100, rows: 40 },
      { at: 3, type: 'marker', label: '' },
      { at: 4, type: 'exit', exitCode: 3 },
    ],
    warnings: [expect.stringContaining('input')],
  });
});

test('an impossible size and a time that goes back are put right, with a warning', () => {
  expect(read('{"version":2,"width":0,"height":9000,"timestamp":12.5}\n[2,"o","a"]\n[1,"o","b"]')).toMatchObject({
    ...{ cols: 80, rows: 500, startedAt: 12_500, events: [{ at: 2 }, { at: 2 }] },
    warnings: [expect.stringContaining('0x9000'), expect.stringContaining('backwards')],
  });
});

test.each([
  ['', /is empty/],
  ['{"version": 2, "wid', /ends before its header/],
  ['{', /ends before its header/],
  [Buffer.from(`\ufeff${FILES[2]}`, 'utf16le'), /Line 1 .* not JSON in UTF-8/],
  ['Script started on', /Line 1 .* not JSON/],
  ['[1, "o", "a"]\n', /Line 1 .* version/],
  ['{"version": 4}', /Line 1 .* version: must be the number 1, 2 or 3/],
  ['{"version": 3, "width": 80, "height": 24}', /Line 1 .* term/],
  ['{"version": 2, "width": 80, "height": 24, "timestamp": 1700000000000}', /Line 1 .* Unix seconds/],
  ['{"version": 1, "width": 80, "height": 24, "stdout": [\n[1, "a"],\n["b"]]}', /Line 3 .* a frame is/],
  [`${FILES[1]}[1, "o", "a"]`, /Line 2 .* version 1/],
  [Buffer.from(FILES[2], 'utf16le'), /Line 1 .* UTF-8/],
  [Buffer.from(`${V2}[1, "o", "caf\xe9"]\n`, 'latin1'), /Line 2 .* UTF-8/],
  [`${V2}\n[1, "o", "a\n\n[2, "o", "b"]\n`, /Line 3 .* not finished/],
  [`${V2}[1, "o", "a"],\n`, /Line 2 .* not JSON/],
  [`${V2}[1, "o"]\n`, /Line 2 .* an event is/],
  [`${V2}["1", "o", "a"]\n`, /Line 2 .* time/],
  [`${V2}[1e300, "o", "a"]\n`, /Line 2 .* 100 years/],
  [`${V2}[1, "r", "wide"]\n`, /Line 2 .* "COLSxROWS"/],
  [FILES[2] + FILES[2], /Line 4 .* second header/],
])('a bad file is refused with its line and the reason: %#', (file, message) => {
  expect(() => read(file)).toThrow(message);
});

test('a line with no end is refused before it fills the memory', () => {
  const [reader, part] = [new CastReader(), Buffer.alloc(1 << 20, 'a')];
  reader.push(Buffer.from(`${V2}[1, "o", "`));
  expect(() => Array.from({ length: 17 }, () => reader.push(part))).toThrow(/Line 2 .* over 16 MiB/);
});

test('what is written is read back with its times, wherever its characters were split', () => {
  const steps = fc.array(fc.record({ bytes: fc.integer({ min: 1, max: 5 }), wait: fc.nat(5000) }), { minLength: 1 });
  fc.assert(
    fc.property(fc.constantFrom(2, 3), fc.string({ unit: 'binary', minLength: 1 }), steps, (version, text, cuts) => {
      const [writer, bytes] = [new CastWriter(version, { cols: 80, rows: 24 }, 1000), Buffer.from(text)];
      let [file, time] = [writer.header('a'), 1000];
      for (let [at, index] = [0, 0]; at < bytes.length; index++) {
        const cut = cuts[index % cuts.length];
        file += writer.output((time += cut.wait), bytes.subarray(at, (at += cut.bytes)));
      }
      const { events } = read(file + writer.end());
      expect(events.map((event) => event.text).join('')).toBe(text);
      expect(Math.round(events.at(-1).at * 1000)).toBe(time - 1000);
      expect(file).not.toMatch(/[\0-\t\v-\x1f\x7f-\x9f]/);
    }),
    { seed: 4 },
  );
});
