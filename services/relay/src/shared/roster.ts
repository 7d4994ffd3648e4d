import type { Cluster } from '../cluster/cluster.ts';
import { topic, type Topic } from '../cluster/topic.ts';

/** Who is present on the other nodes, under keys such as a session's id. A node that is out of contact has nobody. */
export class Roster<Entry> {
  readonly #cluster: Cluster;
  readonly #topic: Topic<[key: string, entries: Entry[]]>;
  readonly #own = new Map<string, Entry[]>();
  /** By key, and then by node. */
  readonly #others = new Map<string, Map<string, Entry[]>>();
  readonly #changed: (key: string) => void;

  /** `changed` is called when `elsewhere` has. */
  constructor(cluster: Cluster, name: string, changed: (key: string) => void) {
    this.#cluster = cluster;
    this.#topic = topic(`roster.${name}`);
    this.#changed = changed;
    const wanted = topic<null>(`roster.${name}.wanted`);
    const introduce = (node: string): void => {
      for (const share of this.#own) cluster.send(node, this.#topic, share);
    };
    cluster.on(this.#topic, ([key, entries], from) => this.#put(key, from, entries));
    cluster.on(wanted, (_nothing, from) => introduce(from));
    cluster.onNodeMet((node) => (introduce(node), cluster.send(node, wanted, null)));
    cluster.onNodeLost((node) => {
      for (const [key, nodes] of [...this.#others]) if (nodes.has(node)) this.#put(key, node, []);
    });
  }

  /** Says who is present on this node. */
  set(key: string, entries: Entry[]): void {
    if (!this.#cluster.shared || JSON.stringify(entries) === JSON.stringify(this.#own.get(key) ?? [])) return;
    if (entries.length > 0) this.#own.set(key, entries);
    else this.#own.delete(key);
    this.#cluster.tellOthers(this.#topic, [key, entries]);
  }

  elsewhere(key: string): Entry[] {
    return [...(this.#others.get(key)?.values() ?? [])].flat();
  }

  #put(key: string, node: string, entries: Entry[]): void {
    const nodes = this.#others.get(key) ?? new Map<string, Entry[]>();
    if (entries.length > 0) nodes.set(node, entries);
    else nodes.delete(node);
    if (nodes.size > 0) this.#others.set(key, nodes);
    else this.#others.delete(key);
    this.#changed(key);
  }
}
