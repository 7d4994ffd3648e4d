import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration } from './duration.ts';
import { PtylineError } from './errors.ts';
import { decodeFrame, encodeFrame } from './frames.ts';

test('the bytes of a frame are as documented', () => {
  const bytes = encodeFrame(258, { type: 'output', cursor: 1, data: Uint8Array.of(0x61) });
  expect(Buffer.from(bytes).toString('hex')).toBe('01' + '00000102' + '3ff0000000000000' + '61');
});

test.each([
  { type: 'output', cursor: 2 ** 45, data: Uint8Array.of(0, 255) },
  { type: 'resize', cursor: 3, cols: 1000, rows: 1 },
  { type: 'pass', cursor: 3, length: 1 },
  { type: 'keyframe', cursor: 9, cols: 80, rows: 24, full: false, more: true, data: new Uint8Array() },
  { type: 'ack', frames: 7 },
  { type: 'input', epoch: 2, writer: 2 ** 48 - 1, seq: 1, at: 12, data: Uint8Array.of(3) },
  { type: 'receipt', writer: 5, seq: 6, receipt: 'late' },
])('a $type frame reads back', (frame) => {
  expect(decodeFrame(encodeFrame(2 ** 32 - 1, frame))).toEqual({ channel: 2 ** 32 - 1, frame });
});

test('a frame type from a later version is ignored', () => {
  expect(decodeFrame(Uint8Array.of(200, 0, 0, 0, 1))).toBeNull();
});

test('any bytes give a frame or an error that names the cause', () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 8 }), fc.uint8Array({ maxLength: 60, size: 'max' }), (type, rest) => {
      try {
        const frame = decodeFrame(Uint8Array.of(type, ...rest))?.frame ?? {};
        expect(
          Object.values(frame).filter((value) => typeof value === 'number' && !Number.isSafeInteger(value)),
        ).toEqual([]);
      } catch (error) {
        expect(error).toBeInstanceOf(PtylineError);
        expect(error.message).toMatch(/^Malformed frame: /);
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('durations', () => {
  expect(['500ms', '30s', '2h', '1h30m', '1.5 s', '7D', '45'].map((text) => parseDuration(text))).toEqual([
    500, 30_000, 7_200_000, 5_400_000, 1500, 604_800_000, 45_000,
  ]);
  expect(parseDuration('45', 'ms')).toBe(45);
  for (const text of ['', 'soon', '-1s', '1x', '1.2.3']) expect(() => parseDuration(text)).toThrow('is not a duration');
});
