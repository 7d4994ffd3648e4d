/** Every label's values come from a table in the code: no name, id or path of a user's becomes one. */
import { VERSION } from '@ptyline/system';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Relay } from '../relay.ts';
import { readinessOf } from './health.ts';
import { storedFigures } from './stored.ts';
import { measureCalls, measureLog, measureSockets } from './traffic.ts';

const STATES = ['running', 'exited', 'lost'] as const;

export function measure(relay: Relay): { contentType: string; scrape(): Promise<string> } {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  measureCalls(registry);
  measureSockets(registry);
  measureLog(registry);

  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `ptyline_${name}`, help, labelNames, registers: [registry] });
  gauge('build_info', 'The version of this node.', 'version').set({ version: VERSION }, 1);
  const ready = gauge('ready', 'Whether /readyz answers 200.');
  const databaseUp = gauge('database_up', 'Whether the database answers within 2 s.');
  const redisUp = gauge('redis_up', 'Whether this node is connected to Redis. Absent without REDIS_URL.');
  const nodes = gauge('nodes', 'Nodes that this one is in contact with, and itself.');
  const sessions = gauge('sessions', 'Sessions on all hosts, as last reported.', 'state');
  const enrolled = gauge('hosts_enrolled', 'Hosts that may connect.');
  const databaseBytes = gauge('database_bytes', 'The size of the database.');
  const quota = gauge('recording_quota_ratio', 'How much of its quota the fullest workspace has used.');
  const waiting = gauge('notification_wait_seconds', 'The age of the oldest notification that is still to be sent.');
  const [readiness, stored] = [readinessOf(relay), storedFigures(relay)];

  return {
    contentType: registry.contentType,
    async scrape() {
      const { ok, database, redis } = await readiness();
      const figures = database ? await stored() : null;
      report(ready, ok);
      report(databaseUp, database);
      report(redisUp, redis);
      report(nodes, relay.cluster.others.length + 1);
      report(enrolled, figures?.hosts);
      report(databaseBytes, figures?.bytes);
      report(quota, figures && figures.fullest / relay.settings.recordingQuota);
      report(waiting, figures?.waited);
      const { all } = relay.registry;
      for (const state of STATES) sessions.set({ state }, all.filter((each) => each.report.state === state).length);
      return registry.metrics();
    },
  };
}

/** A value that is not known is left out, and is never 0. */
function report(gauge: Gauge, value: number | boolean | null | undefined): void {
  if (value === null || value === undefined) gauge.remove({});
  else gauge.set(Number(value));
}
