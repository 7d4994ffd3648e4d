import { canDecide, describeAdmission, describeLoan, shutOut } from '@ptyline/client';
import { labelOf, type Agent, type Session } from '@ptyline/protocol';
import { notices, type Notice } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';

/** Who holds the lease: this view, this person in another place, someone else, an agent, or nobody. */
export type Standing = 'here' | 'elsewhere' | 'other' | 'agent' | 'free';

/** A session's lease from one view's side, and what that view's person can do about it. */
export class Control {
  #session = $state.raw<Session | null>(null);
  #view = $state('');
  readonly #relay: Relay;
  readonly #acted: () => void;
  /** This view is giving up control or its request, so the change that follows needs no notice. */
  #yielding = false;
  #notice: Notice | null = null;

  constructor(relay: Relay, acted: () => void) {
    this.#relay = relay;
    this.#acted = acted;
  }

  get standing(): Standing {
    const controller = this.#session?.controller;
    if (!controller) return 'free';
    if (controller.view === this.#view) return 'here';
    // A guest asks an agent as they would a person.
    if (controller.kind === 'agent' && !this.#relay.guest) return 'agent';
    return controller.id === this.#relay.me.id ? 'elsewhere' : 'other';
  }

  get holding(): boolean {
    return this.standing === 'here' || this.standing === 'elsewhere';
  }

  get asked(): boolean {
    return this.#session?.requests.some(({ id }) => id === this.#relay.me.id) ?? false;
  }

  get canAsk(): boolean {
    return this.standing === 'other' && !this.asked && (this.#session?.can.control ?? false);
  }

  /** A guest has it, who cannot be asked, and this person can take it from them. */
  get canReclaim(): boolean {
    return this.standing === 'other' && Boolean(this.#session?.controller?.byLink && this.#session.can.manage);
  }

  /** What to offer a person who typed without control. */
  get wayIn(): Notice['action'] {
    if (this.canReclaim) return { label: 'Take it back', run: () => this.take(true) };
    if (this.canAsk) return { label: 'Ask for control', run: () => this.ask() };
    return this.standing === 'agent' && this.canDecide ? { label: 'Take over', run: () => this.take() } : undefined;
  }

  get canDecide(): boolean {
    return this.#session !== null && canDecide(this.#session, this.#relay.me);
  }

  get canHandBack(): boolean {
    return this.canDecide && Boolean(this.#session?.takenOver.length);
  }

  /** The agents to which control may be lent. */
  get agents(): Agent[] {
    return this.#relay.agents.items.filter(
      ({ id, policies }) =>
        id !== this.#session?.controller?.id &&
        policies.some(({ workspace, policy }) => workspace === this.#session?.workspace && policy !== 'observe'),
    );
  }

  /** The other members who may be given control. */
  get operators(): string[] {
    const workspace = this.#relay.workspaces.items.find(({ name }) => name === this.#session?.workspace);
    return (
      workspace?.members
        .filter(({ name, role }) => role !== 'observer' && name !== this.#relay.me.name)
        .map(({ name }) => name) ?? []
    );
  }

  update(session: Session, view: string): void {
    const before = this.#session && {
      standing: this.standing,
      asked: this.asked,
      holder: this.#session.controller?.id,
      admission: this.#session.invitation?.admission,
    };
    this.#session = session;
    this.#view = view;
    const admission = session.invitation?.admission;
    if (admission && admission !== before?.admission && (before || admission === 'waiting'))
      return this.#tell(describeAdmission(session) ?? 'You are admitted, and can ask for control.');
    if (!before || this.#yielding || !session.alive) return;
    const holder = session.controller;
    const loan = describeLoan(session, this.#relay.me);
    if (loan && holder?.id !== before.holder) this.#tell(loan);
    else if (before.standing === 'agent' && this.standing !== 'agent')
      this.#tell(
        this.holding && this.canHandBack
          ? `You took over from ${shutOut(session)}, who stays out until you hand back.`
          : null,
      );
    else if (this.standing === 'here' && before.standing === 'other') this.#tell('You have control now.');
    else if (holder && !this.holding && before.standing === 'here') this.#tell(`${labelOf(holder)} has control now.`);
    else if (holder && before.asked && this.canAsk && holder.id === before.holder)
      this.#tell(`Your request was not granted: ${labelOf(holder)} keeps control.`);
  }

  ask(): void {
    this.#act((session) => this.#relay.client.call('lease.request', { session, view: this.#view }));
  }

  take(force = false): void {
    this.#act((session) => this.#relay.client.call('lease.take', { session, view: this.#view, force }));
  }

  /** Also withdraws a request. */
  release(): void {
    this.#act((session) => this.#yield(this.#relay.client.call('lease.release', { session })));
  }

  grant(to: string, forMs?: number): void {
    this.#act((session) => this.#relay.client.call('lease.grant', { session, to, forMs }));
  }

  handBack(): void {
    this.#tell(null);
    this.#act((session) => this.#relay.client.call('lease.handBack', { session }));
  }

  #act(call: (session: string) => Promise<unknown>): void {
    if (this.#session) notices.report(call(this.#session.id));
    this.#acted();
  }

  async #yield(call: Promise<Session>): Promise<void> {
    this.#yielding = true;
    try {
      this.update(await call, this.#view);
    } finally {
      this.#yielding = false;
    }
  }

  /** Each change makes the notice of the one before it untrue. */
  #tell(text: string | null): void {
    if (this.#notice) notices.dismiss(this.#notice);
    if (text) notices.show((this.#notice = { text }));
  }
}
