import { PtylineError } from './errors.ts';
import { LIMITS } from './limits.ts';

/** A stretch of a session's log, as views need it. `pass` stands for records that draw nothing. */
export type StreamItem =
  | { type: 'output'; cursor: number; data: Uint8Array }
  | { type: 'resize'; cursor: number; cols: number; rows: number }
  | { type: 'pass'; cursor: number; length: number };

/** `full` has the scrollback and both screens, `screens` has no scrollback, and `screen` is only what shows. */
export type KeyframeKind = 'full' | 'screens' | 'screen';

/** Bytes that bring a blank terminal of this size to the session's state at `cursor`. */
export interface Keyframe {
  cursor: number;
  cols: number;
  rows: number;
  data: Uint8Array;
}

export interface KeyframePart extends Keyframe {
  type: 'keyframe';
  /** It has the scrollback. Any other keyframe stands in for output that the view skipped. */
  full: boolean;
  more: boolean;
}

export type StreamFrame = StreamItem | KeyframePart;

export interface InputFrame {
  type: 'input';
  epoch: number;
  /** A random 48-bit number. The holder takes each writer's `seq` once and in order, from 1. */
  writer: number;
  seq: number;
  /** When it was typed, on the receiver's clock: negative if that was before the receiver started. */
  at: number;
  data: Uint8Array;
}

export const RECEIPTS = ['written', 'not_controller', 'late', 'out_of_order', 'full', 'ended'] as const;
export type Receipt = (typeof RECEIPTS)[number];

export type Frame =
  | StreamFrame
  | InputFrame
  /** `written` covers every earlier `seq` too. */
  | { type: 'receipt'; writer: number; seq: number; receipt: Receipt }
  /** How many stream frames the channel's terminal has taken in all. */
  | { type: 'ack'; frames: number };

export function endOf(item: StreamItem): number {
  return item.cursor + (item.type === 'output' ? item.data.length : item.type === 'pass' ? item.length : 1);
}

/** A frame is its type byte, a u32 channel, its numbers as f64, and then its data; all big-endian. */
const TYPES = ['output', 'resize', 'pass', 'keyframe', 'ack', 'input', 'receipt'] as const;
const NUMBERS = { output: 1, resize: 3, pass: 2, keyframe: 4, ack: 1, input: 4, receipt: 3 } as const;
const HEADER = 5;
const ANY_TIME = { min: Number.MIN_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER };

function numbersOf(frame: Frame): number[] {
  switch (frame.type) {
    case 'output':
      return [frame.cursor];
    case 'resize':
      return [frame.cursor, frame.cols, frame.rows];
    case 'pass':
      return [frame.cursor, frame.length];
    case 'keyframe':
      return [frame.cursor, frame.cols, frame.rows, (frame.full ? 1 : 0) | (frame.more ? 2 : 0)];
    case 'ack':
      return [frame.frames];
    case 'input':
      return [frame.epoch, frame.writer, frame.seq, Math.max(ANY_TIME.min, Math.round(frame.at))];
    case 'receipt':
      return [frame.writer, frame.seq, RECEIPTS.indexOf(frame.receipt)];
  }
}

/** Small frames share a buffer, since making one costs more than the rest of encoding a keystroke. */
const SLAB = 8192;
let slab = new DataView(new ArrayBuffer(0));
let slabUsed = 0;

export function encodeFrame(channel: number, frame: Frame): Uint8Array<ArrayBuffer> {
  const numbers = numbersOf(frame);
  const dataAt = HEADER + 8 * numbers.length;
  const length = dataAt + ('data' in frame ? frame.data.length : 0);
  if (slabUsed + length > slab.byteLength)
    [slab, slabUsed] = [new DataView(new ArrayBuffer(Math.max(SLAB, length))), 0];
  const bytes = new Uint8Array(slab.buffer, slabUsed, length);
  slab.setUint8(slabUsed, TYPES.indexOf(frame.type) + 1);
  slab.setUint32(slabUsed + 1, channel);
  numbers.forEach((value, index) => slab.setFloat64(slabUsed + HEADER + 8 * index, value));
  slabUsed += length;
  if ('data' in frame) bytes.set(frame.data, dataAt);
  return bytes;
}

/** Null for a type that a later version added. */
export function decodeFrame(bytes: Uint8Array): { channel: number; frame: Frame } | null {
  if (bytes.length < HEADER) throw malformed(`${bytes.length} bytes is shorter than a header`);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const type = TYPES[view.getUint8(0) - 1];
  if (!type) return null;
  const dataAt = HEADER + 8 * NUMBERS[type];
  if (bytes.length < dataAt) throw malformed(`${type} needs ${dataAt} bytes and has ${bytes.length}`);
  const data = bytes.subarray(dataAt);
  if (data.length > LIMITS.frameData) {
    throw new PtylineError(
      'too_large',
      `A frame has ${data.length} bytes of data, and the limit is ${LIMITS.frameData}.`,
    );
  }
  const number = (index: number, { min, max } = { min: 0, max: Number.MAX_SAFE_INTEGER }): number => {
    const value = view.getFloat64(HEADER + 8 * index);
    if (!Number.isInteger(value) || value < min || value > max) throw malformed(`${value} is out of range in ${type}`);
    return value;
  };
  return { channel: view.getUint32(1), frame: build(type, number, data) };
}

function build(
  type: Frame['type'],
  number: (index: number, range?: { min: number; max: number }) => number,
  data: Uint8Array,
): Frame {
  switch (type) {
    case 'output':
      return { type, cursor: number(0), data };
    case 'resize':
      return { type, cursor: number(0), cols: number(1, LIMITS.cols), rows: number(2, LIMITS.rows) };
    case 'pass':
      return { type, cursor: number(0), length: number(1) };
    case 'keyframe': {
      const [full, more] = [(number(3) & 1) !== 0, (number(3) & 2) !== 0];
      return { type, cursor: number(0), cols: number(1, LIMITS.cols), rows: number(2, LIMITS.rows), full, more, data };
    }
    case 'ack':
      return { type, frames: number(0) };
    case 'input':
      return { type, epoch: number(0), writer: number(1), seq: number(2), at: number(3, ANY_TIME), data };
    case 'receipt':
      return { type, writer: number(0), seq: number(1), receipt: RECEIPTS[number(2)] ?? 'ended' };
  }
}

function malformed(why: string): PtylineError {
  return new PtylineError('bad_frame', `Malformed frame: ${why}.`);
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
