import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machine } from '../support/machine.ts';
import { sh } from '../support/view.ts';

const [COLS, ROWS, WIDTH, HEIGHT] = [10, 5, 8, 16];
const SCREEN = [
  String.raw`\033]4;2;#123456\007\033[41m \033[42m \033[48;2;1;2;3m \033[0;7m \033[0;8mX\033[m`,
  String.raw`\033[38;2;0;255;0mH\033[m H \033[1mH\033[m <`,
  '───',
  '日本|',
  'end',
].join('\\n');

const machine = new Machine();
let saved, pixels;
beforeAll(async () => {
  await machine.ok(['start', '-s', 'art', `--cols=${COLS}`, `--rows=${ROWS}`, '--', ...sh(`printf '${SCREEN}'; cat`)]);
  await machine.ok(['wait', '-s', 'art', '--text', 'end']);
  saved = await machine.json(['screenshot', '-s', 'art', '--no-wait', '--scale', '1', 'art.png']);
  const png = readFileSync(saved.path);
  pixels = inflateSync(png.subarray(png.indexOf('IDAT') + 4, png.lastIndexOf('IEND') - 8));
});
afterAll(() => machine.close());

/** A cell's rows of pixels, each as `rrggbb`. */
const cell = (row, col) =>
  Array.from({ length: HEIGHT }, (_, y) => {
    const at = (row * HEIGHT + y) * (1 + 3 * COLS * WIDTH) + 1 + 3 * col * WIDTH;
    return pixels.toString('hex', at, at + 3 * WIDTH).match(/.{6}/g);
  });
const colours = (row, col) => [...new Set(cell(row, col).flat())];
const ink = (row, col) =>
  cell(row, col)
    .flat()
    .reduce((sum, pixel) => sum + parseInt(pixel.slice(2, 4), 16), 0);

test("a picture has the screen's size, colours and cursor", () => {
  expect(saved).toEqual({ path: join(machine.directory, 'art.png'), width: COLS * WIDTH, height: ROWS * HEIGHT });
  expect([0, 1, 2, 3, 4].flatMap((col) => colours(0, col))).toEqual(['cd0000', '123456', '010203', 'ffffff', '000000']);
  expect(colours(4, 3)).toEqual(['ffffff']);
});

test('letters have their colour and weight', () => {
  expect(colours(1, 0).join()).toMatch(/^(00..00,?){3,}$/);
  expect(ink(1, 0)).toBe(ink(1, 2));
  expect(ink(1, 4)).toBeGreaterThan(1.2 * ink(1, 2));
  expect(ink(1, 6)).toBeGreaterThan(0);
});

test('lines meet, and a wide character has two cells and a shape of its own', () => {
  for (const col of [0, 1, 2]) expect(cell(2, col)[7]).toEqual(Array(WIDTH).fill('ffffff'));
  expect([0, 1, 2, 3, 4, 5].map((col) => ink(3, col) > 0)).toEqual([true, true, true, true, true, false]);
  expect(cell(3, 0)).not.toEqual(cell(3, 2));
});

test('a path that cannot be written is named', async () => {
  expect(await machine.error(['screenshot', '-s', 'art', '--no-wait', 'no/such.png'])).toMatchObject({
    exit: 1,
    message: expect.stringContaining('Cannot write no/such.png'),
  });
});
