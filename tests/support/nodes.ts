import { join } from 'node:path';
import { connectToRelay } from '@ptyline/client/node';
import { freePort } from '@ptyline/system';
import { BASH, Machine, waitFor } from './machine.ts';
import { runNginx } from './nginx.ts';
import { Postgres } from './postgres.ts';
import { RedisServer } from './redis.ts';

/** One relay node, with a home and a port of its own. `process` is the one that runs, or last ran. */
export class Node extends Machine {
  url;
  process;

  constructor(url, env) {
    super({ ...env, PTYLINE_PORT: new URL(url).port });
    this.url = url;
  }

  async start() {
    this.process = await this.service(['relay']);
  }

  kill() {
    return this.process.kill('SIGKILL');
  }

  /** Lets it drain. */
  stop() {
    return this.process.kill('SIGTERM');
  }

  async restart() {
    await this.stop();
    await this.start();
  }

  freeze() {
    this.process.child.kill('SIGSTOP');
  }

  thaw() {
    this.process.child.kill('SIGCONT');
  }
}

/**
 * Relay nodes with real Postgres and Redis, behind nginx at `url`, which deals connections out in turn. Its commands
 * run as the user `owner` through nginx, and `owner` is a client that does the same. There is a workspace `ops`.
 */
export class Nodes extends Machine {
  nodes = [];
  /** Only where no `databaseUrl` was given. */
  postgres;

  /** `env` is for the nodes, and `prepare` gets each one and its index before it starts. */
  static async start({ count = 2, databaseUrl, env = {}, prepare } = {}) {
    const all = new Nodes();
    try {
      await all.#start(count, databaseUrl, env, prepare);
      return all;
    } catch (error) {
      await all.close();
      throw error;
    }
  }

  async #start(count, databaseUrl, env, prepare) {
    if (!databaseUrl) {
      this.postgres = await Postgres.start('fsync=off');
      this.onClose(() => this.postgres.close());
    }
    this.databaseUrl = databaseUrl ?? (await this.postgres.database());
    this.redis = await RedisServer.start();
    this.onClose(() => this.redis.kill());

    const urls = new Set();
    while (urls.size < count) urls.add(`http://127.0.0.1:${await freePort()}`);
    this.nginx = await runNginx(this, { nodes: [...urls] });
    this.url = this.nginx.url;
    for (const url of urls) {
      const node = new Node(url, {
        ...{ DATABASE_URL: this.databaseUrl, REDIS_URL: this.redis.url, PTYLINE_OWNER: 'owner' },
        ...{ PTYLINE_KEYRING: join(this.directory, 'keyring.json'), PTYLINE_PUBLIC_URL: this.url },
        ...env,
      });
      this.nodes.push(node);
      this.onClose(() => node.close());
      await prepare?.(node, this.nodes.length - 1);
    }
    // Both settle before either fails, so that closing finds every process.
    const starts = this.nodes.map((node) => node.start());
    await Promise.allSettled(starts);
    await Promise.all(starts);

    this.token = await this.#ownersToken();
    Object.assign(this.env, { PTYLINE_URL: this.url, PTYLINE_TOKEN: this.token });
    this.owner = await this.client(this.token);
    await this.owner.call('workspace.create', { name: 'ops' });
  }

  /** The node that made the owner has their login. */
  async #ownersToken() {
    let failure;
    for (const node of this.nodes) {
      const made = await node.json(['token', 'create']).catch((error) => void (failure = error));
      if (made) return made.token;
    }
    throw failure;
  }

  /** A reconnecting client with a token. `url` may be one node's. */
  async client(token = this.token, url = this.url) {
    const client = connectToRelay(url, { reconnect: true, credentials: { token: async () => token } });
    this.onClose(() => client.close());
    await client.ready();
    return client;
  }

  /** A machine of the owner's with a host that dials `url` and is open to `ops`. `host` is the host's process. */
  async host(name, url = this.url) {
    const machine = new Machine();
    this.onClose(() => machine.close());
    const { code } = await this.owner.call('host.enroll', { name });
    machine.host = await machine.service(['host', '--url', url, '--code', code]);
    await this.owner.call('workspace.allowHost', { workspace: 'ops', host: name });
    return machine;
  }

  /** A new user, with a role in `ops` if one is given, and a client at `url`. */
  async user(name, role, url = this.url) {
    await this.owner.call('user.add', { name, ...(role && { workspace: 'ops', role }) });
    const { id, token } = await this.owner.call('token.create', { user: name });
    const client = await this.client(token, url);
    return { name, token, tokenId: id, client, env: { PTYLINE_URL: url, PTYLINE_TOKEN: token } };
  }

  /** Starts a session of the owner's in `ops`. */
  session(name, host, command = BASH, more = {}) {
    return this.owner.call('session.start', { name, command, host, workspace: 'ops', ...more });
  }

  /** Waits until a client is connected and sees the host online, or with `wanted` false, offline. */
  online(host, client = this.owner, wanted = true) {
    return waitFor(`${host} to be ${wanted ? 'online' : 'offline'}`, () =>
      client.call('host.list', {}).then(
        (hosts) => hosts.some(({ name, online }) => name === host && online === wanted),
        () => false,
      ),
    );
  }
}
