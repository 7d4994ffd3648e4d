import { expect, test } from 'vitest';
import { METHODS } from './table.ts';

const methods = Object.entries(METHODS);

test('every change is audited, by fields that it has', () => {
  for (const [name, { changes, audit, input, output }] of methods) {
    expect(audit !== undefined, name).toBe(changes);
    const fields = ['kind', ...Object.keys(input.shape), ...Object.keys(output.shape ?? {})];
    if (Array.isArray(audit)) expect(fields, name).toEqual(expect.arrayContaining(audit));
  }
});

test('no audit row takes a secret, input or an environment', () => {
  const audited = methods.flatMap(([, { audit }]) => (Array.isArray(audit) ? audit : []));
  expect(audited.filter((field) => /password|current|token|code|link|ticket|env|data/i.test(field))).toEqual([]);
});

test('routes are distinct, and their parameters are input fields', () => {
  const routed = methods.filter(([, { rest }]) => rest);
  expect(new Set(routed.map(([, { rest }]) => rest.join().replace(/:\w+/g, ':'))).size).toBe(routed.length);
  for (const [name, { rest, input }] of routed)
    expect(Object.keys(input.shape), name).toEqual(expect.arrayContaining(rest[1].match(/(?<=:)\w+/g) ?? []));
});

test('docs/methods.md is the table', async () => {
  const rows = methods.map(([name, { description, input, permission, agents, guests, servedBy, rest }]) => {
    const fields = Object.entries(input.shape).map(
      ([field, schema]) => `\`${field}\`${schema.safeParse(undefined).success ? '?' : ''}`,
    );
    return `| \`${name}\` | ${fields.join(' ')} | ${permission}${agents ? ', agents' : ''}${guests ? ', guests' : ''} | ${servedBy} | ${rest ? `\`${rest.join(' ')}\`` : ''} | ${description} |`;
  });
  await expect(
    [
      '# Methods',
      '',
      'This page is generated from `packages/protocol/src/methods`. Routes are under `/api/v1`, and a method without one is',
      "called on a socket. `both` means that a host's local socket serves it too. `?` marks an optional field.",
      'An agent can call only those marked `agents`, and only as its policy allows. A guest can call only those marked `guests`.',
      '',
      '| Method | Input | Permission | Served by | Route | Does |',
      '|---|---|---|---|---|---|',
      ...rows,
      '',
    ].join('\n'),
  ).toMatchFileSnapshot('../../../../docs/methods.md');
});
