import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';

const TICK = 10;

/** What a proxy that knows no WebSockets does with an upgrade. Each gives what it passes on, if anything. */
const BLOCKS = {
  refused: (client) => void client.end('HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n'),
  stripped: (_client, head) => Buffer.from(head.replace(/^(upgrade|connection):.*\r\n/gim, ''), 'latin1'),
  'answered 200': (client) => void client.end('HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nBlocked'),
  reset: (client) => void client.resetAndDestroy(),
  'black-holed': () => undefined,
};
export const WAYS_TO_BLOCK = Object.keys(BLOCKS);

/** A TCP proxy on loopback that can slow what a server sends, hold everything up, cut connections or block WebSockets. */
export class Proxy {
  /** From the server, in bytes per second. */
  rate = Infinity;
  /** What it has passed on from the server, and how many connections it has accepted. */
  delivered = 0;
  connections = 0;
  /** One of `WAYS_TO_BLOCK`, or null to let upgrades through. */
  upgrades = null;
  #stalled = false;
  #pipes = new Set();
  #server;
  #timer = setInterval(() => this.#pipes.forEach((pipe) => this.#pass(pipe, true)), TICK);

  /** It closes with `machine`. */
  static async to(url, machine) {
    const proxy = new Proxy();
    machine.onClose(() => proxy.close());
    proxy.#server = createServer({ noDelay: true }, (client) =>
      proxy.#accept(client, Number(new URL(url).port)),
    ).listen(0, '127.0.0.1');
    await once(proxy.#server, 'listening');
    proxy.url = `http://127.0.0.1:${proxy.#server.address().port}`;
    return proxy;
  }

  /** Bytes that it has taken from clients and not passed on. */
  get heldFromClients() {
    return [...this.#pipes].filter(({ slow }) => !slow).reduce((sum, { queue }) => sum + queue.length, 0);
  }

  stall() {
    this.#stalled = true;
  }

  resume() {
    this.#stalled = false;
  }

  /** The open connections go silent for good and new ones work, as when a phone changes networks. */
  strand() {
    for (const pipe of this.#pipes) pipe.stranded = true;
  }

  /** Closes one side of each stranded connection, `clients` or `servers`. The other side does not hear of it. */
  endStranded(side) {
    for (const { stranded, slow, to } of this.#pipes) if (stranded && slow === (side === 'clients')) to.destroy();
  }

  close() {
    clearInterval(this.#timer);
    this.#server.close();
    this.cut();
  }

  /** Ends every open connection, and loses what was held up in it. */
  cut() {
    for (const { to } of this.#pipes) to.destroy();
    this.#pipes.clear();
  }

  #accept(client, port) {
    this.connections++;
    const server = createConnection({ host: '127.0.0.1', port, noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      const pipe = { to, slow: from === server, queue: Buffer.alloc(0), ended: false };
      this.#pipes.add(pipe);
      from
        .on('error', () => {})
        .on('close', () => (pipe.ended = true))
        .on('data', (data) => {
          const head = this.upgrades && from === client ? data.toString('latin1') : '';
          const passed = /^upgrade: websocket/im.test(head) ? BLOCKS[this.upgrades](client, head) : data;
          if (passed) pipe.queue = Buffer.concat([pipe.queue, passed]);
          this.#pass(pipe, false);
        });
    }
  }

  #pass(pipe, onTick) {
    const limited = pipe.slow && this.rate < Infinity;
    if (this.#stalled || pipe.stranded || (limited && !onTick)) return;
    const data = pipe.queue.subarray(0, limited ? (this.rate * TICK) / 1000 : undefined);
    pipe.queue = pipe.queue.subarray(data.length);
    if (pipe.slow) this.delivered += data.length;
    if (data.length > 0 && pipe.to.writable) pipe.to.write(data);
    if (pipe.ended && pipe.queue.length === 0 && this.#pipes.delete(pipe)) pipe.to.end();
  }
}
