import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, toPtylineError, type RecordingTerms } from '@ptyline/protocol';
import { and, eq, inArray, isNotNull, sql } from 'drizzle-orm';
import type { Named } from '../../audit/log.ts';
import { topic } from '../../cluster/topic.ts';
import { DirectLink } from '../../hosts/direct-link.ts';
import type { HostLink } from '../../hosts/link.ts';
import type { Relay } from '../../relay.ts';
import { discarded, lapses } from '../../store/keeping-schema.ts';
import { chunks, recordings } from '../../store/recording-schema.ts';
import { sessions, workspaces } from '../../store/schema.ts';

/** A caller waits this long for a host to take its terms. The relay holds uploads to them in any case. */
const PATIENCE = 3000;
const RETRY = 5000;

const SWITCHED = topic<null>('recording.switched');

interface Telling {
  /** Those whose terms go in the next call, which is not made before the last is answered. */
  next: Set<string> | null;
  done: Promise<void>;
}

/** Tells hosts which of their sessions are recorded. */
export class Terms {
  readonly #relay: Relay;
  readonly #tellings = new WeakMap<HostLink, Telling>();

  constructor(relay: Relay) {
    this.#relay = relay;
    // The node that changed them may have died, or have no way to this node's hosts.
    const tellOwn = (): Promise<void> => this.tellAll(relay.links.all.filter((link) => link instanceof DirectLink));
    relay.bulletins.on(SWITCHED, tellOwn);
    relay.bulletins.onRecheck(tellOwn);
  }

  /** After a workspace's recording was turned on or off. */
  async switched(): Promise<void> {
    await Promise.all([this.tellAll(), this.#relay.bulletins.tellOthers(SWITCHED, null)]);
  }

  /** For a session that is about to start. */
  async atStart(workspace: Named): Promise<RecordingTerms> {
    const now = Date.now();
    const [row] = await this.#relay.db.select().from(workspaces).where(eq(workspaces.id, workspace.id));
    const state = await this.stateOf({ ...workspace, record: row?.record ?? false });
    return { state, committed: 0, stored: 0, finished: false, lapses: [], now };
  }

  async stateOf(workspace: Named & { record: boolean }): Promise<RecordingTerms['state']> {
    return !workspace.record ? 'off' : (await this.#relay.quota.isFull(workspace)) ? 'full' : 'on';
  }

  /** Resolves when the host has its terms, or has taken too long. */
  tell(link: HostLink | undefined, ids: Iterable<string>): Promise<void> {
    if (!link) return Promise.resolve();
    const telling = this.#tellingOf(link);
    if (!telling.next) {
      const next = (telling.next = new Set());
      telling.done = telling.done.then(() => ((telling.next = null), this.#send(link, [...next])));
    }
    for (const id of ids) telling.next.add(id);
    return this.told(link);
  }

  async tellAll(links = this.#relay.links.all): Promise<void> {
    const { registry } = this.#relay;
    await Promise.all(
      links.map((link) =>
        this.tell(
          link,
          registry.on(link.host).map(({ id }) => id),
        ),
      ),
    );
  }

  async told(link: HostLink): Promise<void> {
    const patience = new AbortController();
    await Promise.race([this.#tellingOf(link).done, sleep(PATIENCE, null, patience).catch(() => undefined)]);
    patience.abort();
  }

  #tellingOf(link: HostLink): Telling {
    const telling = this.#tellings.get(link) ?? { next: null, done: Promise.resolve() };
    this.#tellings.set(link, telling);
    return telling;
  }

  async #send(link: HostLink, ids: string[]): Promise<void> {
    const { registry, logger } = this.#relay;
    try {
      await this.#relay.erasures.briefed(link);
      const terms = ids.length > 0 ? await this.#of(link.host, ids) : [];
      if (!terms[0]) return;
      const reports = await link.call('recording.terms', { sessions: terms }, { age: Date.now() - terms[0].now });
      for (const report of reports)
        if (registry.get(report.id)) void registry.reported(link, report).catch(() => undefined);
    } catch (error) {
      // An older host records nothing.
      if (!link.peer.open || hasCode(error, 'unknown_method')) return;
      logger.warn({ host: link.host.name, reason: toPtylineError(error).message }, 'cannot tell a host what to record');
      setTimeout(() => void this.tell(link, ids), RETRY).unref();
    }
  }

  async #of(host: Named, ids: string[]): Promise<(RecordingTerms & { id: string })[]> {
    const [{ db }, now] = [this.#relay, Date.now()];
    const rows = await db
      .select({
        ...{ id: sessions.id, workspace: workspaces, recording: recordings },
        ...{ discarded: discarded.sessionId, openAt: chunks.cursor },
      })
      .from(sessions)
      .innerJoin(workspaces, eq(workspaces.id, sessions.workspaceId))
      .leftJoin(recordings, eq(recordings.id, sessions.id))
      .leftJoin(discarded, eq(discarded.sessionId, sessions.id))
      .leftJoin(
        chunks,
        and(eq(chunks.recordingId, sessions.id), eq(chunks.seq, sql`${recordings.chunks} - 1`), chunks.open),
      )
      .where(and(inArray(sessions.id, ids), eq(sessions.hostId, host.id)));
    const subjects = [...new Set(rows.flatMap(({ id, workspace }) => [id, workspace.id]))];
    const past = await db
      .select()
      .from(lapses)
      .where(and(inArray(lapses.subjectId, subjects), isNotNull(lapses.ended)));
    const terms = [];
    for (const { id, workspace, recording, discarded: gone, openAt } of rows) {
      const stored = recording?.endCursor ?? 0;
      terms.push({
        ...{ id, now, stored, committed: openAt ?? stored, state: await this.stateOf(workspace) },
        finished: gone !== null || (recording?.complete ?? false),
        lapses: past
          .filter(({ subjectId }) => subjectId === id || subjectId === workspace.id)
          .map(({ began, ended }) => ({ from: began, to: ended ?? now })),
      });
    }
    return terms;
  }
}
