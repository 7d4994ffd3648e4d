import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { BASH, waitFor } from '../support/machine.ts';
import { childrenOf } from './faults.ts';
import { watch } from './person.ts';
import { randomFrom } from './random.ts';
import { Worker } from './worker.ts';

const SAMPLES = 120;

/** Someone who connects, starts a session, watches it and a desk, runs a command, stops it, and leaves. */
class Visitor extends Worker {
  constructor(scene, random) {
    super('visitor', scene.owner, random);
    this.scene = scene;
  }

  pause() {
    return 500;
  }

  async step() {
    const { scene, random } = this;
    const client = await scene.nodes.client();
    try {
      const start = { host: random.pick(scene.hosts).name, workspace: 'ops', command: BASH };
      const { id: session } = await client.insist('session.start', start);
      const desk = random.pick(scene.sessions.filter(({ kind }) => kind === 'desk'));
      const views = [watch(client, session), watch(client, desk.id, { readOnly: true })];
      await client.insist('session.wait', { session, prompt: true });
      await client.insist('run.exec', { session, command: 'seq 2000' });
      // A view of a host that is away at that moment does not open.
      await waitFor('views', () => views.every(({ view }) => view.state.status !== 'attaching'));
      // The others end with their connection.
      if (random.chance(0.5)) for (const { view } of views) await view.close();
      await client.insist('session.stop', { session });
      await client.insist('recording.describe', { recording: session });
      this.done++;
    } finally {
      client.close();
    }
  }
}

/** Megabytes that are the process's own, and its descriptors. A backend that has just ended has neither. */
function usageOf(pid) {
  try {
    const kilobytes = /^RssAnon:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0;
    return { memory: kilobytes / 1024, descriptors: readdirSync(`/proc/${pid}/fd`).length };
  } catch (error) {
    if (error.code !== 'ENOENT' && error.code !== 'ESRCH') throw error;
    return { memory: 0, descriptors: 0 };
  }
}

function sample({ services, sessions, nodes: { postgres, redis, nginx } }) {
  const pids = {
    ...Object.fromEntries(services.map(({ name, pid }) => [name, [pid]])),
    ...Object.fromEntries(sessions.map(({ name, holder }) => [`holder of ${name}`, [holder]])),
    ...{ postgres: [postgres.pid, ...childrenOf(postgres.pid)], redis: [redis.pid], nginx: [nginx.pid] },
  };
  const total = (usages, what) => usages.reduce((sum, usage) => sum + usage[what], 0);
  return Object.fromEntries(
    Object.entries(pids).map(([name, all]) => {
      const usages = all.map(usageOf);
      // Each backend of Postgres keeps up to 1,000 files open by design, so there its processes are counted.
      const descriptors = name === 'postgres' ? all.length : total(usages, 'descriptors');
      return [name, { memory: total(usages, 'memory'), descriptors }];
    }),
  );
}

/** Adds churn to a working crew for `ms`, and samples every lasting process. Gives the evidence of that. */
export async function soak(scene, crew, { ms, seed, signal, say }) {
  const random = randomFrom(seed, 'soak');
  const visitor = new Visitor(scene, randomFrom(seed, 'visitor'));
  const links = [...scene.links].filter(([name]) => !name.startsWith('relay')).map(([, link]) => link);
  const desks = scene.sessions.filter(({ kind }) => kind === 'desk');
  let cuts = 0;
  const cutting = setInterval(() => (cuts++, random.pick(links).cut()), 3000);
  // These fill each desk's scrollback, which would otherwise grow for minutes.
  for (const desk of desks) writeFileSync(desk.path('burst'), '');
  visitor.start();
  const samples = [];
  try {
    while (samples.length < SAMPLES) {
      await sleep(ms / SAMPLES, null, { signal });
      samples.push(sample(scene));
      const relays = scene.relays.map(({ name }) => `${samples.at(-1)[name].memory.toFixed(0)} MB`);
      if (samples.length % 10 === 0) say(`${visitor.done} sessions, ${cuts} cut links. Relays: ${relays.join(', ')}`);
    }
  } finally {
    clearInterval(cutting);
    await visitor.stop();
  }
  return { ms, visits: visitor.done, lastError: visitor.lastError, samples };
}
