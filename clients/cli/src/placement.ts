import { hostname } from 'node:os';
import { resolve } from 'node:path';
import type { Client } from '@ptyline/client';
import { PtylineError } from '@ptyline/protocol';
import { readEnrolment, toName, type Enrolment } from '@ptyline/system';
import { enrolHere } from './enrol.ts';
import { connectLocal, isRelay, using } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { withPrompts } from './prompt.ts';

const ONLINE_WAIT = 5000;

/** This machine's enrolment, if it is with the relay that `client` is connected to. */
export function enrolmentHere(invocation: Invocation, client: Client): (Enrolment & { mine: boolean }) | null {
  const enrolment = readEnrolment(invocation.home);
  if (client.state.status !== 'online' || enrolment?.relayId !== client.state.welcome.relayId) return null;
  return { ...enrolment, mine: enrolment.ownerId === client.state.welcome.actor.id };
}

/**
 * Which host a new session goes to and, for its owner on that machine, the ticket for their directory and environment.
 * An agent on that machine brings only its directory, which an approval can show.
 */
export async function place(
  invocation: Invocation,
  client: Client,
  host: string | undefined,
  cwd?: string,
): Promise<{ host?: string | undefined; ticket?: string; cwd?: string }> {
  if (!isRelay(client)) return { host, ticket: await leaveOrigin(invocation, client) };
  const enrolled = enrolmentHere(invocation, client);
  const removed = enrolled?.mine && !(await client.call('host.list', {})).some(({ id }) => id === enrolled.hostId);
  if (host === undefined && (!enrolled || removed)) await offerToEnrol(invocation, client);
  const here = enrolmentHere(invocation, client);
  const isHere = here && (host === undefined || host === here.hostId || host.toLowerCase() === here.name.toLowerCase());
  if (isHere && (await client.ready()).actor.kind === 'agent') return { host: here.hostId, cwd: fromHere(cwd) };
  if (!isHere || !here.mine) return { host: host ?? here?.hostId };

  return using(connectLocal(invocation), async (local) => {
    // A host that this command has just started is still dialling.
    for (
      const giveUp = performance.now() + ONLINE_WAIT;
      !(await local.call('host.describe', {})).online && performance.now() < giveUp;
    ) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    return { host: here.hostId, ticket: await leaveOrigin(invocation, local) };
  });
}

/** A directory as the host needs it, for a caller who has no ticket. */
export function fromHere(cwd = '.'): string {
  return cwd.startsWith('~') ? cwd : resolve(cwd);
}

async function leaveOrigin({ env }: Invocation, local: Client): Promise<string> {
  const defined = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const origin = { cwd: currentDirectory(), env: Object.fromEntries(defined), umask: process.umask() };
  return (await local.call('host.ticket', origin)).ticket;

  function currentDirectory(): string {
    try {
      return process.cwd();
    } catch {
      // It has been deleted. The host says so, if the session is to start there.
      return env.PWD ?? '/';
    }
  }
}

async function offerToEnrol(invocation: Invocation, client: Client): Promise<void> {
  const hosts = await client.call('host.list', {});
  const machine = toName(hostname().split('.')[0] ?? '', 'host');
  const { name: me } = await client.call('auth.whoami', {});
  const name = hosts.some((host) => host.name === machine) ? `${machine}-${me}` : machine;
  const other = enrolmentHere(invocation, client) ? null : readEnrolment(invocation.home);
  const problem = other
    ? `This machine is a host of ${other.url}, not of this relay.`
    : 'This machine is not a host of this relay.';
  const asking = !other && process.stdin.isTTY && process.stderr.isTTY && !invocation.options.json;
  if (asking && /^y/i.test(await withPrompts((ask) => ask(`${problem} Enrol it as ${name}? [y/N]`))))
    return void (await enrolHere(invocation, client, name));
  const elsewhere =
    hosts.length > 0 ? `\nOr choose another with --host: ${hosts.map((host) => host.name).join(', ')}` : '';
  throw new PtylineError(
    'not_found',
    `${problem} Enrol it in one step with: ptyline host enroll --name ${name} --here${elsewhere}`,
  );
}
