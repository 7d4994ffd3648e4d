import { expect, test } from 'vitest';
import { Sequence } from './sequence.ts';

test.each([
  ['question', 'choice', ['question', 'choice', 'later']],
  ['choice', 'question', ['choice', 'later']],
])('when a %s fails with a %s behind it, what is tried is %j', async (first, second, expected) => {
  const [sequence, tried] = [new Sequence(), []];
  const [failed] = await Promise.allSettled([
    sequence.add(first, async () => (tried.push(first), Promise.reject(new Error('refused')))),
    sequence.add(second, async () => tried.push(second)),
  ]);
  await sequence.add('question', async () => tried.push('later'));
  expect([failed.reason.message, tried]).toEqual(['refused', expected]);
});
