import type { Graph, Node } from './graph.ts';
import { MOVE, NOTHING, pieceAt, symbolOf, type Bytes } from './symbols.ts';

/** What is remembered is forgotten at this many states, or steps and threads, which keeps it to a few megabytes. */
const MOST = { states: 2048, remembered: 100_000 };
const UNKNOWN = -1;
const WORD = /\w/;

/** A match in progress. */
interface Thread {
  /** It took the last character. */
  node: Node;
  /** The bytes that it would mask. Before it has any, `from` is Infinity. */
  from: number;
  to: number;
  /** A space came that it cannot take. It goes on if the cursor now moves, as when a line editor wraps or rubs out. */
  parked: boolean;
}

const UNMASKED = { from: Infinity, to: 0 };

type Place = Record<NonNullable<Node['only']>, boolean>;

interface Progress {
  threads: Thread[];
  last: 'line' | 'word' | 'other';
}

/** Progress without positions, with the states that each symbol has been seen to lead to. */
export interface State extends Progress {
  /** A match ended just before the last symbol. */
  found: boolean;
  /** What came before has no bearing on what comes next. */
  idle: boolean;
  /** Its row in the table, until that is emptied. */
  row: number;
  afterSymbol: Map<string, State>;
}

export interface Reading {
  state: State;
  at: number;
  /** Where the state was last idle. */
  idleAt: number;
}

/** Finds every match of a graph in one pass: quickly whether there is one, by states, and slowly where, by threads. */
export class Matcher {
  readonly start: State;
  readonly #starts: Node[];
  readonly #seesLines: boolean;
  readonly #seesWords: boolean;
  /** For each node, the last step that came by it. */
  readonly #visits: Float64Array;
  readonly #states = new Map<string, State>();
  readonly #openers = {
    line: new Map<string, Node[]>(),
    word: new Map<string, Node[]>(),
    other: new Map<string, Node[]>(),
  };
  /** For each state and byte, the row of the state after it, where that is known and has found nothing. */
  readonly #table = new Int16Array(MOST.states * 256).fill(UNKNOWN);
  #rows: State[] = [];
  #steps = 0;
  #remembered = 0;

  constructor({ nodes, starts }: Graph) {
    this.#starts = starts;
    this.#seesLines = nodes.some(({ only }) => only === 'start');
    this.#seesWords = nodes.some(({ only }) => only === 'edge' || only === 'inside');
    this.#visits = new Float64Array(nodes.length);
    this.start = this.#stateOf({ threads: [], last: 'line' }, false);
  }

  after(state: State, symbol: string): State {
    const known = state.afterSymbol.get(symbol);
    if (known) return known;
    if (++this.#remembered > MOST.remembered || this.#rows.length >= MOST.states) this.#forget();
    let found = false;
    const progress = this.#step(state, symbol, 0, 0, () => (found = true));
    const next = this.#stateOf(progress, found);
    if (state.row !== UNKNOWN) state.afterSymbol.set(symbol, next);
    return next;
  }

  afterByte(state: State, byte: number): State {
    const next = this.after(state, symbolOf(String.fromCharCode(byte)));
    if (state.row !== UNKNOWN && !next.found) this.#table[state.row * 256 + byte] = next.row;
    return next;
  }

  /** Goes over bytes for as long as the table knows them. Nearly all output is read here, so it has no other branch. */
  skim(bytes: Uint8Array, reading: Reading, end: number): void {
    const table = this.#table;
    let { at, idleAt } = reading;
    let row = reading.state.row;
    if (row === UNKNOWN) return;
    while (at < end) {
      const next = table[(row << 8) | (bytes[at] ?? 0)] ?? UNKNOWN;
      if (next === UNKNOWN) break;
      row = next;
      // Row 0 is the idle state.
      idleAt += (++at - idleAt) & ((row - 1) >> 31);
    }
    reading.state = this.#rows[row] ?? this.start;
    reading.at = at;
    reading.idleAt = idleAt;
  }

  /** With `cutShort`, a match that is still in progress at the end is masked too. */
  mask(bytes: Bytes, cutShort: boolean): Bytes {
    const masked = Buffer.from(bytes, 'latin1');
    const drawn = new Uint8Array(bytes.length);
    const reach = new Uint32Array(bytes.length);
    const found = ({ from, to }: Thread): void => void (from < to && (reach[from] = Math.max(reach[from] ?? 0, to)));
    let progress: Progress = this.start;
    for (let at = 0; at < bytes.length;) {
      const { length, symbol, inner, unfinished } = pieceAt(bytes, at);
      if (inner) {
        const text = bytes.slice(at + inner[0], at + inner[1]);
        masked.write(this.mask(text, cutShort && !!unfinished), at + inner[0], 'latin1');
      }
      if (symbol >= ' ') drawn.fill(1, at, at + length);
      progress = this.#step(progress, symbol, at, (at += length), found);
    }
    if (cutShort) progress.threads.forEach(found);
    else this.#step(progress, '\n', 0, 0, found);
    for (let [at, end] = [0, 0]; at < bytes.length; at++) {
      end = Math.max(end, reach[at] ?? 0);
      if (at < end && drawn[at]) masked[at] = 0x2a;
    }
    return masked.toString('latin1');
  }

  #step(
    { threads, last }: Progress,
    symbol: string,
    at: number,
    end: number,
    found: (thread: Thread) => void,
  ): Progress {
    if (symbol === NOTHING) return { threads, last };
    const word = this.#seesWords && WORD.test(symbol);
    const ends = symbol === '\n' || symbol === MOVE;
    const edge = word !== (last === 'word');
    const here = { start: last === 'line', end: ends, edge, inside: !edge };
    const openers = this.#openersOf(symbol, last, here);
    const next: Thread[] = [];
    const take = (node: Node, { from, to }: Pick<Thread, 'from' | 'to'>): unknown =>
      next.push({ node, from: node.secret ? Math.min(from, at) : from, to: node.secret ? end : to, parked: false });
    // Of the threads that meet at a node, the one that masks most goes on.
    threads.sort((a, b) => (a.from === b.from ? b.to - a.to : a.from - b.from));
    this.#steps++;
    for (const thread of threads) {
      if (thread.parked) continue;
      for (const node of thread.node.next) if (this.#follow(node, symbol, here, take, thread)) found(thread);
    }
    for (const node of openers) if (this.#visits[node.id] !== this.#steps) take(node, UNMASKED);
    if (symbol === MOVE) return { threads: this.#rewound(threads), last: 'line' };
    if (symbol === ' ') for (const thread of threads) if (!thread.parked) next.push({ ...thread, parked: true });
    return { threads: next, last: word ? 'word' : ends || !this.#seesLines ? 'line' : 'other' };
  }

  /** Gives `take` each node that takes the symbol from here, and has not been come by. True if a pattern can end here. */
  #follow<T>(node: Node, symbol: string, here: Place, take: (node: Node, value: T) => unknown, value: T): boolean {
    if (this.#visits[node.id] === this.#steps) return false;
    this.#visits[node.id] = this.#steps;
    if (node.takes) {
      if (symbol !== MOVE && node.takes(symbol)) take(node, value);
      return false;
    }
    if (node.only && !here[node.only]) return false;
    let ends = node.next.length === 0;
    for (const next of node.next) ends = this.#follow(next, symbol, here, take, value) || ends;
    return ends;
  }

  /** The nodes with which a match can start on this symbol. */
  #openersOf(symbol: string, last: Progress['last'], here: Place): Node[] {
    const known = this.#openers[last].get(symbol);
    if (known) return known;
    const openers: Node[] = [];
    this.#steps++;
    for (const start of this.#starts) this.#follow(start, symbol, here, (node) => openers.push(node), null);
    if (symbol < '\x80') this.#openers[last].set(symbol, openers);
    return openers;
  }

  /** After the cursor has moved, a program may go on, or draw any part of the line again. */
  #rewound(threads: Thread[]): Thread[] {
    const [visits, step] = [this.#visits, ++this.#steps];
    const all: Thread[] = [];
    for (const { node: latest, from, to } of threads)
      for (let behind = [latest], node; (node = behind.pop());) {
        if (visits[node.id] === step || (node !== latest && node.takes?.('\n'))) continue;
        visits[node.id] = step;
        if (node.takes ?? (node.previous.length === 0 && from < to)) all.push({ node, from, to, parked: false });
        if (!node.takes?.('\n')) behind.push(...node.previous);
      }
    return all;
  }

  #stateOf({ threads, last }: Progress, found: boolean): State {
    const ids = Int32Array.from(threads.map(({ node, parked }) => (parked ? -node.id : node.id))).sort();
    const key = `${last} ${found} ${Buffer.from(ids.buffer).toString('latin1')}`;
    let state = this.#states.get(key);
    if (state) return state;
    const idle = threads.length === 0 && last === 'line';
    state = { threads, last, found, idle, row: this.#rows.length, afterSymbol: new Map() };
    this.#rows.push(state);
    this.#states.set(key, state);
    this.#remembered += threads.length;
    return state;
  }

  #forget(): void {
    this.#table.fill(UNKNOWN, 0, this.#rows.length * 256);
    for (const [key, state] of this.#states) {
      state.afterSymbol.clear();
      if (state === this.start) continue;
      state.row = UNKNOWN;
      this.#states.delete(key);
    }
    [this.#rows, this.#remembered] = [[this.start], 0];
  }
}
