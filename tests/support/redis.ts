import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { freePort } from '@ptyline/system';

/** A real Redis server of a test's own, on loopback. It stores nothing. */
export class RedisServer {
  url = '';
  #server: ChildProcess | undefined;

  static async start(): Promise<RedisServer> {
    const server = new RedisServer();
    server.url = `redis://127.0.0.1:${await freePort()}`;
    await server.resume();
    return server;
  }

  get pid(): number | undefined {
    return this.#server?.pid;
  }

  /** Starts it again on the same port. */
  async resume(): Promise<void> {
    let log = '';
    const args = ['--bind', '127.0.0.1', '--port', new URL(this.url).port, '--save', ''];
    const server = (this.#server = spawn('redis-server', args, { cwd: tmpdir(), stdio: ['ignore', 'pipe', 'ignore'] }));
    await new Promise<void>((resolve, reject) => {
      server.stdout.on('data', (chunk) => (log += chunk).includes('Ready to accept connections') && resolve());
      server.on('error', reject).on('close', () => reject(new Error(`Redis did not start: ${log}`)));
    });
  }

  freeze(): void {
    this.#server?.kill('SIGSTOP');
  }

  thaw(): void {
    this.#server?.kill('SIGCONT');
  }

  async kill(): Promise<void> {
    if (this.#server?.kill('SIGKILL')) await once(this.#server, 'exit');
  }
}
