import { expect, test } from 'vitest';
import { hashPassword, PasswordCheck } from './passwords.ts';

/** Names its own cost, as every stored hash does, so that a wrong guess is quick. */
const CHEAP = 'scrypt$16$8$1$$';

test('a hash is salted scrypt, and matches the password however its accents were typed', async () => {
  const [first, second] = await Promise.all([hashPassword('caf\u00e9 password'), hashPassword('caf\u00e9 password')]);
  expect(first).toMatch(/^scrypt\$32768\$8\$3\$/);
  expect(first).not.toBe(second);
  expect(await new PasswordCheck().matches('cafe\u0301 password', first, 'oncall', 'here')).toBe(true);
});

test('one address gets fifty wrong guesses over all names, and another address is not affected', async () => {
  const check = new PasswordCheck();
  for (let guess = 0; guess < 50; guess++)
    expect(await check.matches('wrong', CHEAP, `user${guess}`, 'here')).toBe(false);
  await expect(check.matches('wrong', CHEAP, 'oncall', 'here')).rejects.toMatchObject({ code: 'rate_limited' });
  expect(await check.matches('wrong', CHEAP, 'oncall', 'there')).toBe(false);
});
