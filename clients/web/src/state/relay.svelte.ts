import { canDecide, type Client, type ConnectionState } from '@ptyline/client';
import type { Actor, Agent, Approval, Host, Role, Rule, Session, Token, User, Workspace } from '@ptyline/protocol';
import { createContext } from 'svelte';
import { Listing } from './listing.svelte.ts';

const LISTS = ['sessions', 'hosts', 'workspaces', 'users', 'tokens', 'agents', 'approvals', 'rules'] as const;

/** What one signed-in person sees of the relay, kept current. */
export class Relay {
  readonly client: Client;
  connection = $state.raw<ConnectionState>({ status: 'connecting' });
  readonly sessions = new Listing<Session>(() => this.client.call('session.list', {}));
  readonly hosts = new Listing<Host>(() => this.client.call('host.list', {}));
  readonly workspaces = new Listing<Workspace>(() => this.client.call('workspace.list', {}));
  readonly users = new Listing<User>(() => this.client.call('user.list', {}));
  readonly tokens = new Listing<Token>(() => this.client.call('token.list', {}));
  readonly agents = new Listing<Agent>(() => this.client.call('agent.list', {}));
  readonly approvals = new Listing<Approval>(() => this.client.call('approval.list', {}));
  readonly rules = new Listing<Rule>(() => this.client.call('approval.rules', {}));
  /** A guest has one session and nothing else, so their lists stay empty and are never asked for. */
  readonly guest: boolean;
  readonly #user: User;

  constructor(client: Client, user: User, { guest = false } = {}) {
    this.guest = guest;
    this.client = client;
    this.#user = user;
    client.on('state', (state) => {
      this.connection = state;
      if (state.status === 'online' && !guest) void this.#watch();
    });
    if (guest) return;
    client.on('session.changed', (session) => this.sessions.upsert(session));
    client.on('approval.changed', (approval) => this.approvals.upsert(approval));
    client.on('list.changed', ({ lists }) => {
      for (const list of LISTS) if (lists.includes(list === 'rules' ? 'approvals' : list)) void this[list].refresh();
    });
  }

  get me(): User {
    return this.users.items.find(({ id }) => id === this.#user.id) ?? this.#user;
  }

  get online(): boolean {
    return this.connection.status === 'online';
  }

  /** The private workspace first, then by name. */
  get places(): Workspace[] {
    return this.workspaces.items.toSorted(
      (a, b) => Number(b.private) - Number(a.private) || a.name.localeCompare(b.name),
    );
  }

  /** Private sessions first. The order is by name, so that no change of state moves a session under the pointer. */
  get sessionsByWorkspace(): { workspace: string; sessions: Session[] }[] {
    const sorted = this.sessions.items.toSorted(
      (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }) || a.host.localeCompare(b.host),
    );
    return this.places
      .map(({ name }) => ({ workspace: name, sessions: sorted.filter(({ workspace }) => workspace === name) }))
      .filter(({ sessions }) => sessions.length > 0);
  }

  /** Oldest first, so that a new one moves no other. */
  get pending(): Approval[] {
    return this.approvals.items.filter(({ status }) => status === 'pending');
  }

  /** Agents' requests for control that this person can answer, oldest first. */
  get agentRequests(): { session: Session; asker: Actor }[] {
    return this.sessions.items
      .flatMap((session) => this.askers(session).map((asker) => ({ session, asker })))
      .filter(({ asker }) => asker.kind === 'agent')
      .sort((a, b) => a.asker.at.localeCompare(b.asker.at));
  }

  /** How many things in the inbox this person can answer. */
  get waiting(): number {
    return this.pending.filter(({ canAnswer }) => canAnswer).length + this.agentRequests.length;
  }

  /** The requests for control that are put to this person. Another person's goes to the holder alone. */
  askers(session: Session): Session['requests'] {
    if (!session.alive || !session.online || !canDecide(session, this.me)) return [];
    return session.requests.filter(
      ({ kind }) => kind === 'agent' || session.controller?.id === this.me.id || session.controller?.byLink,
    );
  }

  waitingIn(session: Session): number {
    const approvals = this.pending.filter(({ sessionId, canAnswer }) => sessionId === session.id && canAnswer);
    return approvals.length + this.askers(session).length + (session.waiting?.length ?? 0);
  }

  roleIn(workspace: string): Role | undefined {
    return this.workspaces.items.find(({ name }) => name === workspace)?.role;
  }

  hostsOpenTo(workspace: Workspace): Host[] {
    return this.hosts.items.filter(
      (host) => workspace.hosts.includes(host.name) || (workspace.private && host.owner === this.me.name),
    );
  }

  /** Tells when recordings, or the right to read them, may have changed. It gives the way to stop. */
  onRecordings(listener: () => void): () => void {
    return this.client.on('list.changed', ({ lists }) => {
      if (
        lists.some((list) => list === 'recordings' || list === 'workspaces' || list === 'sessions' || list === 'hosts')
      )
        listener();
    });
  }

  /** Watching comes first, so that no change falls between a list and its events. */
  async #watch(): Promise<void> {
    await this.client.call('events.watch', {}).catch(() => undefined);
    for (const list of LISTS) void this[list].refresh();
  }
}

export const [useRelay, provideRelay] = createContext<Relay>();
