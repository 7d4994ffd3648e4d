import { formatBytes, PtylineError } from '@ptyline/protocol';
import { and, desc, eq, sum } from 'drizzle-orm';
import { SYSTEM } from '../../access/principal.ts';
import type { Named } from '../../audit/log.ts';
import type { Relay } from '../../relay.ts';
import { recordings } from '../../store/recording-schema.ts';
import { audit, sessions } from '../../store/schema.ts';

const WARN_FROM = 0.8;

type Level = 'ok' | 'warning' | 'full';

/** What each workspace's recordings take. It is counted once and then kept up as they grow. Call none of this in a transaction. */
export class Quota {
  readonly #relay: Relay;
  readonly #uses = new Map<string, { workspace: Named; bytes: number; level: Level }>();

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  get bytes(): number {
    return this.#relay.settings.recordingQuota;
  }

  async used(workspace: Named): Promise<number> {
    return this.#uses.get(workspace.id)?.bytes ?? this.recount(workspace);
  }

  async isFull(workspace: Named): Promise<boolean> {
    return (await this.used(workspace)) >= this.bytes;
  }

  /** Throws `quota_full` unless there is room left after `adding` bytes. */
  async mustHaveRoom(workspace: Named, adding = 0): Promise<void> {
    if ((await this.used(workspace)) + adding < this.bytes) return;
    throw new PtylineError(
      'quota_full',
      `${workspace.name} has no room for more recordings: its quota is ${formatBytes(this.bytes)}. ${advice(workspace)}`,
    );
  }

  warning({ id }: Named): string | null {
    const use = this.#uses.get(id);
    if (!use || use.level === 'ok') return null;
    const then = use.level === 'full' ? 'so nothing more is recorded' : 'and recording stops when it is full';
    const { workspace, bytes } = use;
    return `The recordings of ${workspace.name} take ${formatBytes(bytes)} of its ${formatBytes(this.bytes)} quota, ${then}. ${advice(workspace)}`;
  }

  /** After a transaction that has stored this much more. */
  async grew(workspace: Named, bytes: number): Promise<void> {
    const use = this.#uses.get(workspace.id);
    await (use ? this.#set(workspace, use.bytes + bytes) : this.recount(workspace));
  }

  /** After any other change to what a workspace has: an import, an erasure, a move or a deletion. */
  async recount(workspace: Named): Promise<number> {
    const [total] = await this.#relay.db
      .select({ bytes: sum(recordings.storedBytes).mapWith(Number) })
      .from(recordings)
      .innerJoin(sessions, eq(sessions.id, recordings.id))
      .where(eq(sessions.workspaceId, workspace.id));
    await this.#set(workspace, total?.bytes ?? 0);
    return total?.bytes ?? 0;
  }

  async recountAll(): Promise<void> {
    for (const { workspace } of [...this.#uses.values()]) await this.recount(workspace);
  }

  async #set({ id, name }: Named, bytes: number): Promise<void> {
    const { registry, connections, terms, logger } = this.#relay;
    const [workspace, before] = [{ id, name }, this.#uses.get(id)?.level];
    const level = bytes >= this.bytes ? 'full' : bytes >= this.bytes * WARN_FROM ? 'warning' : 'ok';
    this.#uses.set(id, { workspace, bytes, level });
    if (level === (before ?? 'ok')) return;
    const affected = registry.all.filter((session) => session.workspace.id === id);
    for (const session of affected) connections.sessionChanged(session);
    if (before && [before, level].includes('full')) void terms.tellAll();
    if (level !== 'ok') logger.warn(this.warning(workspace));
    if (level === (before ?? (await this.#lastAudited(id)))) return;
    const details = { level, usedBytes: bytes, quotaBytes: this.bytes };
    await this.#relay.audit.record({ actor: SYSTEM, action: 'recording.quota', workspace, details });
  }

  async #lastAudited(workspaceId: string): Promise<Level | undefined> {
    const [row] = await this.#relay.db
      .select({ details: audit.details })
      .from(audit)
      .where(and(eq(audit.workspaceId, workspaceId), eq(audit.action, 'recording.quota')))
      .orderBy(desc(audit.id))
      .limit(1);
    return row && (JSON.parse(row.details) as { level?: Level }).level;
  }
}

function advice({ name }: Named): string {
  return `Delete some, or keep them for less long: ptyline workspace recording ${name.startsWith('@') ? 'private' : name} --retention 30d`;
}
