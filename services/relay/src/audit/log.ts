import type { Actor } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';
import { desc, eq } from 'drizzle-orm';
import type { Keyring } from '../keyring.ts';
import { masksIn } from '../recordings/masks.ts';
import { audit } from '../store/schema.ts';
import { change, type Db } from '../store/store.ts';

export interface Named {
  id: string;
  name: string;
}

/** What a row is about, which also decides who may read it. */
export interface Scope {
  session?: Named | undefined;
  workspace?: Named | undefined;
  host?: Named | undefined;
  subjectId?: string | undefined;
}

export interface AuditEntry extends Scope {
  at?: Date;
  actor: Actor;
  action: string;
  outcome?: 'ok' | 'refused';
  details?: Record<string, unknown>;
}

/** An entry as it was stored: masked, and with its row's id. */
export type Appended = AuditEntry & { id: number };

type Row = typeof audit.$inferSelect;

const LONGEST_DETAILS = 16_384;
export const GENESIS: Buffer = Buffer.alloc(32);

/** The audit log: each row's hash covers the one before it, under a key that the database does not have. */
export class AuditLog {
  readonly #db: Db;
  readonly #keyring: Keyring;

  constructor(db: Db, keyring: Keyring) {
    this.#db = db;
    this.#keyring = keyring;
  }

  /** Appends in a transaction of its own. */
  async record(entry: AuditEntry): Promise<void> {
    await change(this.#db, (tx) => this.append(tx, [entry]));
  }

  /** `tx` must come from `change`, which holds the lock. */
  async append(tx: Db, given: AuditEntry[]): Promise<Appended[]> {
    if (given.length === 0) return [];
    const entries = await this.#masked(tx, given);
    let [last = { id: 0, hash: GENESIS }] = await tx
      .select({ id: audit.id, hash: audit.hash })
      .from(audit)
      .orderBy(desc(audit.id))
      .limit(1);
    const rows = entries.map((entry) => {
      const row = this.#rowOf(entry, last.id + 1);
      return (last = { ...row, hash: this.#hash(last.hash, row) });
    });
    await tx.insert(audit).values(rows);
    return entries.map((entry, index) => ({ ...entry, id: last.id - entries.length + index + 1 }));
  }

  /** Whether a row, its details aside, is the one that was appended after the row with the hash `previous`. */
  follows(previous: Buffer, row: Row): boolean {
    return row.hash.equals(this.#hash(previous, row));
  }

  /** Whether a row's details are as the relay left them. */
  vouchesForDetails(row: Row): boolean {
    if (row.erasure) return row.erasure.equals(this.#erasure(row, row.details));
    return row.digest.equals(this.#digest(row.id, row.details));
  }

  /** For an erasure. A row that was tampered with loses its text too, and goes on failing to verify. */
  async rewrite(tx: Db, row: Row, details: string): Promise<void> {
    const erasure = this.vouchesForDetails(row) ? this.#erasure(row, details) : GENESIS;
    await tx.update(audit).set({ details, erasure }).where(eq(audit.id, row.id));
  }

  async #masked(tx: Db, entries: AuditEntry[]): Promise<AuditEntry[]> {
    const masks = new Map<string | undefined, Masks>();
    const masked: AuditEntry[] = [];
    for (const { details = {}, ...entry } of entries) {
      const id = entry.workspace?.id;
      const own = masks.get(id) ?? (await masksIn(tx, this.#keyring, id));
      masks.set(id, own);
      masked.push({ ...entry, details: own.applyWithin(details) });
    }
    return masked;
  }

  #rowOf(
    { at = new Date(), actor, action, outcome = 'ok', session, workspace, host, subjectId, details = {} }: AuditEntry,
    id: number,
  ): Omit<Row, 'hash'> {
    const whole = JSON.stringify(details);
    const json = whole.length > LONGEST_DETAILS ? JSON.stringify({ cut: whole.slice(0, LONGEST_DETAILS) }) : whole;
    return {
      id,
      at,
      action,
      outcome,
      actorId: storable(actor.id),
      actorName: storable(actor.name),
      actorKind: actor.kind,
      sessionId: session?.id ?? null,
      sessionName: session?.name ?? null,
      workspaceId: workspace?.id ?? null,
      workspaceName: workspace?.name ?? null,
      hostId: host?.id ?? null,
      hostName: host?.name ?? null,
      subjectId: subjectId ?? null,
      details: json,
      digest: this.#digest(id, json),
      erasure: null,
    };
  }

  /** The chain covers this and not the details, so that they can be erased without breaking it. */
  #digest(id: number, details: string): Buffer {
    return this.#keyring.mac('audit details', id, details);
  }

  #erasure({ id, digest }: Row, details: string): Buffer {
    return this.#keyring.mac('audit erasure', id, digest.toString('hex'), details);
  }

  #hash(previous: Buffer, row: Omit<Row, 'hash'>): Buffer {
    return this.#keyring.mac(
      'audit row',
      previous.toString('hex'),
      row.id,
      row.at.toISOString(),
      row.actorId,
      row.actorName,
      row.actorKind,
      row.action,
      row.outcome,
      row.sessionId,
      row.sessionName,
      row.workspaceId,
      row.workspaceName,
      row.hostId,
      row.hostName,
      row.subjectId,
      row.digest.toString('hex'),
    );
  }
}

/** Text as the database will give it back, which is what must be hashed: a lone surrogate does not survive UTF-8. */
function storable(text: string): string {
  return Buffer.from(text.replaceAll('\0', '')).toString();
}
