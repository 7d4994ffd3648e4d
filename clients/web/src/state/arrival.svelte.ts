import { toPtylineError } from '@ptyline/protocol';
import { sessionPath } from '../address.ts';
import { claim, startSession } from '../session/start.ts';
import { account } from './account.svelte.ts';
import { notices } from './notices.svelte.ts';
import type { Relay } from './relay.svelte.ts';
import { router } from './router.svelte.ts';

/** The way from a login link to a shell. */
class Arrival {
  underWay = $state(false);

  async follow(code: string): Promise<void> {
    this.underWay = true;
    router.replace('/');
    // A link that is used up is no obstacle to a browser that is signed in.
    await account.redeem(code).catch((error: unknown) => account.resume(toPtylineError(error).message));
    try {
      const id = account.standing.status === 'in' ? await shellFor(account.standing.relay) : null;
      if (id) router.replace(sessionPath(id));
    } catch (error) {
      notices.show({ text: toPtylineError(error).message, tone: 'error' });
    }
    this.underWay = false;
  }
}

const SHELL = /(^|\/)(a|ba|c|da|fi|k|tc|z)?sh$/;

/** The person's newest shell that nobody else controls, or else a new one. Null if they have no host online. */
async function shellFor(relay: Relay): Promise<string | null> {
  const { client, me } = relay;
  const [sessions, hosts] = await Promise.all([client.call('session.list', {}), client.call('host.list', {})]);
  const [newest] = sessions
    .filter(
      ({ owner, alive, online, can, controller }) =>
        owner === me.name && alive && online && can.control && (controller?.id ?? me.id) === me.id,
    )
    .filter(({ command }) => command.some((word) => SHELL.test(word)) && !command.includes('-c'))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  if (newest) {
    // One that they are using elsewhere keeps its size until they type here.
    if (!newest.views.some(({ id }) => id === newest.controller?.view)) claim(newest.id);
    return newest.id;
  }
  const host = hosts.find(({ owner, online }) => owner === me.name && online);
  return host ? (await startSession(relay, { host: host.id })).id : null;
}

export const arrival = new Arrival();
