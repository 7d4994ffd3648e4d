import { expect, test, vi } from 'vitest';
import { Visits } from './opening.ts';

test('reads that come together wait for one audit row, and none goes ahead without it', async () => {
  const record = vi.fn().mockRejectedValueOnce(new Error('The disk is full.')).mockResolvedValue(undefined);
  const visits = new Visits({ audit: { record } });
  const read = () => visits.note({ actor: { id: 'u_1' } }, { id: 's_1', name: 'deploy', workspace: { id: 'w_1' } });
  const together = async () => (await Promise.allSettled([read(), read()])).map(({ status }) => status);
  expect(await together()).toEqual(['rejected', 'rejected']);
  expect(await together()).toEqual(['fulfilled', 'fulfilled']);
  await read();
  expect(record).toHaveBeenCalledTimes(2);
});
