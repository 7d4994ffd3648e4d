import { hasCode, toPtylineError } from '@ptyline/protocol';
import { sessionPath } from '../address.ts';
import type { Trip } from '../entry/sso.ts';
import { claim, startSession } from '../session/start.ts';
import { account } from './account.svelte.ts';
import { notices } from './notices.svelte.ts';
import type { Relay } from './relay.svelte.ts';
import { router } from './router.svelte.ts';

/** The way from a login link to a shell, or from a provider to the page that was asked for. */
class Arrival {
  underWay = $state(false);
  /** Where to go once the second step is done, if not to a shell. */
  #next: string | null = null;

  async follow(code: string): Promise<void> {
    this.underWay = true;
    router.replace('/');
    await account.redeem(code).catch(async (error: unknown) => {
      // A link that is used up, or needs a second step, is no obstacle to a browser that is signed in.
      await account.resume(hasCode(error, 'totp_required') ? null : toPtylineError(error).message);
      if (hasCode(error, 'totp_required') && account.standing.status !== 'in') router.replace(`/signin#${code}`);
    });
    await this.#openShell();
  }

  /** For a link that the person has seen the name of. */
  async confirm(code: string, totp: string): Promise<void> {
    await account.redeem(code, { totp });
    const next = this.#next;
    this.#next = null;
    this.underWay = next === null;
    router.replace(next ?? '/');
    if (next === null) await this.#openShell();
  }

  async fromProvider(trip: Trip | null, query: string): Promise<void> {
    if (!trip) throw new Error('This sign-in was not started in this browser tab, or is over. Start again.');
    if (trip.purpose === 'connect') {
      notices.show({ text: `You can now sign in as ${await account.connectProvider(trip.flow, query)}.` });
      return router.replace(trip.next);
    }
    const code = await account.signInByProvider(trip.flow, query);
    if (code) this.#next = trip.next;
    router.replace(code ? `/signin#${code}` : trip.next);
  }

  async #openShell(): Promise<void> {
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
