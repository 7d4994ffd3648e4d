import { formatBytes } from '@ptyline/protocol';
import { momentAfter, type Entry } from '@ptyline/recording';
import type { Masks } from '@ptyline/recording/masking';
import type { Size } from '@ptyline/terminal';
import { plainText, unfinishedBytes } from '@ptyline/terminal/plain-text';
import type { Span } from '../log/reader.ts';
import { MISSING } from './excerpt.ts';

/** Bytes that no text has, and what stands for those that are not UTF-8. */
const NOT_TEXT = /[\ufffd\x01-\x06\x10-\x17]|\0+/g;
/** Output is binary if it has this many of them, and they are this share of it. Latin-1 text has fewer. */
const BINARY = { least: 16, share: 0.12 };

/** The output in a span as a person would read it. `start` is where the command's output begins. */
export async function outputIn(
  entries: Entry[],
  start: number,
  { since, until }: Span,
  size: Size,
  masks: Masks,
): Promise<{ output: string; truncated: boolean }> {
  const runs: { offset: number; parts: Uint8Array[] }[] = [];
  let end = -1;
  for (const entry of entries) {
    if (entry.type !== 'output' || entry.offset >= until || momentAfter(entry).offset <= since) continue;
    const offset = Math.max(since, entry.offset);
    const data = entry.data.subarray(offset - entry.offset, until - entry.offset);
    if (offset !== end) runs.push({ offset, parts: [] });
    runs.at(-1)?.parts.push(data);
    end = offset + data.length;
  }
  const texts = runs[0]?.offset === since ? [] : [''];
  for (const { offset, parts } of runs) {
    const bytes = Buffer.concat(parts);
    const whole = bytes.subarray(offset === since && since > start ? lineStart(bytes) : 0);
    texts.push(await readable(whole.subarray(0, whole.length - unfinishedBytes(whole)), size));
  }
  if (Math.max(end, since) < until) texts.push('');
  const output = texts.reduce((all, text) => `${all.replace(/[^\n]$/, '$&\n')}${MISSING}\n${text}`);
  // A secret that was drawn in pieces is whole only now.
  return { output: masks.apply(output).trimEnd(), truncated: since > start };
}

/** A cut can fall inside an escape sequence or a character. */
function lineStart(bytes: Buffer): number {
  const ends = [bytes.indexOf('\n'), bytes.indexOf('\r')].filter((at) => at >= 0 && at < bytes.length / 2);
  if (ends.length > 0) return Math.min(...ends) + (bytes[Math.min(...ends) + 1] === 0x0a ? 2 : 1);
  return Math.max(
    0,
    bytes.findIndex((byte) => (byte & 0xc0) !== 0x80),
  );
}

/** Of binary output, only the lines of text that follow it are kept. */
async function readable(bytes: Buffer, size: Size): Promise<string> {
  const text = bytes.toString();
  const odd = text.length - text.replace(NOT_TEXT, '').length;
  if (odd < BINARY.least || odd < text.length * BINARY.share) return plainText(bytes, size);
  const lines = text.split('\n');
  const rest = lines.slice(lines.findLastIndex((line) => line.search(NOT_TEXT) >= 0) + 1).join('\n');
  const label = `[${formatBytes(bytes.length - Buffer.byteLength(rest))} of binary output]\n`;
  return label + (await plainText(Buffer.from(rest), size));
}
