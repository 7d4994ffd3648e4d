import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { Stack, waitFor } from '../support/stack.ts';
import { outcome, rest, Wire } from '../support/wire.ts';

/** Long enough for a renewal to fit in on a busy machine. */
const TTL = 8000;

let stack;

beforeAll(async () => (stack = await Stack.onPostgres({ PTYLINE_ACCESS_TTL: `${TTL}ms` })));
afterAll(() => stack?.close());

const as = (token) => ({ env: { PTYLINE_URL: stack.url, PTYLINE_TOKEN: token } });
const expiry = (token) =>
  waitFor(
    'the token to expire',
    async () => (await sleep(200), await outcome(rest(stack.url, 'auth.whoami', {}, { token }))) === 'token_expired',
  );
const comings = async (session) =>
  (await stack.owner.call('audit.list', { session }))
    .map(({ action }) => action)
    .filter((action) => /tach$/.test(action));

async function attached(session, options) {
  const terminal = stack.terminal(['attach', session], options);
  await terminal.shows('$');
  return terminal;
}

async function stillWorks(terminal) {
  terminal.type('echo $((6 * 7))\r');
  await terminal.shows(/^42$/m);
}

describe.concurrent('when a token expires', () => {
  test("a login's view does not notice, and the next command refreshes the stored token", async ({ expect }) => {
    const stored = () => JSON.parse(readFileSync(join(stack.home, 'login.json'), 'utf8')).token;
    await stack.session('login');
    const terminal = await attached('login');
    await expiry(stored());
    await expiry(stored());
    await stillWorks(terminal);
    expect(await comings('login')).toEqual(['session.attach']);
    await terminal.close();
    expect(await stack.json(['whoami'])).toMatchObject({ name: 'owner' });
  });

  test('its attached view renews, and new connections with it are refused', async ({ expect }) => {
    await stack.session('renews');
    const { id, token } = await stack.json(['token', 'create', '--ttl', `${TTL}ms`]);
    const terminal = await attached('renews', as(token));
    await expiry(token);
    expect(await stack.error(['ls'], as(token))).toMatchObject({
      code: 'token_expired',
      exit: 1,
      message: expect.stringContaining('expired at'),
    });
    await sleep(TTL);
    await stillWorks(terminal);
    expect(await comings('renews')).toEqual(['session.attach']);

    expect((await stack.owner.call('token.list', {})).map((each) => each.id)).toContain(id);
    await stack.owner.call('token.revoke', { id });
    await terminal.shows('revoked');
    expect(await terminal.exited).toBe(1);
  });

  test('with --no-renew its view is cut, with the reason', async ({ expect }) => {
    await stack.session('ends');
    const { token } = await stack.json(['token', 'create', '--ttl', `${TTL}ms`, '--no-renew']);
    const terminal = await attached('ends', as(token));
    await terminal.shows('expired');
    expect(await terminal.exited).toBe(1);
  });

  test('a socket with no view cannot renew it, and is closed', async ({ expect }) => {
    const wire = await Wire.as(stack, (await stack.owner.call('token.create', { ttlMs: TTL })).token);
    expect(await outcome(wire.call('auth.renew'))).toBe('conflict');
    expect(await outcome(wire.call('auth.renew', { token: (await stack.owner.call('token.create', {})).token }))).toBe(
      'forbidden',
    );
    expect((await wire.closed()).code).toBe('token_expired');
  });
});
