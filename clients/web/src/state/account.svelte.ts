import { Client, post } from '@ptyline/client';
import { hasCode, isAuthError, toPtylineError, type Output } from '@ptyline/protocol';
import { RELAY_URL, SOCKET_URL } from '../address.ts';
import { wakeWithPage } from '../phone/waking.ts';
import { describeBrowser } from '../wording.ts';
import { notices } from './notices.svelte.ts';
import { Relay } from './relay.svelte.ts';

type Login = Output<'auth.refresh'>;

export type Standing =
  | { status: 'unknown' }
  | { status: 'unreachable'; reason: string }
  | { status: 'out'; reason: string | null }
  | { status: 'in'; relay: Relay };

const RETRY_MS = 2000;
const DELIVERY = { cookie: true, label: describeBrowser(navigator.userAgent) };

/** Who is signed in. The refresh token is a cookie that scripts cannot read, and the access token is only in memory. */
class Account {
  standing = $state.raw<Standing>({ status: 'unknown' });
  #client: Client | null = null;
  #retry: ReturnType<typeof setTimeout> | undefined;

  /** Goes on with this browser's login, if it has one; if not, `reason` is what the person is told. */
  async resume(reason: string | null = null): Promise<void> {
    clearTimeout(this.#retry);
    try {
      this.#enter(await post(RELAY_URL, 'auth.refresh', {}));
    } catch (error) {
      const { message } = toPtylineError(error);
      if (isAuthError(error)) return this.#leave(reason);
      if (hasCode(error, 'forbidden')) return this.#leave(message);
      this.standing = { status: 'unreachable', reason: message };
      this.#retry = setTimeout(() => void this.resume(reason), RETRY_MS);
    }
  }

  async signIn(name: string, password: string, totp: string): Promise<void> {
    this.#enter(await post(RELAY_URL, 'auth.login', { name, password, totp, ...DELIVERY }));
  }

  async redeem(code: string, proofs: { password?: string; totp?: string } = {}): Promise<void> {
    this.#enter(await post(RELAY_URL, 'auth.redeem', { code, ...proofs, ...DELIVERY }));
  }

  /** Where a second step is needed, it gives the code to redeem with it. */
  async signInByProvider(flow: string, query: string): Promise<string | undefined> {
    const { login, code } = await post(RELAY_URL, 'sso.finish', { flow, query, ...DELIVERY });
    if (login) this.#enter(login);
    return code;
  }

  /** Gives the provider's name for the person. */
  async connectProvider(flow: string, query: string): Promise<string> {
    const login = await post(RELAY_URL, 'auth.refresh', {});
    const { identity } = await post(RELAY_URL, 'sso.connect', { flow, query }, login.token);
    this.#enter(login);
    return identity;
  }

  async signOut(): Promise<void> {
    const client = this.#client;
    // The relay cuts the socket as it revokes the login, and that is no news to the person who asked for it.
    this.#client = null;
    try {
      await post(RELAY_URL, 'auth.logout', {}, (await post(RELAY_URL, 'auth.refresh', {})).token);
    } catch (error) {
      this.#client = client;
      if (!isAuthError(error)) throw error;
    }
    client?.close();
    this.#leave(null);
  }

  #enter(login: Login): void {
    clearTimeout(this.#retry);
    this.#client?.close();
    let { token } = login;
    const client: Client = new Client({
      address: RELAY_URL,
      open: () => new WebSocket(SOCKET_URL),
      reconnect: true,
      credentials: {
        async token(renew) {
          if (!renew) return token;
          const fresh = await post(RELAY_URL, 'auth.refresh', {});
          // Another tab has signed in as someone else, and nothing on this page is theirs.
          if (fresh.user.id !== login.user.id) location.reload();
          return (token = fresh.token);
        },
      },
    });
    client.on('state', (state) => {
      if (state.status === 'closed' && state.error && client === this.#client) this.#leave(state.error.message);
    });
    wakeWithPage(client);
    this.#client = client;
    this.standing = { status: 'in', relay: new Relay(client, login.user) };
  }

  #leave(reason: string | null): void {
    this.#client?.close();
    this.#client = null;
    notices.clear();
    this.standing = { status: 'out', reason };
  }
}

export const account = new Account();
