/** Many hosts and views on one relay, beside a tenth of them, and with a long audit log. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { View, type Client } from '@ptyline/client';
import { connectToRelay } from '@ptyline/client/node';
import { percentile, printTable, short, spread } from '../measures.ts';
import { ptyline, type Ptyline } from '../peers.ts';
import { cpuSeconds, pss } from '../processes.ts';
import { LightHost } from './light-host.ts';

const VIEWS_EACH = 4;
const ACTIVE = 0.1;
const KEYS = { count: 100, gap: 100 };
const KEY = Uint8Array.of(0x6a);
/** Milliseconds after which a fleet that is not whole has failed. */
const PATIENCE = 300_000;
/** Milliseconds for connections to stop being new, and for the relay to finish with them. */
const REST = 6000;

type Figures = Record<string, number>;

/** One host, and its views, of which the first has control. */
class Machine {
  readonly host: LightHost;
  readonly #views: View[] = [];
  readonly #clients: Client[] = [];
  #echoed: (() => void) | null = null;

  constructor(host: LightHost) {
    this.host = host;
  }

  get live(): boolean {
    return this.host.synced && this.#views.every(({ state }) => state.status === 'live');
  }

  attach(connect: () => Client): void {
    for (let count = 0; count < VIEWS_EACH; count++) {
      const client = connect();
      const output = (): void => (count === 0 ? this.#echoed?.() : undefined);
      const display = { keyframe: () => undefined, resize: () => undefined, output };
      const { id: session, cols, rows } = this.host.report;
      const take = count === 0 ? 'free' : 'no';
      this.#clients.push(client);
      this.#views.push(new View(client, { session, display, client: 'bench', cols, rows, take }));
    }
  }

  /** Milliseconds from each key to its echo. */
  async type(after: number): Promise<number[]> {
    const times: number[] = [];
    await sleep(after);
    while (times.length < KEYS.count) {
      const sent = performance.now();
      await new Promise<void>((resolve) => ((this.#echoed = resolve), this.#views[0]?.type(KEY)));
      times.push(performance.now() - sent);
      await sleep(Math.max(0, sent + KEYS.gap - performance.now()));
    }
    return times;
  }

  close(): void {
    for (const each of [...this.#clients, this.host]) each.close();
  }
}

async function until(what: string, met: () => boolean): Promise<void> {
  for (const end = performance.now() + PATIENCE; !met(); await sleep(50))
    if (performance.now() > end) throw new Error(`Gave up waiting for ${what}.`);
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let count = 0; count < 9; count++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return percentile(times, 50);
}

async function round(ours: Ptyline, owner: Client, machines: Machine[]): Promise<Figures> {
  const relay = (): number => ours.services().relay ?? 0;
  const active = machines.slice(0, Math.ceil(machines.length * ACTIVE));
  await sleep(REST);
  const before = cpuSeconds(relay());
  const typing = active.map((machine, index) => machine.type((index * KEYS.gap) / active.length));
  const times = (await Promise.all(typing)).flat();
  const [spent, memory] = [cpuSeconds(relay()) - before, pss(relay())];
  const session = machines.at(-1)?.host.report.id;
  const reading = await timed(() => owner.call('audit.list', { session, limit: 10 }));

  const killed = performance.now();
  process.kill(relay(), 'SIGKILL');
  await until('the links to drop', () => machines.every(({ live }) => !live));
  await until('everyone to be back', () => machines.every(({ live }) => live));
  const back = (performance.now() - killed) / 1000;
  await Promise.all(machines.map(({ host }) => host.stored));
  return {
    'Echo p50 (ms)': percentile(times, 50),
    'Echo p99 (ms)': percentile(times, 99),
    'Relay CPU for each key, heartbeats included (ms)': (1000 * spent) / times.length,
    'Relay PSS (MB)': memory,
    "A session's last ten audit rows (ms)": reading,
    'All back after `kill -9` (s)': back,
    'Relay CPU from its start until all is audited (s)': cpuSeconds(relay()),
  };
}

export async function fleet(directory: string, hosts: number, rows: number, rounds: number): Promise<void> {
  const ours = await ptyline(join(directory, 'fleet'));
  const { token } = ours.json<{ token: string }>('token', 'create');
  const connect = (): Client =>
    connectToRelay(ours.url, { credentials: { token: () => Promise.resolve(token) }, reconnect: true });
  const [owner, machines] = [connect(), [] as Machine[]];

  async function growTo(size: number): Promise<void> {
    while (machines.length < size) {
      const name = `light-${machines.length}`;
      const enrolled = await owner.call('host.redeem', await owner.call('host.enroll', { name }));
      const machine = new Machine(new LightHost(ours.url, enrolled.token, name));
      machines.push(machine);
      await until(name, () => machine.live);
      machine.attach(connect);
    }
    await until('every view', () => machines.every(({ live }) => live));
  }

  const stages = [
    { name: `${hosts / 10} hosts`, prepare: () => growTo(hosts / 10) },
    { name: `${hosts} hosts`, prepare: () => growTo(hosts) },
    {
      name: `${hosts} hosts, ${rows.toLocaleString('en')} more audit rows`,
      async prepare() {
        for (const { host } of machines) await host.journalTyping(rows / hosts);
      },
    },
  ].map((stage) => ({ ...stage, figures: [] as Figures[] }));
  try {
    for (const { name, prepare, figures } of stages) {
      console.error(name);
      await prepare();
      while (figures.length < rounds) figures.push(await round(ours, owner, machines));
    }
  } finally {
    for (const each of [...machines, owner]) each.close();
    await ours.stop();
  }

  printTable(
    [`${VIEWS_EACH} views of each host`, ...stages.map(({ name }) => name), '2nd ÷ 1st', '3rd ÷ 2nd'],
    Object.keys(stages[0]?.figures[0] ?? {}).map((figure) => {
      const values = stages.map(({ figures }) => figures.map((each) => each[figure] ?? NaN));
      const [tenth = NaN, all = NaN, long = NaN] = values.map((each) => percentile(each, 50));
      return [figure, ...values.map(spread), `${short(all / tenth)}×`, `${short(long / all)}×`];
    }),
  );
}
