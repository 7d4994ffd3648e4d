import { toPtylineError } from '@ptyline/protocol';
import type { Logger } from 'pino';
import type { Spool } from './spool.ts';
import type { UploadThread } from './thread.ts';

/** Output waits `first` ms for more. A session that keeps printing gets a chunk every `steady` ms. */
const DELAY = { first: 1000, steady: 5000 };
/**
 * Recording a backlog of more than `bytes` takes a core here and one on the relay. So it waits while a person types,
 * or output comes at over `rate` bytes a millisecond: for `patience` ms in all, and until it is this share of the spool.
 */
const BULK = { bytes: 1024 * 1024, rate: 2000, look: 500, patience: 15_000, share: 0.25 };
/** Sessions whose turns overlap, so that a slow link's round trips do not add up. */
const TURNS = 4;
const RETRY = { first: 250, most: 60_000 };

export interface UploaderOptions {
  thread: Pick<UploadThread, 'run' | 'close'>;
  spoolBytes: number;
  /** A person is typing in one of the host's sessions. */
  typing: () => boolean;
  logger: Logger;
}

/** Where a session's log ended, and when. */
type Look = Record<'cursor' | 'at', number>;

/** Where one session is in the queue. */
interface Place {
  timer: NodeJS.Timeout | undefined;
  running: boolean;
  lastTurn: number;
  failures: number;
  /** Milliseconds for which it has given way, since its backlog was last small. */
  waited: number;
  /** Each is told when a turn ends: the cursor that it read to, or null if it got nowhere. */
  waiters: ((read: number | null) => void)[];
}

/** Gives sessions their turns at uploading, in order, so that none waits behind another's backlog. */
export class Uploader {
  readonly #thread: UploaderOptions['thread'];
  readonly #typing: () => boolean;
  readonly #logger: Logger;
  readonly #mostLag: number;
  readonly #places = new WeakMap<Spool, Place>();
  readonly #due = new Set<Spool>();
  #running = 0;

  constructor({ thread, spoolBytes, typing, logger }: UploaderOptions) {
    this.#thread = thread;
    this.#typing = typing;
    this.#logger = logger;
    this.#mostLag = spoolBytes * BULK.share;
  }

  /** Uploads a session from now on, as it grows. */
  follow(spool: Spool): void {
    spool.grew = () => this.#consider(spool);
    const place = this.#placeOf(spool);
    clearTimeout(place.timer);
    [place.timer, place.failures] = [undefined, 0];
    this.#consider(spool);
  }

  /** Resolves once the relay has what the log has now or, if not `whole`, some of it. It gives up on a failure. */
  async flush(spool: Spool, whole: boolean, advanced: () => void, signal: AbortSignal | undefined): Promise<void> {
    const [place, wanted] = [this.#placeOf(spool), spool.source.exit() ? Infinity : spool.source.tip().cursor];
    for (let failures = 0; failures < 2 && spool.backlog > 0 && !signal?.aborted;) {
      const turn = new Promise<number | null>((resolve) => place.waiters.push(resolve));
      this.#enqueue(spool);
      const read = await turn;
      if (read === null) failures++;
      else if (!whole || read >= wanted) return advanced();
      else advanced();
    }
  }

  /** Resolves once the turn that a session is having, if any, has ended. */
  async rested(spool: Spool): Promise<void> {
    const place = this.#placeOf(spool);
    if (place.running) await new Promise((resolve) => place.waiters.push(resolve));
  }

  close(): void {
    this.#thread.close();
  }

  #placeOf(spool: Spool): Place {
    const place = this.#places.get(spool) ?? {
      timer: undefined,
      running: false,
      lastTurn: -Infinity,
      failures: 0,
      waited: 0,
      waiters: [],
    };
    this.#places.set(spool, place);
    return place;
  }

  /** It is called for every record, so it does little. */
  #consider(spool: Spool): void {
    const place = this.#placeOf(spool);
    if (place.running || (place.timer && place.failures > 0) || this.#due.has(spool)) return;
    const { backlog } = spool;
    if (backlog === 0) return;
    if (place.failures > 0) {
      const delay = Math.min(RETRY.most, RETRY.first * 2 ** place.failures);
      place.timer = setTimeout(() => this.#enqueue(spool), delay).unref();
    } else if (backlog > this.#mostLag) this.#enqueue(spool);
    else if (!place.timer) {
      const delay = Math.max(DELAY.first, place.lastTurn + DELAY.steady - performance.now());
      const ripe = (): void => (this.#mayWait(spool) ? this.#lookAgain(spool) : this.#enqueue(spool));
      place.timer = setTimeout(ripe, delay).unref();
    }
  }

  #mayWait(spool: Spool): boolean {
    const { backlog } = spool;
    return backlog > BULK.bytes && backlog <= this.#mostLag && this.#placeOf(spool).waited < BULK.patience;
  }

  #lookAgain(spool: Spool): void {
    const [place, last] = [this.#placeOf(spool), lookAt(spool)];
    place.waited += BULK.look;
    place.timer = setTimeout(() => this.#enqueueIfCalm(spool, last), BULK.look).unref();
  }

  #enqueueIfCalm(spool: Spool, last: Look): void {
    const { cursor, at } = lookAt(spool);
    const inTheWay = cursor - last.cursor > BULK.rate * (at - last.at) || this.#typing();
    if (inTheWay && this.#mayWait(spool)) this.#lookAgain(spool);
    else this.#enqueue(spool);
  }

  #enqueue(spool: Spool): void {
    const place = this.#placeOf(spool);
    clearTimeout(place.timer);
    place.timer = undefined;
    if (!place.running) this.#due.add(spool);
    this.#startTurns();
  }

  #startTurns(): void {
    for (const spool of this.#due) {
      if (this.#running >= TURNS) return;
      this.#due.delete(spool);
      void this.#turn(spool, this.#placeOf(spool));
    }
  }

  async #turn(spool: Spool, place: Place): Promise<void> {
    let [read, more]: [number | null, boolean] = [null, false];
    const before = lookAt(spool);
    if (spool.backlog > 0) {
      [place.running, this.#running] = [true, this.#running + 1];
      try {
        const job = spool.job();
        const progress = await this.#thread.run(job);
        if (spool.advance(job, progress))
          [read, more] = [progress.more ? progress.committed : progress.read, progress.more];
      } catch (error) {
        const reason = toPtylineError(error).message;
        if (place.failures === 1) this.#logger.warn({ session: spool.id, reason }, 'cannot upload a recording yet');
      }
      [place.running, this.#running] = [false, this.#running - 1];
      [place.lastTurn, place.failures] = [performance.now(), read === null ? place.failures + 1 : 0];
    }
    for (const waiter of place.waiters.splice(0)) waiter(read);
    if (spool.backlog <= BULK.bytes) place.waited = 0;
    if (more) this.#enqueueIfCalm(spool, before);
    else this.#consider(spool);
    this.#startTurns();
  }
}

function lookAt(spool: Spool): Look {
  return { cursor: spool.source.tip().cursor, at: performance.now() };
}
