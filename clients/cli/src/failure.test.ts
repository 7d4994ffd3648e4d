import { dispatch, PtylineError } from '@ptyline/protocol';
import { expect, test } from 'vitest';
import { explainFailure } from './failure.ts';

const explained = async (error) => (await explainFailure({ options: { local: true } }, error)).message;

test('a side that lacks a method is named as too old, unless the error already says who is', async () => {
  const lacking = await dispatch({}, { method: 'of.tomorrow' }, {}).catch((error) => error);
  expect(await explained(lacking)).toMatch(/^The host that runs on this machine is too old/);
  const named = new PtylineError('unknown_method', 'The host box is too old for this. Upgrade ptyline there.');
  expect(await explained(named)).toBe(named.message);
});
