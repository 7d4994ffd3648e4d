import { Fanout, systemClock, toPtylineError, type Keyframe, type KeyframeKind } from '@ptyline/protocol';
import { Turn } from '@ptyline/system';
import type { Screen, Traits } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import type { Logger } from 'pino';
import { LogReader, toStreamItem } from '../log/reader.ts';
import {
  HEADER,
  jsonOf,
  positionAfter,
  type Exit,
  type Gap,
  type LogRecord,
  type Position,
  type Size,
} from '../log/records.ts';
import type { Settings } from '../settings.ts';
import { Credit } from './credit.ts';
import { loadCheckpoint, saveCheckpoint } from './store.ts';
import { Veil } from './veil.ts';

const KiB = 1024;
/** How long one session may parse before the others get a turn. */
const TURN = 8;
/** A checkpoint follows much output, though not too often, or some output and then quiet. */
const CHECKPOINT = { busyBytes: 4096 * KiB, busyMs: 2000, quietBytes: 64 * KiB, quietMs: 3000 };
/** Shares of the spool: the most that comes between two checkpoints, and the most that one leaves. Both must fit. */
const SPOOL = { between: 0.25, kept: 0.7 };

export interface StreamEvents {
  credit(cursor: number): void;
  /** A person is typing in another session. */
  givesWay(now: number): boolean;
  reply(text: string): void;
  traits(): Traits;
  /** The size, title, exit or warning has changed. */
  changed(): void;
  gap(gap: { bytes: number; reason: string }): void;
  /** The log from this cursor on waits to be uploaded. */
  keepFrom(): number;
  /** `position` has moved on. */
  advanced(): void;
  /** The screen shows this record, and `position` is still before it. */
  record(record: LogRecord): void;
}

/** Follows one session's log: it keeps the canonical screen, feeds the views, and paces the holder. */
export class Stream {
  readonly screen: Screen;
  readonly veil: Veil;
  readonly log: LogReader;
  readonly fanout: Fanout;
  readonly credit: Credit = new Credit({
    parsed: () => this.position.cursor,
    paced: () => this.fanout.pacedTo,
    givesWay: () => this.#events.givesWay(performance.now()),
    grant: (cursor) => this.#events.credit(cursor),
  });
  position: Position = { cursor: 0, offset: 0 };
  exit: Exit | null = null;
  /** When the last record was written. */
  lastAt = 0;
  warning: string | null = null;
  /** Where the last inserted text ends. */
  insertedTo = 0;

  readonly #directory: string;
  readonly #settings: Settings;
  readonly #logger: Logger;
  readonly #events: StreamEvents;
  readonly #waiters = new Set<() => void>();
  #queue: LogRecord[] = [];
  #busy = false;
  /** Queries before this cursor were made while no host was there, and an answer now would come too late. */
  #liveFrom = Infinity;
  /** When the last checkpoint was saved, and what the log has grown by on disk since. */
  #checkpointed = { at: performance.now(), bytesSince: 0 };
  #checkpointCursor = 0;
  #quiet: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(directory: string, settings: Settings, logger: Logger, events: StreamEvents) {
    this.#directory = directory;
    this.#settings = settings;
    this.#logger = logger;
    this.#events = events;
    this.screen = headlessScreen({ cols: 80, rows: 24 }, settings.scrollback, { packed: true });
    this.veil = new Veil(this.screen, settings.scrollback);
    this.log = new LogReader(directory);
    try {
      const checkpoint = loadCheckpoint(directory);
      if (checkpoint) {
        this.screen.restore(checkpoint);
        this.veil.restore(checkpoint.veil);
        this.position = { cursor: checkpoint.cursor, offset: checkpoint.offset };
        this.exit = checkpoint.exit;
        this.#checkpointCursor = checkpoint.cursor;
      }
    } catch (error) {
      this.#warn(
        `Its checkpoint is damaged (${toPtylineError(error).message}), so the screen was rebuilt from the log alone.`,
      );
    }
    this.fanout = new Fanout(
      {
        keyframe: (kind) => this.keyframe(kind),
        read: (cursor) => Promise.resolve().then(() => this.log.items(cursor)),
        paced: () => this.credit.renew(),
      },
      systemClock,
      this.position.cursor,
    );
  }

  /** Catches up with what is on disk before `stored`. Records from `liveFrom` on are live. */
  async replay(stored: number, liveFrom: number): Promise<void> {
    // A live holder may be in the middle of a write, which is no damage.
    const damaged = (where: string): void => {
      if (this.position.cursor < stored)
        this.#warn(
          `Its log is cut or damaged in the middle of a record, at ${where}. The rest of that file is skipped.`,
        );
    };
    const turn = new Turn(TURN);
    this.#busy = true;
    try {
      for (const record of this.log.records('cursor', this.position.cursor, damaged)) {
        if (record.cursor >= stored) break;
        for (const steps = this.#apply(record); !steps.next().done;) if (turn.over) await turn.next();
        this.#wake();
      }
    } finally {
      this.#busy = false;
    }
    this.#liveFrom = liveFrom;
    this.credit.hold(false);
  }

  push(record: LogRecord): void {
    this.#queue.push(record);
    if (!this.#busy) void this.#drain();
  }

  /** Resolves once every record pushed so far has been applied. */
  async caughtUp(): Promise<void> {
    const last = this.#queue.at(-1);
    if (last) await this.until(() => !this.#queue.includes(last));
  }

  /** Resolves true once `condition` holds, as checked between records, or false after `timeout` or on closing. */
  until(condition: () => boolean, timeout?: number): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (met: boolean): void => {
        clearTimeout(timer);
        this.#waiters.delete(check);
        resolve(met);
      };
      const check = (): void => (condition() ? finish(true) : this.#closed ? finish(false) : undefined);
      const timer = timeout === undefined ? undefined : setTimeout(() => finish(false), timeout);
      this.#waiters.add(check);
    });
  }

  /** Checks the conditions of `until` again, since something other than the log has changed. */
  recheck(): void {
    if (!this.#busy) this.#wake();
  }

  /** The screen that a reader with this floor, or with none, may see. */
  screenAbove(floor: Position | undefined): Screen {
    return floor ? this.veil.screen : this.screen;
  }

  /** Taken between records, where the screen is exactly at the fan-out's cursor. */
  keyframe(kind: KeyframeKind, veiled = false): Promise<Keyframe> {
    return this.#betweenRecords(() => ({
      cursor: this.position.cursor,
      ...this.screen.size,
      data: (veiled ? this.veil.screen : this.screen).keyframe(kind),
    }));
  }

  /** The present position, as a floor. The veil is stored, so that the next host hides the same. */
  layFloor(): Promise<Position> {
    return this.#betweenRecords(() => {
      if (this.veil.draw()) this.#checkpoint();
      return this.position;
    });
  }

  /** Changes the screen for good, as an erasure does. It rejects if the checkpoint cannot be replaced. */
  revise(change: (screen: Screen) => void): Promise<void> {
    return this.#betweenRecords(() => {
      this.veil.revise(() => change(this.screen));
      if (!this.#closed) this.#saveCheckpoint();
    });
  }

  /** The holder went away without logging an exit. */
  lose(): void {
    this.exit ??= { exitCode: null, signal: null };
    this.#wake();
    this.#events.changed();
  }

  /** Deletes the log that neither a rebuild nor the recording needs. */
  trim(): void {
    const { tailBytes, spoolBytes } = this.#settings;
    try {
      if (this.#checkpointCursor > 0 && !this.#closed)
        this.log.trim(this.#checkpointCursor, tailBytes, spoolBytes * SPOOL.kept, this.#events.keepFrom());
    } catch (error) {
      this.#logger.warn({ reason: toPtylineError(error).message }, 'cannot delete old log files');
    }
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#quiet);
    this.#wake();
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    const turn = new Turn(TURN);
    for (let record = this.#queue[0]; record && !this.#closed; record = this.#queue[0]) {
      const started = performance.now();
      for (const steps = this.#apply(record); !steps.next().done;) if (turn.over) await turn.next();
      this.credit.parsed(record.data.length, performance.now() - started);
      this.#queue.shift();
      this.credit.renew();
      this.#wake();
    }
    this.#busy = false;
  }

  /** Yields wherever other work may run. */
  *#apply(record: LogRecord): Generator<void> {
    const { title } = this.screen;
    // A checkpoint can lie inside a gap, since a live host gets the records that the disk did not.
    if (positionAfter(record).cursor <= this.position.cursor) return;
    if (record.type === 'gap') {
      const gap = jsonOf<Gap>(record);
      this.screen.resize(gap);
      this.fanout.feed({ type: 'pass', cursor: gap.cursor, length: 0 });
      this.#warn(
        `${gap.offset - record.offset} bytes of output after offset ${record.offset} were not logged: ${gap.reason}.`,
      );
      this.#events.gap({ bytes: gap.offset - record.offset, reason: gap.reason });
    } else {
      this.fanout.feed(toStreamItem(record));
    }
    if (record.type === 'resize') this.screen.resize(jsonOf<Size>(record));
    this.veil.follow(record);
    if (record.type === 'exit') this.exit = jsonOf<Exit>(record);
    if (record.type === 'output' || record.type === 'text') {
      const live = record.type === 'output' && record.cursor >= this.#liveFrom;
      const replies: string[] = [];
      const answer = live
        ? { traits: this.#events.traits(), reply: (text: string) => void replies.push(text) }
        : undefined;
      for (const piece of this.screen.pieces(record.data)) {
        try {
          this.screen.write(piece, { answer });
          this.veil.write(piece);
        } catch (error) {
          this.#logger.error({ err: error }, 'the emulator failed on some output, and goes on after it');
        }
        if (replies.length > 0) this.#events.reply(replies.splice(0).join(''));
        yield;
      }
    }
    this.#events.record(record);
    this.position = positionAfter(record);
    if (record.type === 'text') this.insertedTo = this.position.cursor;
    this.lastAt = record.time;
    this.#scheduleCheckpoint(record);
    this.#events.advanced();
    if (record.type === 'resize' || record.type === 'exit' || this.screen.title !== title) this.#events.changed();
  }

  #betweenRecords<T>(work: () => T): Promise<T> {
    return new Promise((resolve) => {
      const run = (): void => {
        this.#waiters.delete(run);
        // The inner promise turns a throw into a rejection.
        resolve(new Promise((done) => done(work())));
      };
      if (this.#busy) this.#waiters.add(run);
      else run();
    });
  }

  #wake(): void {
    for (const waiter of [...this.#waiters]) waiter();
  }

  #scheduleCheckpoint(record: LogRecord): void {
    const bytes = (this.#checkpointed.bytesSince += HEADER + record.data.length);
    const now = performance.now();
    const due = bytes > CHECKPOINT.busyBytes && now - this.#checkpointed.at > CHECKPOINT.busyMs;
    // One with a full scrollback holds up every echo for tens of milliseconds.
    if (bytes > this.#settings.spoolBytes * SPOOL.between || (due && !this.#events.givesWay(now))) this.#checkpoint();
    else if (bytes > CHECKPOINT.quietBytes)
      this.#quiet = this.#quiet?.refresh() ?? setTimeout(() => this.#busy || this.#checkpoint(), CHECKPOINT.quietMs);
  }

  #saveCheckpoint(): void {
    const { cursor, offset } = this.position;
    saveCheckpoint(this.#directory, {
      cursor,
      offset,
      exit: this.exit,
      veil: this.veil.save(),
      ...this.screen.size,
      data: this.screen.keyframe('full'),
    });
    this.#checkpointCursor = cursor;
  }

  #checkpoint(): void {
    clearTimeout(this.#quiet);
    this.#quiet = undefined;
    if (this.#closed) return;
    try {
      this.#saveCheckpoint();
      this.trim();
    } catch (error) {
      this.#logger.warn({ reason: toPtylineError(error).message }, 'cannot save a checkpoint');
    }
    this.#checkpointed = { at: performance.now(), bytesSince: 0 };
  }

  #warn(warning: string): void {
    this.warning = warning;
    this.#logger.warn(warning);
  }
}
