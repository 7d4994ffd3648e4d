import { randomBytes } from 'node:crypto';
import { newId } from '@ptyline/protocol';
import { expect, test } from 'vitest';
import { Sealing } from './sealing.ts';

const [SECRET, ID, CHANNEL] = [randomBytes(32), newId('n'), Buffer.from('all')];

test('a message opens once, on its own channel, whole and with the same keyring', () => {
  const value = { keys: Buffer.from('made-up password') };
  const sealed = new Sealing(SECRET, ID).seal(CHANNEL, value);
  expect(sealed.includes('password')).toBe(false);
  const reader = new Sealing(SECRET, newId('n'));
  expect(new Sealing(randomBytes(32), newId('n')).open(CHANNEL, sealed)).toBeNull();
  expect(reader.open(Buffer.from('other'), sealed)).toBeNull();
  for (const length of [0, 20, 40, sealed.length - 1])
    expect(reader.open(CHANNEL, sealed.subarray(0, length))).toBeNull();
  expect(reader.open(CHANNEL, sealed)).toEqual({ from: ID, value });
  expect(reader.open(CHANNEL, sealed)).toBeNull();
});
