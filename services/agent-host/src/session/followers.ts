import { setTimeout as sleep } from 'node:timers/promises';

/** How long a follower may take to ask for its next page, and how long a stop waits for all of them. */
const PATIENCE = 3000;

/** Those who read a session's output page by page as it comes. A stop deletes the log, so it lets them finish first. */
export class Followers {
  /** When each follower that has more to read stops being expected back, soonest first. */
  #due: number[] = [];

  arrived(): void {
    this.#expected().shift();
  }

  willReturn(): void {
    this.#expected().push(performance.now() + PATIENCE);
  }

  async finished(): Promise<void> {
    const giveUp = performance.now() + PATIENCE;
    do await sleep(5);
    while (this.#expected().length > 0 && performance.now() < giveUp);
  }

  #expected(): number[] {
    return (this.#due = this.#due.filter((at) => at > performance.now()));
  }
}
