import { hasCode, PtylineError, type ForwardedCall, type Parsed, type Traits, type Vouched } from '@ptyline/protocol';
import { obstacle, stayOut } from './lease-agents.ts';
import { FREE, held, isAgent, SYSTEM, takenFrom, type Claim, type Lease } from './lease-state.ts';
import { deadline, step, type LeaseAction } from './lease.ts';
import type { Stored } from './store.ts';

export type Caller = Pick<ForwardedCall, 'actor' | 'can' | 'asks' | 'approval' | 'floor' | 'suggestedBy'>;

export interface View {
  id: string;
  actor: Vouched;
  client: string;
  readOnly: boolean;
  cols: number;
  rows: number;
  traits: Traits;
  /** The host is dropping this view. */
  end(error: PtylineError): void;
}

export interface ControlEvents {
  journal(actor: Vouched, action: string, details: Record<string, unknown>, outcome?: 'refused'): void;
  /** The lease or the views have changed, and must be stored before anyone is told. */
  changed(newEpoch: boolean): void;
}

const MOST_VIEWS = 1000;

/** One session's views and lease. It gives the lease's rules a clock, and tells them who is present. */
export class Control {
  readonly #stored: Stored;
  readonly #events: ControlEvents;
  #views: View[] = [];
  #timer: NodeJS.Timeout | undefined;
  /** Who has the run in progress, and agents' calls that are open. Either keeps a lease from lapsing. */
  #runner: string | undefined;
  readonly #calls = new Set<Caller>();

  constructor(stored: Stored, events: ControlEvents) {
    this.#stored = stored;
    this.#events = events;
    stored.lease = { ...FREE, ...stored.lease };
  }

  get lease(): Lease {
    return this.#stored.lease;
  }

  get views(): readonly View[] {
    return this.#views;
  }

  /** The one view that sets the size, paces and may type. */
  get controllingView(): View | undefined {
    const { holder } = this.lease;
    return holder?.scope === 'keys' ? this.#viewOf(holder) : undefined;
  }

  /** Takes over from an earlier host. If the holder has seen a later epoch than was stored, nobody keeps the lease. */
  resume(holderEpoch: number): void {
    for (const { actor, client } of this.#stored.views)
      this.#events.journal(actor, 'session.detach', { client, reason: 'the host stopped' });
    if (holderEpoch > this.lease.epoch) {
      this.#stored.lease = { ...this.lease, epoch: holderEpoch + 1, holder: null };
      this.#events.journal(SYSTEM, 'lease.lapse', { reason: 'it could not be stored', epoch: holderEpoch + 1 });
    }
    this.#settle(true);
  }

  apply(action: LeaseAction): void {
    const before = this.lease;
    const { lease, events } = step(before, action, Date.now());
    this.#stored.lease = lease;
    if (events.length > 0 || action.type === 'revoke' || action.type === 'request')
      this.#settle(lease.epoch !== before.epoch);
    else if (lease.holder?.absentSince !== null) this.#schedule();
    for (const { actor, action: name, details } of events) this.#events.journal(actor, name, details);
  }

  /** Notes a call until the returned function is called. An agent that must now ask loses what it took for itself. */
  calling(caller: Caller): () => void {
    if (caller.actor.kind !== 'agent') return () => undefined;
    if (caller.asks && this.#holds(caller.actor.id) && !this.lease.holder?.given)
      this.apply({ type: 'revoke', id: caller.actor.id });
    this.#calls.add(caller);
    return () => {
      this.#calls.delete(caller);
      if (this.#holds(caller.actor.id)) this.apply({ type: 'active' });
    };
  }

  /** For a call that types, resizes or signals. An agent that must ask is refused, and its request is made for it. */
  takeKeys(caller: Caller): void {
    const by = this.claim(caller, undefined);
    const refusal = caller.asks && obstacle(this.lease, by);
    if (refusal && refusal.code !== 'taken_over') {
      this.apply({ type: 'request', by });
      throw new PtylineError(
        'lease_held',
        'Nothing was typed: that needs control, which only a person can give you. It has been requested. Wait for it with: ptyline lease request --wait',
      );
    }
    this.apply({ type: 'take', by, force: false, manages: false });
  }

  /** For a call that starts a run: the keys, or what its approval lends. Call `running` next, whatever comes of it. */
  takeForRun(caller: Caller): void {
    const { actor, approval } = caller;
    if (approval) this.apply({ type: 'approveRun', agent: actor, by: approval.by, remembered: approval.remembered });
    else this.takeKeys(caller);
  }

  /** For a call that cancels the run in progress, which any scope covers. */
  takeForCancel(caller: Caller): void {
    if (!this.#holds(caller.actor.id)) this.takeKeys(caller);
  }

  /** Says whose run is in progress. With none, a lease that was lent for a run goes back. */
  running(actor: Vouched | null): void {
    if (this.#holds(this.#runner)) this.apply({ type: 'active' });
    this.#runner = actor?.id;
    if (!actor) this.apply({ type: 'endRun' });
  }

  /** The person who took the terminal from this agent and has not handed it back. */
  takenOverBy({ id }: Vouched): string | null {
    return takenFrom(this.lease, id)?.by ?? null;
  }

  /** Refuses an agent while a person has control, or has taken over from it. */
  mustBeLeftTo(actor: Vouched): void {
    const { holder } = this.lease;
    if (takenFrom(this.lease, actor.id)) throw stayOut(this.lease, actor);
    if (holder && !isAgent(holder)) throw held(holder);
  }

  /** A claim for one of the caller's own views, or for none. */
  claim({ actor, asks }: Caller, view: string | undefined): Claim {
    const claim = { actor, view: view ?? null, asks };
    if (view && !this.#viewOf(claim))
      throw new PtylineError('forbidden', 'That view is not yours, is read-only, or is no longer attached.');
    return claim;
  }

  /** Whom a grant to `actor` is for: the view that asked, or else their newest. */
  grantee(actor: Vouched): Claim {
    const asked = this.lease.requests.find((request) => request.actor.id === actor.id);
    const view =
      (asked && this.#viewOf(asked)) ?? this.#views.findLast((each) => each.actor.id === actor.id && !each.readOnly);
    return {
      actor: { ...actor, credential: (view ?? asked)?.actor.credential },
      view: view?.id ?? asked?.view ?? null,
    };
  }

  attach(view: View, { can, asks }: Caller, take: Parsed<'view.attach'>['take']): void {
    const twin = this.#views.find(({ id }) => id === view.id);
    if (twin && twin.actor.id !== view.actor.id) throw new PtylineError('forbidden', "That view id is someone else's.");
    if (this.#views.length >= MOST_VIEWS) throw new PtylineError('busy', `A session has at most ${MOST_VIEWS} views.`);
    twin?.end(new PtylineError('conflict', 'This view was opened again somewhere else.'));
    this.#views.push(view);
    this.#events.journal(view.actor, 'session.attach', {
      client: view.client,
      ...(view.readOnly && { readOnly: true }),
    });
    this.#settle(false);

    const { holder } = this.lease;
    const own = holder?.actor.id === view.actor.id;
    // Someone who opens an agent's session has come to watch it.
    const { owner } = this.#stored;
    const vacant = !holder && (owner.kind !== 'agent' || owner.id === view.actor.id);
    const wanted = { no: false, free: vacant || (own && !this.controllingView), own: vacant || own, force: true }[take];
    if (!wanted || view.readOnly || !can.control) return;
    try {
      this.apply({
        type: 'take',
        by: { actor: view.actor, view: view.id, asks },
        force: take === 'force',
        manages: can.manage,
      });
    } catch (error) {
      if (!hasCode(error, 'forbidden', 'lease_held', 'taken_over')) throw error;
      this.#events.journal(view.actor, 'lease.take', { code: error.code, reason: error.message }, 'refused');
    }
  }

  /** `reason` is absent where the person left on purpose, which also withdraws their view's request. */
  detach(view: View, reason?: string): void {
    if (!this.#views.includes(view)) return;
    if (!reason && this.lease.requests.some((request) => this.#viewOf(request) === view))
      this.apply({ type: 'release', by: view.actor });
    this.#views = this.#views.filter((each) => each !== view);
    this.#events.journal(view.actor, 'session.detach', { client: view.client, ...(reason && { reason }) });
    this.#settle(false);
  }

  /** The program has ended, so there is nothing left to control. */
  clear(): void {
    this.#stored.lease = { ...FREE, epoch: this.lease.epoch + 1 };
    this.#settle(true);
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #holds(id: string | undefined): boolean {
    return id !== undefined && this.lease.holder?.actor.id === id;
  }

  #viewOf({ actor, view }: Claim): View | undefined {
    return this.#views.find((each) => each.id === view && each.actor.id === actor.id && !each.readOnly);
  }

  #settle(newEpoch: boolean): void {
    const present = this.#views.some(({ actor, readOnly }) => actor.id === this.lease.holder?.actor.id && !readOnly);
    this.#stored.lease = step(this.lease, { type: 'presence', present }, Date.now()).lease;
    this.#stored.views = this.#views.map(({ id, actor, client }) => ({ id, actor, client }));
    this.#schedule();
    this.#events.changed(newEpoch);
  }

  /** Typing only ever moves the deadline later, so a timer that fires early just sets the next. */
  #schedule(): void {
    clearTimeout(this.#timer);
    const wait = deadline(this.lease) - Date.now();
    if (wait === Infinity) return;
    this.#timer = setTimeout(
      () => {
        if (this.#holds(this.#runner) || [...this.#calls].some(({ actor }) => this.#holds(actor.id)))
          this.apply({ type: 'active' });
        this.apply({ type: 'tick' });
        this.#schedule();
      },
      Math.min(Math.max(1, wait), 60_000),
    );
  }
}
