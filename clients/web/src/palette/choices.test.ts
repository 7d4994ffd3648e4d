import { expect, test } from 'vitest';
import { matching } from './choices.ts';

const CHOICES = [
  { label: 'db-logs', detail: 'ops · box' },
  { label: 'Audit log' },
  { label: 'db', detail: 'ops · nas' },
  { label: 'Café (c++)' },
];

test.each([
  ['', ['db-logs', 'Audit log', 'db', 'Café (c++)']],
  [' DB ', ['db', 'db-logs']],
  ['db box', ['db-logs']],
  ['dblg', ['db-logs']],
  ['cafe (c++', ['Café (c++)']],
  ['.*', []],
])('"%s" finds %j', (query, labels) => {
  expect(matching(CHOICES, query).map(({ label }) => label)).toEqual(labels);
});
