import { endOf, type Keyframe, type KeyframeKind, type StreamFrame, type StreamItem } from '../frames.ts';
import { LIMITS } from '../limits.ts';
import { Backlog } from './backlog.ts';
import type { Clock } from './clock.ts';
import { Window, type Receiver } from './window.ts';

const MiB = 1024 * 1024;

export const FLOW = {
  /** A controller that acknowledges nothing for this long stops pacing; an observer this far behind skips. */
  stall: 2000,
  /** A view that comes back gets what it missed from the log, unless that takes longer than this. */
  resume: 5000,
  keyframeInterval: 250,
  /** More than anyone can read, in bytes per millisecond, once it has gone on for `burst` bytes. */
  floodRate: MiB / 1000,
  burst: 4 * MiB,
  /** Past `whole` observers, each gets a share of that rate and burst, so that a crowd cannot slow the controller. */
  crowd: { whole: 2, leastShare: 1 / 16 },
} as const;

/** Where a fan-out gets what it does not hold: the log on a host, and the host on a relay. */
export interface Source {
  keyframe(kind: KeyframeKind): Promise<Keyframe>;
  /** Contiguous items from `cursor` on; none if the log no longer has it. */
  read(cursor: number): Promise<StreamItem[]>;
  /** `pacedTo` may have moved. */
  paced(): void;
}

export interface Outlet {
  /** By default a terminal. */
  receiver?: Receiver;
  send(frame: StreamFrame): void;
  /** The source failed, and the subscription is over. */
  failed(error: unknown): void;
}

export interface Subscription {
  ack(frames: number): void;
  /** A pacing subscriber gets every byte and holds the program back. */
  setPacing(pacing: boolean): void;
  /** From now on its keyframes have only what shows: no scrollback, and no hidden screen. */
  hideHistory(): void;
  /** Sends a full keyframe; or with `skip`, the present screen in place of whatever it is behind by. */
  refresh(skip?: boolean): void;
  close(): void;
}

interface Subscriber {
  readonly outlet: Outlet;
  readonly window: Window;
  /** Everything before this has been sent. */
  cursor: number;
  needs: 'full' | 'screens' | null;
  fetching: boolean;
  pacing: boolean;
  stalled: boolean;
  /** While set, it is catching up from the log. */
  resumeUntil: number | null;
  history: Backlog | null;
  screenOnly: boolean;
}

/**
 * Serves one session's stream to any number of subscribers, each at its own speed: a keyframe, then the log from there.
 * A host has one for its local views and its relay; a relay has one for its views.
 */
export class Fanout {
  readonly #source: Source;
  readonly #clock: Clock;
  readonly #subscribers = new Set<Subscriber>();
  readonly #fetches = new Map<KeyframeKind, Promise<Keyframe>>();
  #backlog: Backlog;
  /** The keyframes that everyone who is skipping shares. */
  readonly #shared = new Map<KeyframeKind, { keyframe: Keyframe; at: number }>();
  /** Bytes beyond the flood rate, up to twice the keyframe interval's worth past `burst`. */
  #excess = { bytes: 0, at: 0 };
  #ticking = false;

  constructor(source: Source, clock: Clock, cursor: number) {
    this.#source = source;
    this.#clock = clock;
    this.#backlog = new Backlog(cursor);
  }

  /** The end of what it has been fed. */
  get cursor(): number {
    return this.#backlog.end;
  }

  /** The cursor up to which the pacing subscriber has been served, and its window; null while nobody paces. */
  get pacedTo(): { cursor: number; window: number } | null {
    for (const { pacing, stalled, needs, cursor, window } of this.#subscribers) {
      if (pacing && !stalled && needs !== 'screens') return { cursor, window: window.size };
    }
    return null;
  }

  feed(item: StreamItem): void {
    const now = this.#clock.now();
    const bytes = this.#excessAt(now) + (endOf(item) - item.cursor) / this.#share;
    this.#excess = { bytes: Math.min(bytes, FLOW.burst + 2 * FLOW.keyframeInterval * FLOW.floodRate), at: now };
    this.#backlog.add(item, now);
    this.#serveAll();
  }

  /** The source itself skipped ahead to this keyframe. */
  jump(keyframe: Keyframe): void {
    this.#backlog = new Backlog(keyframe.cursor);
    this.#shared.set('screens', { keyframe, at: this.#clock.now() });
    this.#serveAll();
  }

  /** With a cursor, the subscriber already has everything before it. */
  subscribe(outlet: Outlet, cursor: number | undefined, pacing: boolean, screenOnly = false): Subscription {
    const subscriber: Subscriber = {
      outlet,
      pacing,
      screenOnly,
      window: new Window(outlet.receiver),
      cursor: cursor ?? this.#backlog.end,
      needs: cursor === undefined ? 'full' : null,
      resumeUntil: cursor === undefined ? null : this.#clock.now() + FLOW.resume,
      fetching: false,
      stalled: false,
      history: null,
    };
    const changed = (): void => {
      this.#serve(subscriber);
      this.#settle();
    };
    this.#subscribers.add(subscriber);
    changed();
    return {
      ack: (frames) => {
        if (!subscriber.window.acked(frames, this.#clock.now())) return;
        if (subscriber.stalled) subscriber.resumeUntil = this.#clock.now() + FLOW.resume;
        subscriber.stalled = false;
        changed();
      },
      setPacing: (value) => {
        if (subscriber.pacing === value) return;
        Object.assign(subscriber, { pacing: value, stalled: false });
        changed();
      },
      hideHistory: () => void (subscriber.screenOnly = true),
      refresh: (skip) => {
        if (!skip) subscriber.needs = 'full';
        else if (subscriber.cursor < this.#backlog.end) subscriber.needs ??= 'screens';
        changed();
      },
      close: () => {
        this.#subscribers.delete(subscriber);
        this.#settle();
      },
    };
  }

  get #share(): number {
    const { whole, leastShare } = FLOW.crowd;
    return Math.max(leastShare, whole / Math.max(whole, this.#subscribers.size - 1));
  }

  #excessAt(now: number): number {
    return Math.max(0, this.#excess.bytes - (now - this.#excess.at) * FLOW.floodRate);
  }

  #serveAll(): void {
    for (const subscriber of this.#subscribers) this.#serve(subscriber);
    this.#settle();
  }

  #serve(subscriber: Subscriber): void {
    const now = this.#clock.now();
    const { window } = subscriber;
    while (this.#subscribers.has(subscriber) && !subscriber.fetching && !subscriber.stalled) {
      if (subscriber.needs) {
        if (this.#serveKeyframe(subscriber, now)) continue;
        return;
      }
      if (subscriber.cursor >= this.#backlog.end) {
        subscriber.resumeUntil = subscriber.history = null;
        return;
      }
      const most = Math.min(LIMITS.frameData, Math.max(window.room, 2048));
      const next = this.#backlog.from(subscriber.cursor, most) ?? subscriber.history?.from(subscriber.cursor, most);
      if (subscriber.pacing && window.waited(now) > FLOW.stall) subscriber.stalled = true;
      else if (this.#mustSkip(subscriber, next?.at, now)) subscriber.needs = 'screens';
      else if (window.room <= 0) return;
      else if (!next) this.#readHistory(subscriber, now);
      else this.#send(subscriber, next.item, now);
    }
  }

  #mustSkip({ resumeUntil, pacing }: Subscriber, nextArrivedAt: number | undefined, now: number): boolean {
    if (resumeUntil !== null) return now > resumeUntil;
    if (pacing) return false;
    return nextArrivedAt === undefined || now - nextArrivedAt > FLOW.stall || this.#excessAt(now) > FLOW.burst;
  }

  /** True if it sent one. */
  #serveKeyframe(subscriber: Subscriber, now: number): boolean {
    const kind = subscriber.screenOnly ? 'screen' : (subscriber.needs ?? 'full');
    if (subscriber.needs === 'full') {
      if (subscriber.window.room > 0)
        this.#fetch(subscriber, this.#keyframe(kind), (keyframe) => this.#sendKeyframe(subscriber, keyframe, true));
      return false;
    }
    if (!subscriber.window.empty) return false;
    const latest = this.#shared.get(kind);
    const shared = latest && now - latest.at < FLOW.keyframeInterval ? latest.keyframe : null;
    if (!shared) {
      this.#fetch(subscriber, this.#keyframe(kind), (keyframe) => {
        this.#shared.set(kind, { keyframe, at: this.#clock.now() });
        if (subscriber.needs === 'screens') this.#sendKeyframe(subscriber, keyframe, false);
      });
      return false;
    }
    if (shared.cursor <= subscriber.cursor) return false;
    this.#sendKeyframe(subscriber, shared, false);
    return true;
  }

  #keyframe(kind: KeyframeKind): Promise<Keyframe> {
    const fetch = this.#fetches.get(kind) ?? this.#source.keyframe(kind).finally(() => this.#fetches.delete(kind));
    this.#fetches.set(kind, fetch);
    return fetch;
  }

  #readHistory(subscriber: Subscriber, now: number): void {
    subscriber.resumeUntil ??= now + FLOW.resume;
    this.#fetch(subscriber, this.#source.read(subscriber.cursor), (items) => {
      const history = new Backlog(subscriber.cursor);
      for (const item of items) history.add(item, now);
      if (history.from(subscriber.cursor, 1)) subscriber.history = history;
      else subscriber.needs ??= 'screens';
    });
  }

  #fetch<T>(subscriber: Subscriber, fetch: Promise<T>, use: (value: T) => void): void {
    subscriber.fetching = true;
    fetch
      .then((value) => {
        subscriber.fetching = false;
        if (this.#subscribers.has(subscriber)) use(value);
        this.#serve(subscriber);
      })
      .catch((error: unknown) => {
        if (this.#subscribers.delete(subscriber)) subscriber.outlet.failed(error);
      })
      .finally(() => this.#settle());
  }

  #send(subscriber: Subscriber, item: StreamItem, now: number): void {
    subscriber.cursor = endOf(item);
    subscriber.window.sent(item.type === 'output' ? item.data.length : 0, now);
    subscriber.outlet.send(item);
  }

  #sendKeyframe(subscriber: Subscriber, keyframe: Keyframe, full: boolean): void {
    Object.assign(subscriber, { cursor: keyframe.cursor, needs: null, resumeUntil: null, history: null });
    for (let at = 0, more = true; more; at += LIMITS.frameData) {
      const data = keyframe.data.subarray(at, at + LIMITS.frameData);
      more = at + data.length < keyframe.data.length;
      subscriber.window.sent(data.length, this.#clock.now());
      subscriber.outlet.send({ ...keyframe, type: 'keyframe', full, more, data });
    }
  }

  /** Frees what everyone has, and keeps a timer only while someone is behind. */
  #settle(): void {
    const { end } = this.#backlog;
    let needed = end;
    let behind = false;
    for (const { cursor, needs, fetching } of this.#subscribers) {
      if (needs !== 'screens' || fetching) needed = Math.min(needed, cursor);
      behind ||= needs !== null || cursor < end;
    }
    this.#backlog.dropBefore(Math.max(needed, end - FLOW.burst));
    if (behind && !this.#ticking) {
      this.#ticking = true;
      this.#clock.after(FLOW.keyframeInterval / 2, () => {
        this.#ticking = false;
        this.#serveAll();
      });
    }
    this.#source.paced();
  }
}
