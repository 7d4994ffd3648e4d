import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from '@ptyline/system';
import postgres from 'postgres';

const DEBIAN = '/usr/lib/postgresql';
/** Postgres refuses to run as root. */
const NOBODY = { uid: 65_534, gid: 65_534 };

function findPrograms(): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const directories = [
    ...(process.env.PATH ?? '').split(delimiter),
    ...versions.map((version) => join(DEBIAN, version, 'bin')),
  ];
  const found = directories.find((directory) =>
    ['initdb', 'postgres'].every((program) => existsSync(join(directory, program))),
  );
  if (!found)
    throw new Error(
      'These tests need Postgres. Install it with: apt-get install postgresql (or: brew install postgresql)',
    );
  return found;
}

/** A real Postgres server of a test's or the benchmark's own, on loopback. */
export class Postgres {
  #programs = findPrograms();
  #directory = mkdtempSync(join(tmpdir(), 'ptyline-postgres-'));
  #options = { cwd: this.#directory, env: { LC_ALL: 'C' }, ...(process.getuid?.() === 0 && NOBODY) };
  #databases = 0;
  #server: ChildProcess | undefined;
  #port = 0;
  #settings = ['unix_socket_directories='];

  /** Each setting is `name=value`. */
  static async start(...settings: string[]): Promise<Postgres> {
    const server = new Postgres();
    server.#settings.push(...settings);
    try {
      if (server.#options.uid) chownSync(server.#directory, NOBODY.uid, NOBODY.gid);
      await promisify(execFile)(
        join(server.#programs, 'initdb'),
        ['-D', 'data', '-U', 'ptyline', '-A', 'trust', '-E', 'UTF8', '--no-sync'],
        server.#options,
      );
      server.#port = await freePort();
      await server.resume();
      return server;
    } catch (error) {
      await server.close();
      throw error;
    }
  }

  get pid(): number | undefined {
    return this.#server?.pid;
  }

  async resume(): Promise<void> {
    let log = '';
    const args = [
      '-D',
      'data',
      '-h',
      '127.0.0.1',
      '-p',
      String(this.#port),
      ...this.#settings.flatMap((each) => ['-c', each]),
    ];
    const server = (this.#server = spawn(join(this.#programs, 'postgres'), args, {
      ...this.#options,
      stdio: ['ignore', 'ignore', 'pipe'],
    }));
    await new Promise<void>((resolve, reject) => {
      server.stderr.on('data', (chunk) => (log += chunk).includes('ready to accept connections') && resolve());
      server.on('close', () => reject(new Error(`Postgres did not start: ${log}`)));
    });
  }

  /** Gives the URL of a new, empty database. */
  async database(): Promise<string> {
    const name = `relay${++this.#databases}`;
    await query(this.#url('postgres'), `create database ${name}`);
    return this.#url(name);
  }

  async stop(): Promise<void> {
    if (this.#server?.kill('SIGINT')) await once(this.#server, 'exit');
  }

  async close(): Promise<void> {
    await this.stop();
    rmSync(this.#directory, { recursive: true, force: true });
  }

  #url(database: string): string {
    return `postgres://ptyline@127.0.0.1:${this.#port}/${database}`;
  }
}

export async function query(url: string, text: string): Promise<postgres.Row[]> {
  const sql = postgres(url, { max: 1 });
  try {
    return await sql.unsafe(text);
  } finally {
    await sql.end();
  }
}
