import { expect, test } from 'vitest';
import { Queues } from './queues.ts';

test('work waits for earlier work under its key alone, and goes on after a failure', async () => {
  const queues = new Queues();
  const done: string[] = [];
  const note = (name: string) => () => Promise.resolve(done.push(name));
  let fail!: (error: Error) => void;
  const held = new Promise((_resolve, reject) => (fail = reject));
  const first = queues.run(() => held, 'a');
  const later = [queues.run(note('second'), 'a'), queues.run(note('third'), 'a')];

  await queues.run(note('other'), 'b');
  expect([done, queues.isBusy('a'), queues.isBusy('b')]).toEqual([['other'], true, false]);
  fail(new Error('refused'));
  await expect(first).rejects.toThrow('refused');
  expect(await Promise.all(later)).toEqual([2, 3]);
  expect([done, queues.isBusy('a')]).toEqual([['other', 'second', 'third'], false]);
});
