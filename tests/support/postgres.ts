import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import postgres from 'postgres';
import { waitFor } from './machine.ts';

const DEBIAN = '/usr/lib/postgresql';
/** Postgres refuses to run as root. */
const NOBODY = { uid: 65_534, gid: 65_534 };

function findPrograms() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const directories = [
    ...process.env.PATH.split(delimiter),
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

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A real Postgres server of a test's own, on loopback. */
export class Postgres {
  #programs = findPrograms();
  #directory = mkdtempSync(join(tmpdir(), 'ptyline-postgres-'));
  #options = { cwd: this.#directory, env: { LC_ALL: 'C' }, ...(process.getuid() === 0 && NOBODY) };
  #databases = 0;
  #server;
  #port;

  static async start() {
    const server = new Postgres();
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

  async resume() {
    let log = '';
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(this.#port), '-c', 'unix_socket_directories='];
    this.#server = spawn(join(this.#programs, 'postgres'), args, {
      ...this.#options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#server.stderr.on('data', (chunk) => (log += chunk));
    await waitFor(
      () => `Postgres to start: ${log}`,
      () => log.includes('ready to accept connections'),
    );
  }

  /** Gives the URL of a new, empty database. */
  async database() {
    const name = `relay${++this.#databases}`;
    await query(this.#url('postgres'), `create database ${name}`);
    return this.#url(name);
  }

  async stop() {
    if (this.#server?.kill('SIGINT')) await once(this.#server, 'exit');
  }

  async close() {
    await this.stop();
    rmSync(this.#directory, { recursive: true, force: true });
  }

  #url(database) {
    return `postgres://ptyline@127.0.0.1:${this.#port}/${database}`;
  }
}

export async function query(url, text) {
  const sql = postgres(url, { max: 1 });
  try {
    return await sql.unsafe(text);
  } finally {
    await sql.end();
  }
}
