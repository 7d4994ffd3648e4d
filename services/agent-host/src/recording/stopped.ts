import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { toPtylineError } from '@ptyline/protocol';
import type { Logger } from 'pino';
import { listSegments, sizeOf } from '../log/segments.ts';
import { saveStored, type Stored } from '../session/store.ts';
import { Spool } from './spool.ts';

/** Past this many spools' worth the oldest logs go, and their recordings end in a gap. Past this count, all of one goes. */
const MOST = { spools: 4, sessions: 2000 };

export interface StoppedOptions {
  spoolBytes: number;
  logger: Logger;
  isShared(stored: Stored): boolean;
}

/** The logs of sessions that were stopped, until the relay has them. */
export class Stopped {
  readonly #options: StoppedOptions;
  readonly #kept = new Map<string, { spool: Spool; bytes: number }>();

  constructor(options: StoppedOptions) {
    this.#options = options;
  }

  /** Oldest first. */
  get all(): Spool[] {
    const createdAt = (spool: Spool): string => spool.source.stored.createdAt;
    return [...this.#kept.values()].map(({ spool }) => spool).sort((a, b) => createdAt(a).localeCompare(createdAt(b)));
  }

  get(id: string): Spool | undefined {
    return this.#kept.get(id)?.spool;
  }

  /** Takes over the spool of a session that is being removed. */
  keep(spool: Spool): void {
    const { stored, directory } = spool.source;
    const tip = spool.source.tip();
    stored.stopped = { tip, exit: spool.source.exit() ?? { exitCode: null, signal: null } };
    this.adopt(stored, directory, spool);
  }

  /** `stored.stopped` is set. */
  adopt(stored: Stored, directory: string, running?: Spool): void {
    const { stopped } = stored;
    if (!stopped) return;
    const source = {
      ...{ stored, directory, tip: () => stopped.tip, exit: () => stopped.exit },
      shared: () => this.#options.isShared(stored),
      changed: () => this.#attempt(stored.id, () => saveStored(directory, stored, false)),
      freed: () => void (spool.finished && this.#delete(spool)),
    };
    const spool = Object.assign(running ?? new Spool(source), { source });
    if (spool.finished) return this.#delete(spool);
    const segments = listSegments(directory);
    const needed = new Set([join(directory, 'session.json'), ...segments.map(({ path }) => path)]);
    for (const path of readdirSync(directory).map((name) => join(directory, name)))
      if (!needed.has(path)) rmSync(path, { recursive: true, force: true });
    if (running) source.changed();
    this.#kept.set(stored.id, { spool, bytes: segments.reduce((sum, segment) => sum + sizeOf(segment), 0) });
    this.#bound();
    spool.grew();
  }

  /** Deletes those that no relay will take. */
  review(): void {
    for (const spool of this.all) spool.source.freed();
  }

  #bound(): void {
    const { spoolBytes, logger } = this.#options;
    const sizes = [...this.#kept.values()];
    let excess = sizes.reduce((sum, { bytes }) => sum + bytes, 0) - MOST.spools * spoolBytes;
    if (excess <= 0 && sizes.length <= MOST.sessions) return;
    for (const spool of this.all) {
      const kept = this.#kept.get(spool.id);
      const surplus = this.#kept.size > MOST.sessions;
      if (!kept || (!surplus && (excess <= 0 || kept.bytes === 0))) continue;
      logger.warn({ session: spool.id }, 'too many stopped sessions wait for the relay, so the log of one is deleted');
      [excess, kept.bytes] = [excess - kept.bytes, 0];
      if (surplus) this.#delete(spool);
      else for (const { path } of listSegments(spool.source.directory)) rmSync(path, { force: true });
    }
  }

  #delete(spool: Spool): void {
    spool.unhear();
    this.#kept.delete(spool.id);
    this.#attempt(spool.id, () => rmSync(spool.source.directory, { recursive: true, force: true, maxRetries: 3 }));
  }

  #attempt(session: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#options.logger.warn(
        { session, reason: toPtylineError(error).message },
        "cannot change a stopped session's files",
      );
    }
  }
}
