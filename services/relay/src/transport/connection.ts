import {
  isAuthError,
  nodeStopping,
  Peer,
  PROTOCOL_VERSION,
  PtylineError,
  readHello,
  type Request,
  type Socket,
  type Welcome,
} from '@ptyline/protocol';
import { VERSION } from '@ptyline/system';
import { expired, loadPrincipal, type Principal } from '../access/principal.ts';
import type { Scope } from '../audit/log.ts';
import { authenticate } from '../auth/logins.ts';
import { UnderWay } from '../cluster/under-way.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import type { View } from '../sessions/view.ts';
import { explain } from '../store/failure.ts';
import { greetWithin } from './greeting.ts';

/** Well within what a timer can hold. */
const LONGEST_WAIT = 86_400_000;

/** One client's socket. It holds its principal, so that calls and frames need no database to be authorised. */
export class Connection {
  readonly peer: Peer;
  readonly views = new Map<number, View>();
  readonly #relay: Relay;
  readonly #address: string;
  readonly #headerToken: string | undefined;
  readonly #greeted: () => void;
  readonly #calls = new UnderWay();
  readonly #cutOffs = new Set<(error: PtylineError) => void>();
  #principal: Principal | null = null;
  #expiry: NodeJS.Timeout | undefined;
  #reloads = 0;

  /** `headerToken` came with the upgrade, and serves if `hello` has none. */
  constructor(relay: Relay, socket: Socket, address: string, headerToken: string | undefined) {
    this.#relay = relay;
    this.#address = address;
    this.#headerToken = headerToken;
    this.peer = new Peer(socket, {
      request: (request) => {
        this.peer.checkLoad();
        if (!this.#principal) return relay.door.inTurn('client', this.peer, () => this.#hello(request));
        const answer = relay.dispatcher.call(request, { principal: this.#principal, address, connection: this });
        return relay.cluster.shared ? this.#unlessCutOff(answer) : answer;
      },
      frame: (channel, frame) => this.views.get(channel)?.frame(frame),
      closed: (error) => {
        clearTimeout(this.#expiry);
        relay.connections.delete(this);
        for (const view of [...this.views.values()]) view.drop(error.message);
      },
    });
    this.#greeted = greetWithin(this.peer);
  }

  get principal(): Principal {
    if (!this.#principal) throw new Error('The connection has not authenticated.');
    return this.#principal;
  }

  /** Its token has been renewed. */
  extend(expiresAt: number): void {
    this.#principal = { ...this.principal, expiresAt: Math.max(expiresAt, this.principal.expiresAt) };
    this.#watchExpiry();
  }

  /** Reads the person's rights again. If they cannot be read, the connection ends: it may have been revoked. */
  async reload(): Promise<void> {
    const turn = ++this.#reloads;
    try {
      const fresh = await loadPrincipal(this.#relay.db, this.principal.credential.id, this.principal.expiresAt);
      if (turn === this.#reloads) this.#principal = { ...fresh, expiresAt: this.principal.expiresAt };
      for (const view of [...this.views.values()]) view.recheck();
    } catch (thrown) {
      const error = explain(thrown);
      // A view that is only dropped attaches again when its client is back.
      for (const view of [...this.views.values()])
        if (error.code === 'unreachable') view.drop(error.message);
        else view.end(error);
      const { guest } = this.principal;
      const nowhere = guest && { guest: { ...guest, invite: { ...guest.invite, sessionId: '' } } };
      this.#principal = { ...this.principal, roles: new Map(), ...nowhere };
      // A call that revoked its own token still gets its answer.
      this.peer.closeWhenAnswered(error);
    }
  }

  /** One of its views of the session has opened or closed. */
  viewsChanged(session: Placed): void {
    this.#relay.connections.viewsChanged(this, session);
  }

  /** Has the client connect to another node, once it has no call under way. After `patience`, its calls fail. */
  async move(patience: number): Promise<void> {
    await this.#calls.none(patience);
    this.peer.closeWhenAnswered(nodeStopping());
    for (const fail of this.#cutOffs)
      fail(new PtylineError('disconnected', 'The node of the relay that had this call has stopped. Make it again.'));
    await this.#calls.none(patience);
  }

  refused(action: string, error: PtylineError, scope: Scope): void {
    void this.#relay.dispatcher.refused(action, error, { principal: this.principal, address: this.#address }, scope);
  }

  #unlessCutOff(answer: Promise<unknown>): Promise<unknown> {
    return this.#calls.add(
      new Promise((resolve, reject) => {
        this.#cutOffs.add(reject);
        void answer.then(resolve, reject).then(() => this.#cutOffs.delete(reject));
      }),
    );
  }

  async #hello(request: Request): Promise<Welcome> {
    const { connections, dispatcher, id } = this.#relay;
    try {
      const token = readHello(request) ?? this.#headerToken;
      let [principal, changes] = [null as Principal | null, -1];
      // A revocation during the look-up would not find this connection yet.
      while (!principal || changes !== connections.changes) {
        changes = connections.changes;
        principal = await authenticate(this.#relay, token);
      }
      if (this.#principal || !this.peer.open) throw new PtylineError('conflict', 'This socket has said hello already.');
      this.#principal = principal;
      connections.add(this);
      this.#greeted();
      this.#watchExpiry();
      return { protocol: PROTOCOL_VERSION, version: VERSION, actor: principal.actor, relayId: id };
    } catch (thrown) {
      const error = explain(thrown);
      if (isAuthError(error))
        await dispatcher.refused('auth.connect', error, { principal: error, address: this.#address });
      throw error;
    }
  }

  /** Asks for renewal each time that half of what is left has passed, and closes at the expiry. */
  #watchExpiry(): void {
    clearTimeout(this.#expiry);
    const { actor, guest, expiresAt } = this.principal;
    const left = expiresAt - Date.now();
    // A guest's token does not renew, and loading it says why it has ended.
    if (left <= 0 && guest) return void this.reload();
    if (left <= 0) return this.peer.close(expired(actor, expiresAt));
    if (!this.peer.open) return;
    this.#expiry = setTimeout(
      () => {
        const now = Date.now();
        if (!guest && expiresAt > now && expiresAt - now < this.#relay.settings.accessTtl)
          this.peer.emit('auth.expiring', { expiresAt: new Date(expiresAt).toISOString() });
        this.#watchExpiry();
      },
      Math.min(LONGEST_WAIT, left < 500 ? left : left / 2),
    );
  }
}
