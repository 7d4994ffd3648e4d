import { PtylineError, type SessionReport } from '@ptyline/protocol';
import { and, eq, inArray, isNotNull, notInArray } from 'drizzle-orm';
import type { Floor } from '../access/floor.ts';
import type { Principal } from '../access/principal.ts';
import type { Named, Scope } from '../audit/log.ts';
import { Groups } from '../groups.ts';
import { isOpenTo } from '../hosts/directory.ts';
import type { HostLink, LinkedHost } from '../hosts/link.ts';
import type { Keyring } from '../keyring.ts';
import { masksIn } from '../recordings/masks.ts';
import { hosts, openings, sessions } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { atRest } from './stored-report.ts';
import { lasting, selectPlaced, storedSessions } from './stored-sessions.ts';

/** A session on a host. The relay decides where it is placed; the host says the rest. */
export interface Placed {
  readonly id: string;
  readonly host: Named;
  readonly owner: Named;
  /** The agent that started it for `owner`. */
  readonly agentId: string | null;
  workspace: Named;
  floor: Floor;
  report: SessionReport;
}

export type Placement = Omit<Placed, 'id' | 'floor' | 'report'>;

export interface RegistryEvents {
  /** It is new to the relay. */
  placed(session: Placed): void;
  changed(session: Placed): void;
  revised(session: Placed): Promise<void>;
  removed(session: Placed, why: string): void;
}

export function scopeOf({ id, report, workspace, host }: Placed): Scope {
  return { session: { id, name: report.name }, workspace, host };
}

/** The sessions that hosts have, in memory and written through to the database. */
export class Registry {
  readonly #db: Db;
  readonly #keyring: Keyring;
  readonly #events: RegistryEvents;
  readonly #sessions = new Map<string, Placed>();
  readonly #byHost = new Groups<string>();

  constructor(db: Db, keyring: Keyring, events: RegistryEvents) {
    this.#db = db;
    this.#keyring = keyring;
    this.#events = events;
  }

  async load(): Promise<void> {
    for (const session of await storedSessions(this.#db)) this.#keep(session);
  }

  get all(): Placed[] {
    return [...this.#sessions.values()];
  }

  get(id: string): Placed | undefined {
    return this.#sessions.get(id);
  }

  on(host: Named): Placed[] {
    return this.#byHost.of(host.id).flatMap((id) => this.get(id) ?? []);
  }

  visibleTo({ roles }: Principal): Placed[] {
    return this.all
      .filter(({ workspace }) => roles.has(workspace.id))
      .sort((a, b) => a.report.createdAt.localeCompare(b.report.createdAt));
  }

  /** Without those that are single commands of `ssh.run`. */
  listedFor(principal: Principal): Placed[] {
    return this.visibleTo(principal).filter(({ report }) => !report.ssh?.run);
  }

  /** Those that an id, a name or `host/name` could mean, whoever asks. */
  called(ref: string): Placed[] {
    const byId = this.get(ref);
    const [, onHost, name] = /^(?:(.*)\/)?(.*)$/s.exec(ref) ?? [];
    const matches = ({ host, report }: Placed): boolean =>
      report.name === name && (onHost ?? host.name).toLowerCase() === host.name.toLowerCase();
    return byId ? [byId] : this.all.filter(matches);
  }

  /** One that the caller may not watch is "not found". `scope` gets it all the same, so that its members see the refusal. */
  find({ roles }: Principal, ref: string, scope: Scope): Placed {
    const named = this.called(ref);
    const [session, ...others] = named.filter(({ workspace }) => roles.has(workspace.id));
    if (session && others.length === 0) return session;
    if (session)
      throw new PtylineError(
        'ambiguous',
        `"${ref}" could be any of: ${[session, ...others].map(({ host }) => `${host.name}/${ref}`).join(', ')}. Name one of these.`,
      );
    if (named.length === 1 && named[0]) Object.assign(scope, scopeOf(named[0]));
    throw new PtylineError('not_found', `There is no session "${ref}" that you can see. List them with: ptyline ls`);
  }

  /** Places a session before its host is asked to start it, so that it lands there even if the answer is lost. */
  async expect(id: string, { host, workspace, owner, agentId }: Placement): Promise<void> {
    await this.#db
      .insert(sessions)
      .values({ id, hostId: host.id, workspaceId: workspace.id, ownerId: owner.id, agentId })
      .onConflictDoNothing();
  }

  /** For a session that its host refused to start. One that it did start, and gave up, has a name and a record. */
  async unexpect(id: string): Promise<void> {
    await this.#db.delete(sessions).where(and(eq(sessions.id, id), eq(sessions.name, '')));
  }

  /** Takes a host's report. Views hear of it at once, and the promise resolves when it is stored. */
  async reported(link: HostLink, report: SessionReport): Promise<Placed> {
    // The answer to a call that waited for its host to move came over the next link.
    if (link.moving && link.successor) return this.reported(link.successor, report);
    const found = this.get(report.id);
    const known = found?.host.id === link.host.id ? found : undefined;
    if (known && !this.#update(known, report)) return known;
    if (!link.entrust)
      return link.inOrder(async () => (known ? (await this.#store(known), known) : this.#take(link.host, report)));
    await link.entrust(report);
    const kept = known ?? this.get(report.id);
    if (!kept) throw new PtylineError('session_ended', `${report.name} was stopped.`);
    return kept;
  }

  /** Takes a session as another node has stored it. Where one that is known here is placed does not change. */
  copy(session: Placed): void {
    const known = this.get(session.id);
    if (known?.host.id === session.host.id) return void this.#update(known, session.report);
    this.#keep(session);
    this.#events.changed(session);
  }

  /** Stores a report whatever has changed in it, as an erasure needs. */
  async revise(session: Placed, report: SessionReport): Promise<void> {
    this.#update(session, report);
    await this.#store(session);
    await this.#events.revised(session);
  }

  async sync(host: LinkedHost, reports: SessionReport[]): Promise<void> {
    for (const { id } of this.on(host)) if (!reports.some((report) => report.id === id)) await this.removed(host, id);
    for (const report of reports) {
      await this.#take(host, report).catch((error: unknown) => {
        if (!(error instanceof PtylineError)) throw error;
      });
    }
  }

  /** Gives a session its row, unless it has one. */
  async place(host: LinkedHost, { id, restarts }: Pick<SessionReport, 'id' | 'restarts'>): Promise<void> {
    // One that the relay did not start was started on the local socket. A restart there stays where the old one was.
    const [restarted] = restarts
      ? await this.#db
          .select()
          .from(sessions)
          .where(and(eq(sessions.id, restarts), eq(sessions.hostId, host.id)))
      : [];
    const stillOpen = restarted && (await isOpenTo(this.#db, host.id, [restarted.workspaceId]));
    const home = {
      hostId: host.id,
      workspaceId: stillOpen ? restarted.workspaceId : host.home.id,
      ownerId: stillOpen ? restarted.ownerId : host.owner.id,
      agentId: stillOpen ? restarted.agentId : null,
    };
    const earlierEnrolments = this.#db
      .select({ id: hosts.id })
      .from(hosts)
      .where(and(eq(hosts.ownerId, host.owner.id), isNotNull(hosts.removedAt)));
    await this.#db
      .insert(sessions)
      .values({ id, ...home })
      .onConflictDoUpdate({ target: sessions.id, set: home, setWhere: inArray(sessions.hostId, earlierEnrolments) });
  }

  async removed(host: Named, id: string): Promise<void> {
    const session = this.get(id);
    if (session?.host.id !== host.id) return;
    this.forget(session, `${session.report.name} was stopped.`);
    await this.#db.update(sessions).set({ report: null }).where(eq(sessions.id, id));
  }

  forget(session: Placed, why: string): void {
    this.#sessions.delete(session.id);
    this.#byHost.delete(session.host.id, session.id);
    this.#events.removed(session, why);
  }

  #keep(session: Placed): void {
    // A machine that is enrolled again brings its sessions along.
    this.#byHost.delete(this.get(session.id)?.host.id ?? '', session.id);
    this.#byHost.add(session.host.id, session.id);
    this.#sessions.set(session.id, session);
  }

  /** True if it needs storing. */
  #update(session: Placed, report: SessionReport): boolean {
    const before = session.report;
    session.report = report;
    if (JSON.stringify(before) !== JSON.stringify(report)) this.#events.changed(session);
    return lasting(before) !== lasting(report);
  }

  async #take(host: LinkedHost, report: SessionReport): Promise<Placed> {
    const known = this.get(report.id);
    if (known?.host.id === host.id) {
      if (this.#update(known, report)) await this.#store(known);
      return known;
    }
    await this.place(host, report);

    // Closing a host moves only the sessions that have a report, and so misses one that was still starting.
    const own = and(eq(sessions.id, report.id), eq(sessions.hostId, host.id));
    const [expected] = await this.#db.select({ workspaceId: sessions.workspaceId }).from(sessions).where(own);
    const masks = await masksIn(this.#db, this.#keyring, expected?.workspaceId);
    await this.#db
      .update(sessions)
      .set({ name: report.name, report: atRest(report, masks) })
      .where(own);
    const open = this.#db.select({ id: openings.workspaceId }).from(openings).where(eq(openings.hostId, host.id));
    await this.#db
      .update(sessions)
      .set({ workspaceId: host.home.id })
      .where(and(own, notInArray(sessions.workspaceId, open)));

    const [placement] = await selectPlaced(this.#db, eq(sessions.id, report.id));
    if (placement?.host.id !== host.id)
      throw new PtylineError(
        'forbidden',
        `The session ${report.name} is known on another host. Remove that host first.`,
      );
    const session = { ...placement, report };
    this.#keep(session);
    this.#events.placed(session);
    this.#events.changed(session);
    return session;
  }

  async #store(session: Placed): Promise<void> {
    const masks = await masksIn(this.#db, this.#keyring, session.workspace.id);
    const { id, report } = session;
    if (this.get(id))
      await this.#db
        .update(sessions)
        .set({ name: report.name, report: atRest(report, masks) })
        .where(eq(sessions.id, id));
  }
}
