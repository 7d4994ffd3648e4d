import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { journalEvent, RELAY_CALLS, toPtylineError, type JournalEvent } from '@ptyline/protocol';
import { readIfPresent, replaceFile } from '@ptyline/system';
import type { Logger } from 'pino';
import { z } from 'zod';
import { SYSTEM } from './session/lease-state.ts';

/** Events kept for `audit --local` after the relay has them, and events kept for a relay that stays away. */
const KEPT = 10_000;
const MOST_UNSENT = 200_000;

export interface Entry extends JournalEvent {
  /** The host process that wrote it. With `seq` it tells the relay which events it already has. */
  journal: string;
  /** The enrolment whose relay is to get it. */
  sharedAs: string | null;
}

type Line = Entry | { sent: number };

/** The relay refuses a whole upload for one bad event, so a damaged one would hold up all that follow it. */
const intact = z.union([
  z.strictObject({ sent: journalEvent.shape.seq }),
  journalEvent.extend({ journal: RELAY_CALLS.journal.input.shape.journal, sharedAs: z.string() }),
  z.object({ seq: journalEvent.shape.seq, details: journalEvent.shape.details, sharedAs: z.null() }),
]);

const asText = (line: Line): string => `${JSON.stringify(line)}\n`;

/** The host's events, as lines of JSON on disk, until and after its relay has them. */
export class Journal {
  /** Called after each new event. */
  appended: () => void = () => undefined;
  readonly #path: string;
  readonly #logger: Logger;
  readonly #id = randomUUID();
  #entries: Entry[] = [];
  #seq = 0;
  #sent = 0;
  #compactAt = 2 * KEPT;
  /** The file is behind, or has a broken line, and needs writing whole. */
  #stale = false;

  constructor(path: string, logger: Logger) {
    this.#path = path;
    this.#logger = logger;
    const lines = readIfPresent(path)?.toString().split('\n') ?? [];
    lines.forEach((text, index) => {
      try {
        if (!text) return;
        const line = JSON.parse(text) as Line;
        intact.parse(line);
        if ('seq' in line) this.#entries.push(line);
        else this.#sent = line.sent;
        this.#seq = Math.max(this.#seq, 'seq' in line ? line.seq : line.sent);
      } catch {
        logger.warn(`Line ${index + 1} of ${path} is cut or damaged, and is skipped.`);
      }
    });
    this.#stale = Boolean(lines.at(-1));
  }

  get entries(): readonly Entry[] {
    return this.#entries;
  }

  append(event: Omit<JournalEvent, 'seq' | 'at'>, sharedAs: string | null): void {
    const entry = { seq: ++this.#seq, at: new Date().toISOString(), ...event, journal: this.#id, sharedAs };
    this.#entries.push(entry);
    this.#write(entry);
    if (this.#entries.length > this.#compactAt) this.#compact(sharedAs);
    this.appended();
  }

  /** The next events for the relay of one enrolment, all from one host process. */
  unsent(hostId: string, most: number): Entry[] {
    const from = this.#entries.findLastIndex(({ seq }) => seq <= this.#sent) + 1;
    const waiting = this.#entries
      .slice(from)
      .filter(({ sharedAs }) => sharedAs === hostId)
      .slice(0, most);
    return waiting.filter(({ journal }) => journal === waiting[0]?.journal);
  }

  /** Whether the events that are still kept have one at that place in a session's log. */
  has(id: string, action: string, cursor: number): boolean {
    return this.#entries.some(
      (entry) => entry.action === action && entry.session?.id === id && entry.session.cursor === cursor,
    );
  }

  /** How much typing into a session the events that are still kept account for. */
  bytesTyped(session: string): number {
    return this.#entries.reduce(
      (sum, entry) =>
        sum +
        (entry.action === 'session.input' && entry.session?.id === session ? Number(entry.details.bytes ?? 0) : 0),
      0,
    );
  }

  /** For an erasure. It throws if the file cannot be written. */
  rewrite(detailsOf: (entry: Entry) => Entry['details']): void {
    for (const entry of this.#entries) entry.details = detailsOf(entry);
    this.#writeWhole();
  }

  markSent(seq: number): void {
    this.#sent = seq;
    this.#write({ sent: seq });
  }

  #compact(sharedAs: string | null): void {
    const old = this.#entries.slice(0, -KEPT).filter((entry) => entry.sharedAs && entry.seq > this.#sent);
    const dropped = old.splice(0, Math.max(0, old.length - MOST_UNSENT)).length;
    this.#entries = [...old, ...this.#entries.slice(-KEPT)];
    this.#compactAt = this.#entries.length + KEPT;
    this.#stale = true;
    if (dropped > 0)
      this.append(
        { actor: SYSTEM, action: 'host.gap', outcome: 'ok', session: null, details: { events: dropped } },
        sharedAs,
      );
  }

  #writeWhole(): void {
    replaceFile(this.#path, [...this.#entries, { sent: this.#sent }].map(asText).join(''));
  }

  /** An event that cannot be written is still sent, and is written with the next one that can. */
  #write(line: Line): void {
    try {
      if (this.#stale) this.#writeWhole();
      else appendFileSync(this.#path, asText(line), { mode: 0o600 });
      this.#stale = false;
    } catch (error) {
      if (!this.#stale) this.#logger.error({ reason: toPtylineError(error).message }, 'cannot write the journal');
      this.#stale = true;
    }
  }
}
