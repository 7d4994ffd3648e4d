import { Client, post, secretIn } from '@ptyline/client';
import { hasCode, isAuthError, toPtylineError, type Actor, type Output } from '@ptyline/protocol';
import { RELAY_URL, sessionPath, SOCKET_URL } from '../address.ts';
import { wakeWithPage } from '../phone/waking.ts';
import { notices } from '../state/notices.svelte.ts';
import { Relay } from '../state/relay.svelte.ts';
import { router } from '../state/router.svelte.ts';
import { recall, store } from '../state/stored.ts';

type Offer = Output<'invite.inspect'>;

interface Pass {
  sessionId: string;
  actor: Actor;
  token: string;
}

export type Stage =
  /** `offer` is null until the relay has said what the link opens. A name can be typed meanwhile. */
  | { status: 'asking'; offer: Offer | null }
  | { status: 'refused'; reason: string; final: boolean }
  | { status: 'in'; relay: Relay; sessionId: string };

/** The way from a link to its session. The tab keeps its pass, so that a reload is the same guest. */
export class Visit {
  stage = $state.raw<Stage>({ status: 'asking', offer: null });
  readonly #secret: string;
  readonly #key: string;
  #client: Client | null = null;
  /** Opened while the name is being typed, which saves two round trips. The relay closes one that stays silent for 10 s. */
  #early: WebSocket | null = null;

  constructor(fragment: string) {
    this.#secret = secretIn(fragment);
    this.#key = `pass.${this.#secret}`;
    const kept = recall('sessionStorage', this.#key);
    if (kept) this.#enter(JSON.parse(kept) as Pass);
    else void this.inspect();
  }

  /** Someone who is signed in goes straight on, as themselves. */
  async inspect(): Promise<void> {
    if (!this.#secret) {
      const reason = 'The end of this link is missing. Copy all of it, with what follows the #.';
      return void (this.stage = { status: 'refused', reason, final: true });
    }
    this.stage = { status: 'asking', offer: null };
    this.#dialEarly();
    try {
      const offer = await signedIn(() => post(RELAY_URL, 'invite.inspect', { secret: this.#secret }));
      if (this.#client) return;
      this.stage = { status: 'asking', offer };
      if (offer.you) await this.join(undefined);
    } catch (error) {
      if (!this.#client)
        this.stage = { status: 'refused', reason: toPtylineError(error).message, final: isAuthError(error) };
    }
  }

  async join(name: string | undefined): Promise<void> {
    this.#dialEarly();
    const { sessionId, actor, token } = await signedIn(() =>
      post(RELAY_URL, 'invite.join', { secret: this.#secret, name }),
    );
    if (token === null) return router.replace(sessionPath(sessionId));
    const pass = { sessionId, actor, token };
    store('sessionStorage', this.#key, JSON.stringify(pass));
    this.#enter(pass);
  }

  close(): void {
    this.#client?.close();
    this.#early?.close();
  }

  #dialEarly(): WebSocket {
    const usable = this.#early && this.#early.readyState <= WebSocket.OPEN ? this.#early : null;
    return (this.#early = usable ?? new WebSocket(SOCKET_URL));
  }

  #takeSocket(): WebSocket {
    const socket = this.#dialEarly();
    this.#early = null;
    return socket;
  }

  #enter({ sessionId, actor: { id, name }, token }: Pass): void {
    this.#client?.close();
    const client = (this.#client = new Client({
      address: RELAY_URL,
      open: () => this.#takeSocket(),
      reconnect: true,
      credentials: { token: () => Promise.resolve(token) },
    }));
    let entered = false;
    client.on('state', (state) => {
      entered ||= state.status === 'online';
      if (state.status !== 'closed' || !state.error) return;
      store('sessionStorage', this.#key, null);
      notices.clear();
      // Someone who was watching keeps the last screen, with the reason over it.
      if (!entered) this.stage = { status: 'refused', reason: state.error.message, final: true };
    });
    wakeWithPage(client);
    const me = { id, name, admin: false, hasPassword: false, createdAt: '' };
    const relay = new Relay(client, me, { guest: true });
    // Drawing the terminal takes about as long as the hello's round trip, so the hello goes first.
    setTimeout(() => client.state.status !== 'closed' && (this.stage = { status: 'in', relay, sessionId }));
  }
}

/** The browser sends its login's cookie by itself, which may need refreshing first. */
async function signedIn<T>(call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (!hasCode(error, 'token_expired')) throw error;
    await post(RELAY_URL, 'auth.refresh', {});
    return call();
  }
}
