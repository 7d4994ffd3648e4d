import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectToHost } from '@ptyline/client/node';
import type { Invocation } from '../invocation.ts';
import { stepsOf } from './steps.ts';

/** Milliseconds that an agent is held up at most, once Node has started. */
const PATIENCE = 1500;

/** Prints nothing and never fails: to every client, that is a hook with no opinion. */
export async function runHook(invocation: Invocation, client: string): Promise<void> {
  await Promise.race([report(invocation, client).catch(() => undefined), sleep(PATIENCE)]);
}

async function report({ env, agent }: Invocation, client: string): Promise<void> {
  const payload = (await json(process.stdin)) as Record<string, unknown>;
  const { PTYLINE_SESSION_ID: session, PTYLINE_SESSION_SOCKET: socket } = env;
  if (!session || !socket) return;
  const name = agent ?? client;
  const host = connectToHost(socket, { agent: name });
  for (const step of stepsOf(client, payload)) await host.call('session.step', { session, agent: name, ...step });
}
