import type { BusEvents } from './cluster.ts';

/** Beats of our own that come back through Redis, with nothing heard from a node, before it counts as gone. */
const SILENT_BEATS = 5;
const CLOCK_SAMPLES = 6;

interface Member {
  /** How many times it has connected to Redis; 0 if it has not been heard yet. */
  epoch: number;
  inContact: boolean;
  silent: number;
  /** Its clock less ours. The least delayed is the largest. */
  offsets: number[];
}

/** The other nodes, as this one has heard them. It has no sockets and no clock. */
export class Members {
  readonly #events: Omit<BusEvents, 'message'>;
  readonly #members = new Map<string, Member>();
  readonly #silenced = new Set<string>();

  constructor(events: Omit<BusEvents, 'message'>) {
    this.#events = events;
  }

  get inContact(): string[] {
    return [...this.#members].flatMap(([node, { inContact }]) => (inContact ? [node] : []));
  }

  has(node: string): boolean {
    return this.#members.has(node);
  }

  /** Of a node that is in contact. */
  epochOf(node: string): number | undefined {
    const member = this.#members.get(node);
    return member?.inContact ? member.epoch : undefined;
  }

  offsetOf(node: string): number {
    return Math.max(...(this.#members.get(node)?.offsets ?? []));
  }

  /** Redis lists it, so it counts as alive until it has been silent. */
  expect(node: string): Member {
    const member = this.#members.get(node) ?? { epoch: 0, inContact: false, silent: 0, offsets: [] };
    this.#members.set(node, member);
    return member;
  }

  /** `isBeat` is for the messages that are regular enough to set a clock by. */
  heard(node: string, epoch: number, offset: number, isBeat: boolean): void {
    const member = this.expect(node);
    member.silent = 0;
    if (epoch !== member.epoch) this.lose(node);
    if (isBeat || !member.inContact) member.offsets = [...member.offsets.slice(1 - CLOCK_SAMPLES), offset];
    if (member.inContact) return;
    const before = this.#silenced.delete(node) || member.epoch > 0 || epoch > 1;
    Object.assign(member, { epoch, inContact: true });
    this.#events.met(node);
    if (before) this.#events.resumed();
  }

  lose(node: string): void {
    const member = this.#members.get(node);
    if (!member?.inContact) return;
    member.inContact = false;
    this.#events.lost(node);
  }

  loseAll(): void {
    for (const [node, member] of this.#members) {
      member.silent = 0;
      this.lose(node);
    }
  }

  left(node: string): void {
    this.lose(node);
    if (this.#members.delete(node)) this.#events.gone(node);
  }

  /** Counting our own beats means that nobody is given up while this node, or Redis, is frozen. Gives those that are. */
  beatCameBack(): string[] {
    const silent = [...this.#members].flatMap(([node, member]) => (++member.silent > SILENT_BEATS ? [node] : []));
    for (const node of silent) {
      this.#silenced.add(node);
      this.left(node);
    }
    return silent;
  }
}
