import { changedTurn, type Turn, type TurnPart } from '@ptyline/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changesTo } from './difference.ts';

const turnOf = (parts: TurnPart[], status: Turn['status'] = 'answering'): Turn => ({
  ...{ id: 'q_1', conversation: 'c_1', status, parts, model: 'small', question: 'Why?', attachment: null },
  ...{ error: null, suggestion: null, tokens: { input: null, output: null }, askedAt: '', endedAt: null },
});
const text = (words: string): TurnPart => ({ type: 'text', text: words });

test('an answer that has grown is told as the text that it gained, and then its end', () => {
  const done = turnOf([text('The disk is full.')], 'done');
  expect(changesTo(done, turnOf([text('The disk')]))).toEqual([
    { type: 'text', text: ' is full.' },
    { type: 'turn', turn: done },
  ]);
  expect(changesTo(done, done)).toEqual([]);
});

test('the changes lead from any turn to any other', () => {
  const parts = fc.array(
    fc.record({ type: fc.constantFrom('text', 'notice'), text: fc.constantFrom('a', 'ab', 'abc', 'b') }),
    { maxLength: 4 },
  );
  fc.assert(
    fc.property(parts, parts, (before, after) => {
      const [told, turn] = [turnOf(before), turnOf(after)];
      expect(changesTo(turn, told).reduce(changedTurn, told)).toEqual(turn);
    }),
  );
});
