import { connectToRelay } from '@ptyline/client/node';
import { freePort } from '@ptyline/system';
import { afterAll, expect, test } from 'vitest';
import { Proxy } from '../support/proxy.ts';
import { Machine, sharedPostgres, waitFor } from '../support/stack.ts';

const machine = new Machine({ PTYLINE_OWNER: 'someone' });
afterAll(() => machine.close());

test('probes and metrics follow a relay through its start, its calls and a silent database', async () => {
  const database = new URL(await sharedPostgres());
  const link = await Proxy.to(database.href, machine);
  database.port = new URL(link.url).port;
  const [port, metricsPort] = [await freePort(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const statuses = (...paths) => Promise.all(paths.map(async (path) => (await fetch(url + path)).status));
  const readiness = async () => (await fetch(`${url}/readyz`)).json();
  const scrape = async () => {
    const lines = (await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()).matchAll(/^(\w\S*) (\S+)$/gm);
    return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
  };

  link.stall();
  const env = { DATABASE_URL: database.href, PTYLINE_METRICS_PORT: String(metricsPort) };
  const starting = machine.service(['relay', '--port', String(port)], { env });
  await waitFor('the relay to dial its database', () => link.connections > 0);
  expect(await statuses('/livez', '/readyz', '/healthz')).toEqual([200, 503, 503]);
  link.resume();
  await starting;
  await expect.poll(readiness).toEqual({ ok: true, draining: false, database: true, redis: null });
  expect(await statuses('/livez', '/healthz', '/metrics')).toEqual([200, 200, 404]);

  const { token } = await machine.json(['token', 'create']);
  const client = connectToRelay(url, { credentials: { token: async () => token } });
  machine.onClose(() => client.close());
  await client.ready();
  await client.call('host.enroll', { name: 'private-name' });
  await expect(client.call('session.status', { session: 'private-name' })).rejects.toThrow('no session');
  for (const method of ['private-name', 'constructor']) await expect(client.call(method, {})).rejects.toThrow();
  await expect.poll(scrape).toMatchObject({
    ptyline_ready: 1,
    ptyline_database_up: 1,
    ptyline_nodes: 1,
    ptyline_hosts_enrolled: 0,
    ptyline_recording_quota_ratio: 0,
    'ptyline_sockets{kind="client"}': 1,
    'ptyline_sockets_opened_total{kind="client"}': 2,
    'ptyline_call_seconds_count{method="host.enroll"}': 1,
    'ptyline_call_seconds_count{method="unknown"}': 2,
    'ptyline_call_errors_total{code="not_found"}': 1,
    'ptyline_call_errors_total{code="internal"}': 0,
    'ptyline_log_lines_total{level="error"}': 0,
  });
  const before = await scrape();
  expect(Object.keys(before).join()).not.toMatch(/private-name|someone|redis/);
  expect(before['ptyline_socket_bytes_total{kind="client",direction="in"}']).toBeGreaterThan(2 * token.length);

  link.stall();
  const [silent, during, live] = await Promise.all([fetch(`${url}/readyz`), scrape(), statuses('/livez')]);
  expect([silent.status, await silent.json(), live]).toMatchObject([503, { ok: false, database: false }, [200]]);
  expect(during).toMatchObject({ ptyline_ready: 0, ptyline_database_up: 0 });
  expect(during).not.toHaveProperty('ptyline_database_bytes');
  link.resume();
  await expect.poll(readiness).toMatchObject({ ok: true });

  link.close();
  await expect(client.call('host.list', {})).rejects.toThrow('database');
  expect((await scrape())['ptyline_log_lines_total{level="error"}']).toBeGreaterThan(0);
});
