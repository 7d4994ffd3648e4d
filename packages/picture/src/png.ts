import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32, createDeflate } from 'node:zlib';

export type Rgb = readonly [number, number, number];

const SIGNATURE = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');
/** Eight bits for each of red, green and blue. */
const FORMAT = [8, 2, 0, 0, 0];

/** Some rows of a picture, as PNG has them: each starts with a byte that says it is not filtered. */
export class Strip {
  readonly bytes: Buffer;
  readonly #width: number;

  constructor(width: number, height: number, colour: Rgb) {
    const row = Buffer.concat([Buffer.alloc(1), Buffer.alloc(3 * width, Buffer.from(colour))]);
    this.bytes = Buffer.alloc(height * row.length, row);
    this.#width = width;
  }

  fill(left: number, top: number, width: number, height: number, colour: Rgb): void {
    for (let y = top; y < top + height; y++) for (let x = left; x < left + width; x++) this.blend(x, y, colour, 255);
  }

  /** `level` is from 0 to 255. */
  blend(x: number, y: number, colour: Rgb, level: number): void {
    if (x < 0 || x >= this.#width) return;
    const at = y * (1 + 3 * this.#width) + 1 + 3 * x;
    for (let part = 0; part < 3; part++)
      this.bytes[at + part] = Math.round(
        ((colour[part] ?? 0) * level + (this.bytes[at + part] ?? 0) * (255 - level)) / 255,
      );
  }
}

/** Strips are asked for one at a time, so the whole picture is never in memory. */
export async function encodePng(width: number, height: number, strips: Iterable<Buffer>): Promise<Buffer> {
  const data = await buffer(Readable.from(strips, { highWaterMark: 1 }).compose<Readable>(createDeflate()));
  const header = Buffer.concat([word(width), word(height), Buffer.from(FORMAT)]);
  return Buffer.concat([SIGNATURE, chunk('IHDR', header), chunk('IDAT', data), chunk('IEND', Buffer.alloc(0))]);
}

function chunk(type: string, data: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([word(data.length), body, word(crc32(body))]);
}

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
