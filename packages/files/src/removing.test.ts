import { expect, test } from 'vitest';
import { checkExpendable } from './removing.ts';

test('the root, the home and what holds it are not expendable', () => {
  expect(() => checkExpendable('/', '/home/ada')).toThrow('the root directory');
  expect(() => checkExpendable('/home', '/home/ada')).toThrow('holds the home');
  expect(() => checkExpendable('/home/ada', '/home/ada')).toThrow('is the home');
  for (const path of ['/home/ad', '/home/ada/work', '/srv']) expect(checkExpendable(path, '/home/ada')).toBeUndefined();
});
