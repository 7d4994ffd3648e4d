import { LIMITS } from '@ptyline/protocol';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Typist } from './typist.ts';

let sent, refusals, typist, line;
beforeEach(() => {
  vi.useFakeTimers();
  [sent, refusals] = [[], []];
  typist = new Typist((reason) => refusals.push(reason));
  line = {
    channel: 1,
    epoch: 1,
    peer: { toRemoteTime: (time) => time, sendFrame: (_channel, frame) => sent.push(frame) },
  };
});
afterEach(() => void vi.useRealTimers());

const answer = ({ writer, seq }, receipt = 'written') => typist.receipt(writer, seq, receipt, line);

test('a long paste goes in order, a bounded part at a time', () => {
  const data = Buffer.from(Array.from({ length: 100_000 }, (_, index) => index % 251));
  typist.type(data, line);
  expect(Buffer.concat(sent.map((frame) => frame.data)).length).toBe(32 * 1024);
  for (const frame of sent) answer(frame);
  expect(Buffer.concat(sent.map((frame) => frame.data)).equals(data)).toBe(true);
});

test('what has no receipt is sent again with its first number, epoch and time', () => {
  for (const key of 'ab') typist.type(Buffer.from(key), line);
  answer(sent[0]);
  vi.advanceTimersByTime(1000);
  typist.resend({ ...line, epoch: 2 });
  expect(sent.slice(2)).toEqual([sent[1]]);
});

test('a refusal drops the rest of a paste, is reported once, and later keys start afresh', () => {
  typist.type(Buffer.alloc(100_000), line);
  const first = sent.splice(0);
  for (const frame of first) answer(frame, frame.seq === 1 ? 'late' : 'out_of_order');
  typist.type(Buffer.from('x'), line);
  expect([refusals, sent.length, sent[0].seq, sent[0].writer === first[0].writer]).toEqual([['late'], 1, 1, false]);
});

test('keys that waited out a stall behind a paste are not sent', () => {
  typist.type(Buffer.alloc(100_000), line);
  vi.advanceTimersByTime(LIMITS.inputAge + 1);
  answer(sent.splice(0).at(-1));
  expect([refusals, sent]).toEqual([['late'], []]);
});
