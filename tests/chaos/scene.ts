import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parentOf } from '../../bench/processes.ts';
import { BASH, Machine, ROOT } from '../support/machine.ts';
import { Nodes } from '../support/nodes.ts';
import { Proxy } from '../support/proxy.ts';
import { Service, SHIFTED_CLOCK } from './service.ts';

export const SIZE = { cols: 80, rows: 24 };

/** Two nodes behind nginx, and hosts that each have a desk for people and a shell for an agent. Every link has a proxy. */
export class Scene {
  relays = [];
  hosts = [];
  sessions = [];
  /** By name: `host-1`, `person-1a`, `agent-1`, `relay-1 to redis` and so on. */
  links = new Map();

  static async start({ hosts }) {
    const scene = new Scene();
    scene.nodes = await Nodes.start({ env: SHIFTED_CLOCK, prepare: (node, index) => scene.#detour(node, index) });
    try {
      scene.relays = scene.nodes.nodes.map((node, at) => new Service(`relay-${at + 1}`, node, ['relay'], node.process));
      for (let number = 1; number <= hosts; number++) await scene.#addHost(number);
      return scene;
    } catch (error) {
      await scene.close();
      throw error;
    }
  }

  get owner() {
    return this.nodes.owner;
  }

  get services() {
    return [...this.relays, ...this.hosts];
  }

  /** Gives the URL of a new link to nginx. */
  async link(name) {
    const proxy = await Proxy.to(this.nodes.url, this.nodes);
    this.links.set(name, proxy);
    return proxy.url;
  }

  async close() {
    await Promise.all(this.services.map((service) => service.end('SIGKILL')));
    await this.nodes.close();
  }

  async #detour(node, index) {
    for (const [store, variable] of Object.entries({ postgres: 'DATABASE_URL', redis: 'REDIS_URL' })) {
      const url = new URL(node.env[variable]);
      const proxy = await Proxy.to(url.href, node);
      this.links.set(`relay-${index + 1} to ${store}`, proxy);
      url.port = new URL(proxy.url).port;
      node.env[variable] = url.href;
    }
  }

  async #addHost(number) {
    const [name, machine] = [`host-${number}`, new Machine(SHIFTED_CLOCK)];
    this.nodes.onClose(() => machine.close());
    const { code } = await this.owner.call('host.enroll', { name });
    const running = await machine.service(['host', '--url', await this.link(name), '--code', code]);
    const host = new Service(name, machine, ['host'], running);
    this.hosts.push(host);
    await this.owner.call('workspace.allowHost', { workspace: 'ops', host: name });
    await this.nodes.online(name);
    await this.#addSession(host, 'desk', number, ['bash', join(ROOT, 'tests/chaos/desk.sh')]);
    await this.#addSession(host, 'shell', number, BASH);
    await this.owner.call('session.wait', { session: `shell-${number}`, prompt: true });
  }

  async #addSession(host, kind, number, command) {
    const name = `${kind}-${number}`;
    const cwd = join(host.machine.directory, kind);
    mkdirSync(cwd);
    const { id, pid } = await this.nodes.session(name, host.name, command, { cwd, ...SIZE });
    const path = (file) => join(cwd, file);
    const read = (file) => readFileSync(path(file), { encoding: 'latin1', flag: 'a+' });
    this.sessions.push({ kind, number, name, id, pid, holder: parentOf(pid), host, path, read });
  }
}
