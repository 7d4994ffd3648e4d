import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { auditFromNow, outcome, rest, Wire } from '../support/wire.ts';
import { AGENTS, ANYONE, assemble, callers, dismiss, rig, ROLES, spare, stack, UNUSABLE, USERS } from './cases/cast.ts';

/**
 * Who may call each method, written from the design and never read from the table's `permission`. An allowed call must
 * succeed. With `hides`, someone outside the workspace is told that there is no such thing. Words after the method's
 * name tell its cases apart.
 */
const CASES = Object.assign(
  {},
  ...Object.values(import.meta.glob(['./cases/*.ts', '!./cases/cast.ts'], { eager: true, import: 'default' })),
);

beforeAll(assemble);
afterAll(dismiss);

test('every method has a case', () => {
  expect(new Set(Object.keys(CASES).map((title) => title.split(' ')[0]))).toEqual(new Set(Object.keys(METHODS)));
});

describe.each(Object.keys(CASES))('%s', (title) => {
  const [method] = title.split(' ');
  const { may, hides, told, unaudited, usesUpToken, onSpareHost, input = () => ({}) } = CASES[title];
  const expected = (name) =>
    may.includes(name)
      ? 'ok'
      : (told?.[name] ?? UNUSABLE[name]?.[0] ?? (hides && ROLES[name] === null ? 'not_found' : 'forbidden'));

  async function check(names, send) {
    const audited = await auditFromNow(stack.owner);
    const results = {};
    for (const name of names) {
      const caller = { name, allowed: may.includes(name), ...callers[name] };
      if (usesUpToken && caller.allowed) {
        caller.token = (await caller.call('token.create', {})).token;
        const wire = await Wire.as(stack, caller.token);
        caller.call = (...args) => wire.call(...args);
      }
      results[name] = await outcome(send(caller, await input(caller)));
    }
    expect(results).toEqual(Object.fromEntries(names.map((name) => [name, expected(name)])));
    const refused = unaudited ? [] : names.filter((name) => !may.includes(name));
    expect(
      (await audited({ outcome: 'refused' })).map(({ actor, action, details }) => [actor.name, action, details.code]),
    ).toEqual(refused.map((name) => [UNUSABLE[name]?.[1] ?? name, method, expected(name)]));
  }

  test('on the socket', () => check([...USERS, ...AGENTS], ({ call }, given) => call(method, given)));

  if (METHODS[method]?.rest)
    test('over REST', () => check(ANYONE, ({ token }, given) => rest(stack.url, method, given, { token })));

  test("on the host's local socket", async () => {
    const client = await (onSpareHost ? spare : rig).localClient();
    const caller = { name: 'local', allowed: may.includes('local'), call: (...args) => client.call(...args) };
    expect(await outcome(caller.call(method, await input(caller)))).toBe(caller.allowed ? 'ok' : 'needs_relay');
    client.close();
  });
});

test('lists show outsiders nothing of the workspace, and observers nothing that is private', async () => {
  for (const name of ['stranger', 'relay-admin']) {
    expect(await callers[name].call('session.list')).toEqual([]);
    expect((await callers[name].call('host.list')).filter(({ owner }) => owner !== name)).toEqual([]);
    expect((await callers[name].call('workspace.list')).map((workspace) => workspace.name)).not.toContain('ops');
  }
  expect(new Set((await callers.observer.call('session.list')).map(({ workspace }) => workspace))).toEqual(
    new Set(['ops']),
  );
  expect(new Set((await callers.observer.call('token.list')).map(({ user }) => user))).toEqual(new Set(['observer']));
});

test.each(Object.keys(UNUSABLE))('a socket is refused with %s, and that is audited', async (name) => {
  const audited = await auditFromNow(stack.owner);
  const [code, actor] = UNUSABLE[name];
  expect(await outcome(Wire.as(stack, callers[name].token))).toBe(code);
  expect(await audited({ outcome: 'refused' })).toMatchObject([
    { action: 'auth.connect', actor: { name: actor }, details: { code } },
  ]);
});

test("only a host's token opens the link for hosts, and that link serves no method", async () => {
  for (const name of ['no token', 'a refresh token', 'relay-admin', 'host-owner']) {
    expect(await outcome(Wire.as(stack, callers[name].token, { path: 'host' })), name).toBe('unauthenticated');
  }
  const link = await Wire.as(stack, callers["a host's token"].token, { path: 'host' });
  for (const method of Object.keys(METHODS)) expect(await outcome(link.call(method)), method).toBe('unknown_method');
});

test.each(Object.keys(UNUSABLE))('a socket that was refused with %s serves no method', async (name) => {
  const wire = await Wire.open(stack);
  await outcome(wire.hello(callers[name].token));
  const results = await Promise.all(Object.keys(METHODS).map((method) => outcome(wire.call(method))));
  expect(new Set(results)).toEqual(new Set(['unauthenticated']));
});
