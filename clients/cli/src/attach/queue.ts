import { canDecide, isAskedIn, type Client, type View } from '@ptyline/client';
import type { Actor, Approval } from '@ptyline/protocol';

/** An `asker` wants control or, with `admission`, is a guest who may not yet ask for it. */
export type Waiter =
  | { id: string; asker: Actor; admission?: true; approval?: undefined }
  | { id: string; approval: Approval };

export interface QueueEvents {
  /** An approval that this person has not been told of. */
  asked(approval: Approval): void;
  changed(): void;
}

/** Whoever waits for this person's word in one view's session. */
export class Queue {
  readonly #view: View;
  readonly #me: Actor;
  readonly #events: QueueEvents;
  readonly #listeners: (() => void)[];
  #approvals = new Map<string, Approval>();
  /** Changes that arrived during the newest listing, whose answer may be older than they are. */
  #meanwhile: Approval[] | null = null;

  constructor(client: Client, view: View, me: Actor, events: QueueEvents) {
    this.#view = view;
    this.#me = me;
    this.#events = events;
    this.#listeners = [
      client.on('approval.changed', (approval) => {
        this.#meanwhile?.push(approval);
        this.#become([...this.#approvals.values(), approval]);
      }),
      view.on('state', ({ status }) => {
        const { state } = client;
        if (status === 'live' && state.status === 'online' && state.welcome.relayId && !view.session?.invitation)
          void this.#list(client);
      }),
    ];
  }

  /** Requests for control, approvals and then guests, each oldest first. */
  get waiting(): Waiter[] {
    const { session } = this.#view;
    const askers = session && this.#me.kind !== 'agent' && canDecide(session, this.#me) ? session.requests : [];
    return [
      ...askers.filter(({ id }) => id !== this.#me.id).map((asker) => ({ id: asker.id, asker })),
      ...[...this.#approvals.values()].map((approval) => ({ id: approval.id, approval })),
      ...(session?.waiting ?? []).map((asker) => ({ id: `admit ${asker.id}`, asker, admission: true as const })),
    ];
  }

  close(): void {
    this.#meanwhile = null;
    for (const stop of this.#listeners) stop();
  }

  /** If it fails, the link is down, and the view's return lists them again. */
  async #list(client: Client): Promise<void> {
    const meanwhile: Approval[] = (this.#meanwhile = []);
    const listed = await client.call('approval.list', {}).catch(() => null);
    if (this.#meanwhile !== meanwhile) return;
    this.#meanwhile = null;
    if (listed) this.#become([...listed, ...meanwhile]);
  }

  /** Of two reports on one approval, the later counts. */
  #become(reports: Approval[]): void {
    const before = this.#approvals;
    this.#approvals = new Map(reports.map((approval) => [approval.id, approval]));
    const { session } = this.#view;
    for (const [id, approval] of this.#approvals)
      if (approval.status !== 'pending' || !approval.canAnswer || !session || !isAskedIn(approval, session))
        this.#approvals.delete(id);
    const newcomer = [...this.#approvals.values()].find(({ id }) => !before.has(id));
    if (newcomer) this.#events.asked(newcomer);
    else this.#events.changed();
  }
}
