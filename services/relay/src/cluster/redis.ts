import { setTimeout as sleep } from 'node:timers/promises';
import { PtylineError, toPtylineError } from '@ptyline/protocol';
import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { Bus, BusEvents } from './cluster.ts';
import { Members } from './members.ts';
import { Sealing } from './sealing.ts';

/** Milliseconds between a node's signs of life, and between attempts to connect. */
const BEAT = 1000;
const REDIAL = 250;
/** Beats of our own that have not come back, at which Redis counts as away. */
const UNHEARD_BEATS = 5;
/** Milliseconds that a starting node waits to hear those that Redis lists, and a stopping one for its last words. */
const PATIENCE = 2000;

/** The bus's own messages. `reset` tells a node that it was given up for silent. */
const [ALIVE, RESET, LEAVING] = ['bus.alive', 'bus.reset', 'bus.leaving'];

type Envelope = [epoch: number, clock: number, name: string, message: unknown];

export interface RedisSettings {
  url: string;
  /** Of this node, and of the installation. */
  node: string;
  relayId: string;
  secret: Buffer;
  logger: Logger;
}

/**
 * Redis's publish and subscribe, with one channel for all nodes and one for each. Redis loses a message only along with
 * a connection, and every new connection has a new epoch. So a node always knows when it may have missed something.
 */
export class RedisBus implements Bus {
  connected = false;
  readonly #node: string;
  readonly #prefix: string;
  readonly #logger: Logger;
  readonly #sealing: Sealing;
  readonly #events: BusEvents;
  readonly #members: Members;
  readonly #out: Redis;
  readonly #in: Redis;
  #subscribed = false;
  #epoch = 0;
  #unheard = 0;
  #beats: NodeJS.Timeout | undefined;
  #failure = 'it does not answer';

  constructor({ url, node, relayId, secret, logger }: RedisSettings, events: BusEvents) {
    this.#node = node;
    this.#prefix = `ptyline:${relayId}:`;
    this.#logger = logger;
    this.#sealing = new Sealing(secret, node);
    this.#events = events;
    this.#members = new Members({ ...events, met: (other) => (this.send(other, ALIVE, null), events.met(other)) });
    // Nothing is queued or sent again: what was said before an outage must not arrive after it.
    const connection = (): Redis =>
      new Redis(url, {
        ...{ lazyConnect: true, connectTimeout: 5000, disconnectTimeout: 100, retryStrategy: () => REDIAL },
        ...{ enableOfflineQueue: false, autoResendUnfulfilledCommands: false, autoResubscribe: false },
        ...{ protocol: 2, enableReadyCheck: false, maxRetriesPerRequest: 0 },
      })
        .on('error', (error) => (this.#failure = toPtylineError(error).message || 'the connection is refused'))
        .on('close', () => this.#down());
    this.#out = connection().on('ready', () => this.#up());
    this.#in = connection()
      .on('close', () => (this.#subscribed = false))
      .on('messageBuffer', (channel: Buffer, sealed: Buffer) => this.#receive(channel, sealed));
  }

  get others(): string[] {
    return this.#members.inContact;
  }

  isAlive(node: string): boolean {
    return this.#members.has(node);
  }

  timeOn(node: string, local: number): number {
    return local + this.#members.offsetOf(node);
  }

  async open(): Promise<void> {
    const listed = await Promise.race([this.#connect(), sleep(5 * PATIENCE, null, { ref: false })]).catch(() => null);
    if (!listed) {
      await this.close();
      const { host, port } = this.#out.options;
      throw new PtylineError(
        'unreachable',
        `Cannot use Redis at ${host}:${port} from REDIS_URL: ${this.#failure.replace(/\.$/, '')}.`,
      );
    }
    this.#in.on('ready', () => void this.#subscribe().catch(() => this.#in.disconnect(true)));
    this.#beats = setInterval(() => this.#beat(), BEAT);
    for (const node of listed) this.#members.expect(node);
    const giveUp = performance.now() + PATIENCE;
    while (listed.some((node) => !this.#members.epochOf(node)) && performance.now() < giveUp) await sleep(10);
  }

  send(node: string | null, name: string, message: unknown): void {
    if (!this.connected) return;
    const channel = Buffer.from(this.#channelOf(node));
    const envelope: Envelope = [this.#epoch, performance.now(), name, message];
    const epoch = node ? this.#members.epochOf(node) : undefined;
    this.#out.publish(channel, this.#sealing.seal(channel, envelope)).then(
      (heard) => heard === 0 && node && epoch === this.#members.epochOf(node) && this.#members.lose(node),
      // The message is lost, which only a new epoch tells the others.
      (error: Error) => this.connected && this.#redial(error.message),
    );
  }

  async close(): Promise<void> {
    clearInterval(this.#beats);
    this.send(null, LEAVING, null);
    this.connected = this.#subscribed = false;
    await Promise.race([this.#out.quit().catch(() => undefined), sleep(PATIENCE, null, { ref: false })]);
    this.#out.disconnect();
    this.#in.disconnect();
    this.#members.loseAll();
  }

  #channelOf(node: string | null): string {
    return this.#prefix + (node ?? 'all');
  }

  /** Gives the other nodes that Redis lists. */
  async #connect(): Promise<string[]> {
    await Promise.all([this.#out.connect(), this.#in.connect()]);
    try {
      await this.#subscribe();
      const channels = (await this.#out.pubsub('CHANNELS', this.#channelOf('n_*'))) as string[];
      return channels.map((channel) => channel.slice(this.#prefix.length)).filter((node) => node !== this.#node);
    } catch (error) {
      this.#failure = toPtylineError(error).message;
      throw error;
    }
  }

  async #subscribe(): Promise<void> {
    await this.#in.subscribe(this.#channelOf(null), this.#channelOf(this.#node));
    this.#subscribed = true;
    this.#up();
  }

  #up(): void {
    if (this.connected || !this.#subscribed || this.#out.status !== 'ready') return;
    [this.connected, this.#unheard] = [true, 0];
    this.#epoch++;
    this.send(null, ALIVE, null);
    if (this.#epoch === 1) return;
    this.#logger.info('Redis is back');
    this.#events.resumed();
  }

  #down(): void {
    if (!this.connected) return;
    this.connected = false;
    this.#logger.warn('Redis is away, and so are the hosts on other nodes; trying again');
    this.#members.loseAll();
  }

  #redial(reason: string): void {
    if (this.connected) this.#logger.warn({ reason }, 'Redis does not carry messages');
    [this.#subscribed, this.#unheard] = [false, 0];
    this.#down();
    this.#out.disconnect(true);
    this.#in.disconnect(true);
  }

  #beat(): void {
    if (++this.#unheard > UNHEARD_BEATS) this.#redial('it went silent');
    else this.send(null, ALIVE, null);
  }

  #receive(channel: Buffer, sealed: Buffer): void {
    const opened = this.#sealing.open(channel, sealed);
    if (!opened || !this.connected) return;
    const [{ from }, [epoch, clock, name, message]] = [opened, opened.value as Envelope];
    if (from === this.#node) return name === ALIVE ? this.#beatCameBack() : undefined;
    if (name === LEAVING) return this.#members.left(from);
    if (name === RESET) this.#members.lose(from);
    this.#members.heard(from, epoch, clock - performance.now(), name === ALIVE);
    this.#events.message(from, name, message);
  }

  #beatCameBack(): void {
    this.#unheard = 0;
    for (const node of this.#members.beatCameBack()) {
      this.#logger.warn({ node }, 'a node went silent');
      this.send(node, RESET, null);
    }
  }
}
