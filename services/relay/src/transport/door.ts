import { PtylineError, type Peer } from '@ptyline/protocol';

/** Greetings under way at once. It keeps each far shorter than its time-out. */
const AT_ONCE = 32;
/** Milliseconds after which one that hangs gives up its place. */
const LONGEST = 10_000;
/** A rush is over once nobody has had to wait for `lull` ms. Other work gives way to it for `most`, within a call's time-out. */
const RUSH = { lull: 2000, most: 30_000 };

/**
 * After a restart every host and client says hello at once. If all were served together, all could time out and begin
 * again, for ever. So a few are served at a time: hosts first, since views need them, and the newest first, since it has
 * the longest left.
 */
export class Door {
  readonly #waiting = { host: [] as (() => void)[], client: [] as (() => void)[] };
  #inside = 0;
  #crowdedAt = -Infinity;

  /** For work that can wait until a crowd is in. Undefined if there is none. */
  rush(): Promise<void> | undefined {
    return this.#crowded ? this.#outwait(performance.now() + RUSH.most) : undefined;
  }

  async inTurn<T>(kind: 'host' | 'client', peer: Pick<Peer, 'open'>, greet: () => Promise<T>): Promise<T> {
    if (this.#inside < AT_ONCE) this.#inside++;
    else await new Promise<void>((resolve) => this.#waiting[kind].push(resolve));
    let left = false;
    const leave = (): void => {
      if (left) return;
      left = true;
      clearTimeout(timer);
      const next = this.#waiting.host.pop() ?? this.#waiting.client.pop();
      if (!next) return void this.#inside--;
      this.#crowdedAt = performance.now();
      next();
    };
    const timer = setTimeout(leave, LONGEST).unref();
    try {
      if (!peer.open) throw new PtylineError('disconnected', 'The connection closed.');
      return await greet();
    } finally {
      leave();
    }
  }

  get #crowded(): boolean {
    return performance.now() - this.#crowdedAt < RUSH.lull;
  }

  async #outwait(latest: number): Promise<void> {
    while (this.#crowded && performance.now() < latest)
      await new Promise((resolve) => setTimeout(resolve, RUSH.lull / 4).unref());
  }
}
