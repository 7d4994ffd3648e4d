import type { Session } from '@ptyline/protocol';
import { notices, type Notice } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';

/** Who holds the lease: this view, this person in another place, someone else, or nobody. */
export type Standing = 'here' | 'elsewhere' | 'other' | 'free';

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
    };
    this.#session = session;
    this.#view = view;
    if (!before || this.#yielding || !session.alive) return;
    const holder = session.controller;
    if (this.standing === 'here' && before.standing === 'other') this.#tell('You have control now.');
    else if (holder && this.standing === 'other' && before.standing === 'here')
      this.#tell(`${holder.name} has control now.`);
    else if (holder && before.asked && this.canAsk && holder.id === before.holder)
      this.#tell(`Your request was not granted: ${holder.name} keeps control.`);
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

  decline(to: string): void {
    this.#act((session) => this.#relay.client.call('lease.deny', { session, to }));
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
  #tell(text: string): void {
    if (this.#notice) notices.dismiss(this.#notice);
    notices.show((this.#notice = { text }));
  }
}
