import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { connectToRelay } from '@ptyline/client/node';
import { inject } from 'vitest';
import { BASH, Machine, waitFor } from './machine.ts';
import { query } from './postgres.ts';

export { BASH, BIN, isRunning, Machine, ROOT, waitFor } from './machine.ts';

/** Gives a home an empty PGlite database, which saves its first start the seconds that making one takes. */
export function seedDatabase(machine) {
  mkdirSync(join(machine.home, 'relay'), { recursive: true, mode: 0o700 });
  cpSync(inject('emptyDatabase'), join(machine.home, 'relay/database'), { recursive: true });
}

/** Gives the URL of a new database on the Postgres server that all files share: migrated, unless it is to be `bare`. */
export async function sharedPostgres({ bare = false } = {}) {
  const { server, template } = inject('postgres');
  const name = `relay_${randomUUID().replaceAll('-', '')}`;
  await query(server, `create database ${name} template ${bare ? 'template0' : template}`);
  return new URL(name, server).href;
}

/**
 * A relay and a host named `box` on the machine of the user `owner`, as separate processes that a test can kill and
 * start again. `box` is open to the workspace `ops`.
 */
export class Stack extends Machine {
  static async start(env = {}) {
    const stack = new Stack({ PTYLINE_OWNER: 'owner', ...env });
    try {
      if (!env.DATABASE_URL) seedDatabase(stack);
      await stack.startRelay();
      stack.loginUrl = stack.relay.ready.loginUrl;
      stack.owner = await stack.client((await stack.json(['token', 'create'])).token);
      const { code } = await stack.owner.call('host.enroll', { name: 'box' });
      stack.host = await stack.service(['host', '--url', stack.url, '--code', code]);
      await stack.owner.call('workspace.create', { name: 'ops' });
      await stack.owner.call('workspace.allowHost', { workspace: 'ops', host: 'box' });
      return stack;
    } catch (error) {
      await stack.close();
      throw error;
    }
  }

  /** For a file that is not about what the relay stores. Postgres costs a short-lived relay far less CPU than PGlite. */
  static async onPostgres(env = {}) {
    return Stack.start({ DATABASE_URL: await sharedPostgres(), ...env });
  }

  /** On the same port as before, if it has run, and with the owner's client connected again. */
  async startRelay() {
    this.relay = await this.service(['relay', '--port', this.url ? new URL(this.url).port : '0']);
    this.url = this.relay.ready.url;
    if (this.owner)
      await waitFor('the owner to reconnect', () => (this.owner.retryNow(), this.owner.state.status === 'online'));
  }

  async startHost() {
    this.host = await this.service(['host']);
  }

  /** Waits until the owner's client is connected and sees the host online. */
  online() {
    return waitFor('the host to be online', () =>
      this.owner.call('host.list', {}).then(
        (hosts) => hosts.some(({ name, online }) => name === 'box' && online),
        () => false,
      ),
    );
  }

  /** A reconnecting client with a token. */
  async client(token, url = this.url) {
    const client = connectToRelay(url, { reconnect: true, credentials: { token: async () => token } });
    this.onClose(() => client.close());
    await client.ready();
    return client;
  }

  /** A new user, with a role in `ops` if one is given. Pass it as the options of `run`, `ok` or `terminal` to act as them. */
  async user(name, role, { admin = false } = {}) {
    const { link } = await this.owner.call('user.add', { name, admin, ...(role && { workspace: 'ops', role }) });
    const { id, token } = await this.owner.call('token.create', { user: name });
    return {
      name,
      link,
      token,
      tokenId: id,
      client: await this.client(token),
      env: { PTYLINE_URL: this.url, PTYLINE_TOKEN: token },
    };
  }

  /** Starts a session of the owner's in `ops`. */
  session(name, command = BASH, more = {}) {
    return this.owner.call('session.start', { name, command, host: 'box', workspace: 'ops', ...more });
  }

  /** Waits until a session's screen has the text or matches the pattern, and gives its rows. */
  shows(session, wanted) {
    let lines = [];
    return waitFor(
      () => `${session} to show ${wanted}. It shows:\n${lines.join('\n')}`,
      async () => {
        ({ lines } = await this.owner.call('session.view', { session }));
        return (
          (typeof wanted === 'string' ? lines.join('\n').includes(wanted) : wanted.test(lines.join('\n'))) && lines
        );
      },
    );
  }
}
