import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { post, relayUrl, type Credentials } from '@ptyline/client';
import { PtylineError } from '@ptyline/protocol';
import { isLoopback, readJson, writeJson, type Home } from '@ptyline/system';
import { usage, type Invocation } from './invocation.ts';

export interface StoredLogin {
  url: string;
  token: string;
  /** These two are absent for a token from `token create`. */
  expiresAt?: string;
  refreshToken?: string | undefined;
  relayId: string | null;
}

/** A token this close to its expiry is refreshed before use. */
const EXPIRY_MARGIN = 1000;

export function readLogin(home: Home): StoredLogin | null {
  return readJson(home.login) as StoredLogin | null;
}

export function writeLogin(home: Home, login: StoredLogin): void {
  writeJson(home.login, login);
}

const agentLogin = (home: Home, name: string): string => join(home.agents, `${encodeURIComponent(name)}.json`);

export function readAgentLogin(home: Home, name: string): StoredLogin | null {
  return readJson(agentLogin(home, name)) as StoredLogin | null;
}

export function writeAgentLogin(home: Home, name: string, login: StoredLogin): void {
  mkdirSync(home.agents, { recursive: true, mode: 0o700 });
  writeJson(agentLogin(home, name), login);
}

export function forgetLogin(home: Home): void {
  rmSync(home.login, { force: true });
}

/** Whether a login for one may go to the other. A name under `.localhost` is left out, since a resolver may look it up. */
export function bothHere(...urls: [string, string]): boolean {
  return urls.every((url) => isLoopback(url) && !new URL(url).hostname.endsWith('.localhost'));
}

/** The relay to call and how to prove who is calling; null if none is configured. */
export function chooseRelay({
  env,
  home,
  agent,
}: Pick<Invocation, 'env' | 'home' | 'agent'>): { url: string; credentials: Credentials } | null {
  const token = env.PTYLINE_TOKEN?.trim();
  const login = token && env.PTYLINE_URL ? null : readLogin(home);
  const stored = agent === undefined ? login : readAgentLogin(home, agent);
  const url = env.PTYLINE_URL ? relayUrl(env.PTYLINE_URL) : (stored ?? login)?.url;
  if (!url && token) throw usage('PTYLINE_TOKEN is set, and no relay is. Set PTYLINE_URL too.');
  if (!url) return null;
  if (token) return { url, credentials: { token: () => Promise.resolve(token) } };
  // A stored login is never sent to another machine than the one that gave it.
  if (stored && (stored.url === url || bothHere(stored.url, url)))
    return { url, credentials: refreshing(home, url, stored) };
  throw new PtylineError(
    'unauthenticated',
    agent === undefined
      ? `You are not signed in to ${url}. Set PTYLINE_TOKEN, or run: ptyline login --url ${url}`
      : `The agent ${agent} has no token for ${url}. Set PTYLINE_TOKEN to one from "ptyline agent create", or run: ptyline agent setup`,
  );
}

/** An agent whose policy a relay enforces. The token is only read here: a relay is what checks it. */
export function isRelayAgent({ env, home, agent }: Pick<Invocation, 'env' | 'home' | 'agent'>): boolean {
  const claims = Buffer.from(env.PTYLINE_TOKEN?.split('.')[1] ?? '', 'base64url').toString();
  return claims.includes('"aud":"ptyline:agent"') || (agent !== undefined && readAgentLogin(home, agent) !== null);
}

function refreshing(home: Home, url: string, first: StoredLogin): Credentials {
  let login = first;
  return {
    async token(renew) {
      const { refreshToken: used, expiresAt = '' } = login;
      if (!used || (!renew && Date.parse(expiresAt) - Date.now() > EXPIRY_MARGIN)) return login.token;
      const { user: _user, ...fresh } = await post(url, 'auth.refresh', { refreshToken: used });
      login = { ...login, ...fresh };
      try {
        // Unless someone has signed out, or in as another, in the meantime.
        if (readLogin(home)?.refreshToken === used) writeLogin(home, login);
      } catch {
        // On a full disk the old refresh token still works.
      }
      return login.token;
    },
  };
}
