import { formatBytes, PtylineError } from '@ptyline/protocol';
import { and, desc, eq, sum } from 'drizzle-orm';
import { SYSTEM } from '../../access/principal.ts';
import type { Named } from '../../audit/log.ts';
import { topic } from '../../cluster/topic.ts';
import type { Relay } from '../../relay.ts';
import { recordings } from '../../store/recording-schema.ts';
import { audit, sessions } from '../../store/schema.ts';
import { change, type Db } from '../../store/store.ts';

const WARN_FROM = 0.8;

/** With no `added` the workspace must be counted again, and with no workspace all of them. */
const CHANGED = topic<{ workspace?: Named; added?: number }>('quota');

type Level = 'ok' | 'warning' | 'full';

/** What each workspace's recordings take. It is counted once and then kept up as they grow. Call none of this in a transaction. */
export class Quota {
  readonly #relay: Relay;
  readonly #uses = new Map<string, { workspace: Named; bytes: number; level: Level }>();

  constructor(relay: Relay) {
    this.#relay = relay;
    // After a failure or a lost message, the next count puts it right.
    relay.cluster.on(CHANGED, ({ workspace, added }) => {
      void (workspace ? this.#note(workspace, added) : this.#countAll()).catch(() => undefined);
    });
    relay.bulletins.onRecheck(() => this.#countAll());
  }

  get bytes(): number {
    return this.#relay.settings.recordingQuota;
  }

  async used(workspace: Named): Promise<number> {
    return this.#uses.get(workspace.id)?.bytes ?? this.#count(workspace);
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
  grew({ id, name }: Named, added: number): Promise<void> {
    this.#relay.cluster.tellOthers(CHANGED, { workspace: { id, name }, added });
    return this.#note({ id, name }, added);
  }

  /** After any other change to what a workspace has: an import, an erasure, a move or a deletion. */
  recount({ id, name }: Named): Promise<number> {
    this.#relay.cluster.tellOthers(CHANGED, { workspace: { id, name } });
    return this.#count({ id, name });
  }

  recountAll(): Promise<void> {
    this.#relay.cluster.tellOthers(CHANGED, {});
    return this.#countAll();
  }

  async #note(workspace: Named, added: number | undefined): Promise<void> {
    const use = this.#uses.get(workspace.id);
    await (use && added !== undefined ? this.#set(workspace, use.bytes + added) : this.#count(workspace));
  }

  async #count(workspace: Named): Promise<number> {
    const [total] = await this.#relay.db
      .select({ bytes: sum(recordings.storedBytes).mapWith(Number) })
      .from(recordings)
      .innerJoin(sessions, eq(sessions.id, recordings.id))
      .where(eq(sessions.workspaceId, workspace.id));
    await this.#set(workspace, total?.bytes ?? 0);
    return total?.bytes ?? 0;
  }

  async #countAll(): Promise<void> {
    for (const { workspace } of [...this.#uses.values()]) await this.#count(workspace);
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
    const details = { level, usedBytes: bytes, quotaBytes: this.bytes };
    // Each node comes to the same level, and so does a relay that starts again.
    await change(this.#relay.db, async (tx) => {
      if (level !== (await this.#lastAudited(tx, id)))
        await this.#relay.audit.append(tx, [{ actor: SYSTEM, action: 'recording.quota', workspace, details }]);
    });
  }

  async #lastAudited(tx: Db, workspaceId: string): Promise<Level | undefined> {
    const [row] = await tx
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
