import { connect, type Socket } from 'node:net';

/** The types of postgres.js ask for an `end` that no one overload of Node's is. */
type Line = Socket & { end(data?: Uint8Array): unknown };

/**
 * The sockets of a pool. Its statements may rightly take long, so it cannot tell that the server has gone silent, and
 * TCP would say so only after many minutes. Whoever does find out ends them all, and the pool dials again.
 */
export class Lines {
  readonly #open = new Set<Socket>();

  /** For the `socket` option of postgres.js. */
  readonly dial = ({ path }: { path?: string | false | undefined }, host: string, port: number): Line => {
    const socket = connect(path ? { path } : { host, port, noDelay: true });
    this.#open.add(socket);
    return socket.once('close', () => this.#open.delete(socket)) as Line;
  };

  cut(): void {
    for (const socket of this.#open) socket.destroy();
  }
}
