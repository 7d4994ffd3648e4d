import { PtylineError, type Peer } from '@ptyline/protocol';

/** Greetings under way at once. It keeps each far shorter than its time-out. */
const AT_ONCE = 32;
/** Milliseconds after which one that hangs gives up its place. */
const LONGEST = 10_000;

/**
 * After a restart every host and client says hello at once. If all were served together, all could time out and begin
 * again, for ever. So a few are served at a time: hosts first, since views need them, and the newest first, since it has
 * the longest left.
 */
export class Door {
  readonly #waiting = { host: [] as (() => void)[], client: [] as (() => void)[] };
  #inside = 0;

  async inTurn<T>(kind: 'host' | 'client', peer: Pick<Peer, 'open'>, greet: () => Promise<T>): Promise<T> {
    if (this.#inside < AT_ONCE) this.#inside++;
    else await new Promise<void>((resolve) => this.#waiting[kind].push(resolve));
    let left = false;
    const leave = (): void => {
      if (left) return;
      left = true;
      clearTimeout(timer);
      const next = this.#waiting.host.pop() ?? this.#waiting.client.pop();
      if (next) next();
      else this.#inside--;
    };
    const timer = setTimeout(leave, LONGEST).unref();
    try {
      if (!peer.open) throw new PtylineError('disconnected', 'The connection closed.');
      return await greet();
    } finally {
      leave();
    }
  }
}
