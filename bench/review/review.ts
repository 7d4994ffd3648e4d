/** Seeking, searching, storing and exporting build logs on both databases, each beside the plain way to do it. */
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connect, type Client } from '../../dist/client/index.js';
import { Postgres, query } from '../../tests/support/postgres.ts';
import { percentile, printTable, short } from '../measures.ts';
import { ptyline, type Ptyline } from '../peers.ts';
import { writeCast, type Log } from './corpus.ts';
import { peakMemory } from './memory.ts';
import { grep, search, TERMS, type Searched } from './search.ts';
import { playThrough, seek, type Stop } from './seek.ts';

const DRIVERS = ['PGlite', 'Postgres'];
const MB = 1_000_000;
const HOUR = 3_600_000;
/** The text that is searched is in this many recordings. */
const RECORDINGS = 10;

/** What is measured at one size: a long log, and half as much text in several. */
interface Corpus {
  long: Log;
  stops: Stop[];
  several: Log[];
  /** The file that has the output of those. */
  raw: string;
}

/** By work, then by column. */
type Figures = Map<string, Record<string, number>>;

export async function review(directory: string, sizes: number[], rounds: number): Promise<void> {
  const server = await Postgres.start();
  try {
    for (const megabytes of sizes) {
      const place = join(directory, 'review');
      mkdirSync(place);
      const [speed, memory] = [new Map() as Figures, new Map() as Figures];
      const corpus = await prepare(place, megabytes, speed);
      for (const driver of DRIVERS) {
        console.error(`${megabytes} MB on ${driver}`);
        const url = driver === 'Postgres' ? await server.database() : undefined;
        await measure({ driver, url, place: join(place, driver), corpus, rounds, speed, memory });
      }
      print(megabytes, speed, memory);
      rmSync(place, { recursive: true });
    }
  } finally {
    await server.close();
  }
}

function note(figures: Figures, work: string, values: Record<string, number>): void {
  figures.set(work, { ...figures.get(work), ...values });
}

function noteSeeks(speed: Figures, column: string, times: number[]): void {
  note(speed, 'Seek, median (ms); peer: play the cast from its start', { [column]: percentile(times, 50) });
  note(speed, 'Seek, slowest (ms)', { [column]: Math.max(...times) });
}

const STORED = {
  counted: 'Stored bytes per byte, as the quota counts; peer: `gzip`',
  onDisk: 'Stored bytes per byte, as the database grew',
};

async function prepare(place: string, megabytes: number, speed: Figures): Promise<Corpus> {
  const [raw, longRaw] = [join(place, 'several.log'), join(place, 'long.log')];
  const first = (Math.floor(Date.now() / HOUR) - 48) * HOUR;
  const several = Array.from({ length: RECORDINGS }, (_, index) => {
    const shape = { seed: index + 1, start: first + index * HOUR, size: (megabytes * MB) / 2 / RECORDINGS, text: true };
    return writeCast(join(place, `build${index}.cast`), raw, shape);
  });
  const long = writeCast(join(place, 'long.cast'), longRaw, {
    seed: 99,
    start: first,
    size: megabytes * MB,
    text: false,
  });
  const stops = await playThrough(long);
  noteSeeks(
    speed,
    'peer',
    stops.map(({ ms }) => ms),
  );
  execFileSync('gzip', [longRaw]);
  for (const work of Object.values(STORED)) note(speed, work, { peer: statSync(`${longRaw}.gz`).size / long.bytes });
  return { long, stops, several, raw };
}

interface Run {
  driver: string;
  /** Postgres's. */
  url: string | undefined;
  place: string;
  corpus: Corpus;
  rounds: number;
  speed: Figures;
  memory: Figures;
}

async function measure(run: Run): Promise<void> {
  const { driver, corpus, speed, memory } = run;
  const id = await withRelay(run, async (ours, client) => {
    const waiting = [...corpus.several];
    const importer = async (): Promise<void> => {
      for (let log; (log = waiting.shift());) await json(ours, 'import', log.cast);
    };
    await Promise.all([importer(), importer()]);
    await searches(run, client);
    const [before, began] = [await databaseBytes(run), performance.now()];
    const { id } = await json<{ id: string }>(ours, 'import', corpus.long.cast);
    const seconds = (performance.now() - began) / 1000;
    note(speed, 'Import (s); peer: play the cast', {
      [driver]: seconds,
      peer: (corpus.stops.at(-1)?.ms ?? NaN) / 1000,
    });
    const { storedBytes } = await client.call('recording.describe', { recording: id });
    note(speed, STORED.counted, { [driver]: storedBytes / corpus.long.bytes });
    note(speed, STORED.onDisk, { [driver]: ((await databaseBytes(run)) - before) / corpus.long.bytes });
    noteSeeks(speed, driver, await seek(client, id, corpus.stops));
    return id;
  });
  // A new relay, since the first keeps the memory that importing took.
  for (const [work, [relay = NaN, cli = NaN]] of await withRelay(run, (ours) => peakMemory(ours, id)))
    note(memory, work, { [`relay on ${driver}`]: relay, [`CLI on ${driver}`]: cli });
}

async function searches({ driver, corpus, rounds, speed }: Run, client: Client): Promise<void> {
  const median = (all: Searched[]): number =>
    percentile(
      all.map(({ ms }) => ms),
      50,
    );
  for (const [kind, text] of Object.entries(TERMS)) {
    const [ours, peer]: [Searched[], Searched[]] = [[], []];
    for (let round = 0; round < rounds; round++) {
      const [found, wanted] = [await search(client, text), grep(corpus.raw, text)];
      if (found.hits !== wanted.hits) throw new Error(`"${text}" has ${found.hits} hits, and grep has ${wanted.hits}.`);
      ours.push(found);
      peer.push(wanted);
    }
    note(speed, `Search for ${kind}, ${ours[0]?.hits} found (ms); peer: \`grep\``, {
      [driver]: median(ours),
      peer: median(peer),
    });
  }
}

async function withRelay<T>({ place, url }: Run, use: (ours: Ptyline, client: Client) => Promise<T>): Promise<T> {
  const ours = await ptyline(place, { DATABASE_URL: url });
  try {
    const { token } = await json<{ token: string }>(ours, 'token', 'create');
    const client = await connect({ url: ours.url, token });
    return await use(ours, client).finally(() => client.close());
  } finally {
    await ours.stop();
  }
}

async function json<T>({ bin, env }: Ptyline, ...args: string[]): Promise<T> {
  return JSON.parse((await promisify(execFile)(process.execPath, [bin, '--json', ...args], { env })).stdout) as T;
}

/** Tables and indexes, without the write-ahead log. */
async function databaseBytes({ url, place }: Run): Promise<number> {
  if (url) return Number((await query(url, 'select pg_database_size(current_database()) as bytes'))[0]?.bytes);
  const base = join(place, 'ptyline/relay/database/base');
  const files = readdirSync(base, { recursive: true, encoding: 'utf8' });
  return files.reduce((sum, file) => sum + statSync(join(base, file)).size, 0);
}

function print(megabytes: number, speed: Figures, memory: Figures): void {
  printTable(
    [
      `A recording of ${megabytes} MB; searches of ${megabytes / 2} MB of text`,
      'Peer',
      ...DRIVERS.flatMap((driver) => [driver, '÷ peer']),
    ],
    [...speed].map(([work, { peer = NaN, ...ours }]) => [
      work,
      short(peer),
      ...Object.values(ours).flatMap((value) => [short(value), `${short(value / peer)}×`]),
    ]),
  );
  printTable(
    [`Peak resident MB with ${megabytes} MB`, ...Object.keys(memory.get('idle') ?? {})],
    [...memory].map(([work, peaks]) => [work, ...Object.values(peaks).map((peak) => (peak ? peak.toFixed(0) : ''))]),
  );
}
