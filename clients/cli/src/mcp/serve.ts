import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@ptyline/client';
import { serveOnStdio, type Call } from '@ptyline/mcp';
import { hasCode, newId, type Input } from '@ptyline/protocol';
import { connect, connectLocal, isRelay } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { chooseRelay } from '../login.ts';
import { enrolmentHere, fromHere, place } from '../placement.ts';

/** How long a call that does not itself wait rides out an outage. Clients commonly give up on a tool after 60 s. */
const OUTAGE = 20_000;
const REDIAL = 250;
/** How long the start waits to learn whose token it has. Each call checks that too. */
const FIRST_DIAL = 2000;

export async function serve(invocation: Invocation): Promise<void> {
  invocation.options.agent = invocation.agent ?? 'mcp';
  const client = dialler(invocation);
  if (!invocation.options.local && chooseRelay(invocation)) {
    const first = client(0).catch((error: unknown) => {
      if (hasCode(error, 'forbidden')) throw error;
    });
    await Promise.race([first, sleep(FIRST_DIAL)]);
  }

  const call: Call = async (method, input, options) => {
    const connected = await client(OUTAGE, options?.signal);
    const placed =
      method === 'session.start' ? await placeHere(invocation, connected, input as Input<'session.start'>) : {};
    const forMs = Math.max(OUTAGE, Number((input as { timeoutMs?: unknown }).timeoutMs) || 0);
    return connected.insist(method, { ...input, ...placed }, { ...options, key: options?.key ?? newId('k'), forMs });
  };
  await serveOnStdio(call, ({ message }) => invocation.note(`ptyline mcp: ${message}`));
}

/** Gives the one client. If that has closed for good, as when its token was replaced, it reads the login again. */
function dialler(invocation: Invocation): (forMs: number, signal?: AbortSignal) => Promise<Client> {
  let dialling: Promise<Client> | null = null;
  return async (forMs, signal) => {
    for (const giveUp = performance.now() + forMs; ;) {
      const attempt = (dialling ??= connect(invocation));
      const forget = (): unknown => dialling === attempt && (dialling = null);
      try {
        const client = await attempt;
        if (client.state.status !== 'closed') return client;
        forget();
      } catch (error) {
        forget();
        if (!hasCode(error, 'unreachable') || performance.now() >= giveUp) throw error;
        await sleep(REDIAL, null, { signal });
      }
    }
  };
}

/** A session on this machine starts in the directory that the MCP client is working in. */
async function placeHere(
  invocation: Invocation,
  client: Client,
  { host, ssh, cwd = '.' }: Input<'session.start'>,
): Promise<Partial<Input<'session.start'>>> {
  if (ssh !== undefined) return {};
  const hosts = await client.insist('host.list', {}, { forMs: OUTAGE });
  const here = isRelay(client) ? hosts.find(({ id }) => id === enrolmentHere(invocation, client)?.hostId) : hosts[0];
  if (!here || typeof cwd !== 'string' || ![undefined, here.id, here.name].includes(host)) return {};
  // Connecting starts it, as after a reboot.
  if (!here.online) (await connectLocal(invocation)).close();
  return {
    ...(isRelay(client) ? { host: here.id } : await place(invocation, client, host)),
    cwd: fromHere(cwd),
  };
}
