import { spawn } from 'node:child_process';
import { closeSync, openSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Account, Client } from '@ptyline/client';
import { connectToHost, connectToRelay } from '@ptyline/client/node';
import {
  hasCode,
  isAuthError,
  PtylineError,
  shellWords,
  type ErrorBody,
  type Input,
  type MethodName,
  type Output,
} from '@ptyline/protocol';
import { isListening, isLocked, readOwnRelay } from '@ptyline/system';
import { usage, type Invocation } from './invocation.ts';
import { chooseRelay, isRelayAgent } from './login.ts';

const HOST_START_TIMEOUT = 30_000;
/** A view whose host has gone waits this long for whoever runs it to bring it back, before starting one. */
const HOST_RETURN = 3000;
const LONGEST_HOST_LOG = 8 * 1024 * 1024;

/** Calls through the relay if there is one, and otherwise on this machine. It never falls back from one to the other. */
export async function connect(invocation: Invocation): Promise<Client> {
  if (invocation.options.local && isRelayAgent(invocation))
    throw new PtylineError('forbidden', 'An agent that has a token acts through its relay. Run this without --local.');
  const relay = invocation.options.local ? null : chooseRelay(invocation);
  if (!relay) return connectLocal(invocation);
  return signedIn(invocation, relay).catch((error: unknown) => {
    if (!hasCode(error, 'unreachable', 'disconnected', 'timeout')) throw error;
    if (isRelayAgent(invocation))
      throw new PtylineError(
        'unreachable',
        `${error.message}\nSessions keep running. Try again when the relay is back.`,
      );
    throw new PtylineError(
      'unreachable',
      `${error.message}\nThis machine's sessions are still in reach without the relay:\n  ptyline --local ${shellWords(invocation.args)}`,
    );
  });
}

export async function connectRelay(invocation: Invocation): Promise<Client> {
  return signedIn(invocation, relayOf(invocation));
}

export function relayOf(invocation: Invocation): Account {
  const relay = invocation.options.local ? null : chooseRelay(invocation);
  if (invocation.options.local) throw new PtylineError('needs_relay', 'That needs a relay. Run it without --local.');
  if (!relay)
    throw new PtylineError(
      'needs_relay',
      'That needs a relay. Start one with "ptyline up", or sign in to one with "ptyline login".',
    );
  return relay;
}

async function signedIn(invocation: Invocation, relay: Account): Promise<Client> {
  const client = connectToRelay(relay.url, { ...relay, key: keyOf(invocation) });
  const { actor } = await client.ready().catch(async (error: unknown) => {
    if (hasCode(error, 'unreachable') && !isRelayAgent(invocation) && (await isOwnAndStopped(invocation, relay.url)))
      throw new PtylineError(
        'unreachable',
        `${error.message}\nThis machine's relay is not running. Start it again, with "ptyline up" or as its service.`,
      );
    throw isAuthError(error)
      ? new PtylineError(error.code, `${error.message} Use a new token, or sign in with: ptyline login`)
      : error;
  });
  if (invocation.agent === undefined || actor.kind === 'agent') return client;
  client.close();
  throw new PtylineError(
    'forbidden',
    `PTYLINE_TOKEN is ${actor.name}'s own, and an agent needs one from: ptyline agent create`,
  );
}

async function isOwnAndStopped({ home }: Invocation, url: string): Promise<boolean> {
  return readOwnRelay(home)?.localUrl === url && !(await isLocked(home.relay));
}

/** An empty one is most likely a variable that was never set, and would make different commands count as one. */
export function keyOf({ options: { idempotencyKey } }: Invocation): string | undefined {
  if (idempotencyKey === '') throw usage('The --idempotency-key is empty. Give one, or leave the option out.');
  return idempotencyKey;
}

export async function connectLocal(invocation: Invocation): Promise<Client> {
  let goneAt: number | null = null;
  let wasOnline = false;
  const client = connectToHost(invocation.home.hostSocket, {
    agent: invocation.agent,
    key: keyOf(invocation),
    async prepare() {
      goneAt ??= performance.now();
      if (!wasOnline || performance.now() - goneAt > HOST_RETURN) await ensureHost(invocation);
    },
  });
  client.on('state', ({ status }) => status === 'online' && ([wasOnline, goneAt] = [true, null]));
  await client.ready();
  return client;
}

/** Runs `use` with a connection, and closes it. */
export async function using<T>(connecting: Promise<Client>, use: (client: Client) => Promise<T>): Promise<T> {
  const client = await connecting;
  try {
    return await use(client);
  } finally {
    client.close();
  }
}

/** Gives the function that makes one call to the relay, on a connection of its own. */
export function callRelay(
  invocation: Invocation,
): <M extends MethodName>(method: M, input: Input<M>) => Promise<Output<M>> {
  return (method, input) => using(connectRelay(invocation), (client) => client.call(method, input));
}

export function isRelay(client: Client): boolean {
  return client.state.status === 'online' && client.state.welcome.relayId !== null;
}

/** Starts a host in the background, unless one is there or on its way. */
async function ensureHost(invocation: Invocation): Promise<void> {
  const { home } = invocation;
  const giveUp = performance.now() + HOST_START_TIMEOUT;
  while (!(await isListening(home.hostSocket))) {
    if (performance.now() > giveUp)
      throw new PtylineError('unreachable', `This machine's host does not answer. Its log is ${home.hostLog}.`);
    if (await isLocked(home.host)) await sleep(25);
    else await spawnHost(invocation);
  }
}

/** Resolves when it is ready, or has lost the race to another. */
function spawnHost({ home, script, env }: Invocation): Promise<void> {
  const log = openSync(
    home.hostLog,
    (statSync(home.hostLog, { throwIfNoEntry: false })?.size ?? 0) > LONGEST_HOST_LOG ? 'w' : 'a',
    0o600,
  );
  const child = spawn(process.execPath, [script, 'host', '--on-demand'], {
    cwd: home.root,
    env: { ...env, PTYLINE_HOME: home.root, PTYLINE_TOKEN: undefined, PTYLINE_AI_KEY: undefined },
    detached: true,
    stdio: ['ignore', 'ignore', log, 'ipc'],
  });
  closeSync(log);
  return new Promise<void>((resolve, reject) => {
    child.once('error', reject);
    child.once('disconnect', () =>
      reject(new PtylineError('unreachable', `This machine's host did not start. Its log is ${home.hostLog}.`)),
    );
    child.once('message', ({ error }: { error?: ErrorBody }) =>
      !error || error.code === 'conflict' ? resolve() : reject(new PtylineError(error.code, error.message)),
    );
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}
