import type { Vouched } from '@ptyline/protocol';
import { SYSTEM } from './lease-state.ts';
import type { Stored } from './store.ts';

/** A stretch of typing ends at a pause this long, or at this age. */
const PAUSE = 2000;
const LONGEST = 30_000;

export interface TypingEvents {
  journal(actor: Vouched, details: { bytes: number; since: string }): void;
  save(): void;
}

/** Turns input into journal events that say who typed, when and how much. It never sees what was typed. */
export class Typing {
  readonly #state: Stored['typing'];
  readonly #events: TypingEvents;
  #bytes = 0;
  #timer: NodeJS.Timeout | undefined;

  /** `inputBytes` is the holder's count. What the journal lacks of it was typed just before the last host died. */
  constructor(state: Stored['typing'], inputBytes: number | undefined, events: TypingEvents) {
    this.#state = state;
    this.#events = events;
    this.#bytes = Math.max(0, (inputBytes ?? 0) - state.journaled);
    // If its author could not be stored, it must not be put down to whoever types next.
    if (this.#bytes > 0) state.open ??= { actor: SYSTEM, since: new Date().toISOString() };
  }

  /** The actor is sending input. That is stored before it is written, so that it has an author whatever happens next. */
  begin(actor: Vouched): void {
    const { open } = this.#state;
    if (
      open &&
      (open.actor.id !== actor.id || open.actor.kind !== actor.kind || Date.now() - Date.parse(open.since) > LONGEST)
    )
      this.flush();
    this.#timer = this.#timer?.refresh() ?? setTimeout(() => this.flush(), PAUSE);
    if (this.#state.open) return;
    this.#state.open = { actor, since: new Date().toISOString() };
    this.#events.save();
  }

  written(actor: Vouched, bytes: number): void {
    if (bytes === 0) return;
    this.begin(actor);
    this.#bytes += bytes;
  }

  flush(): void {
    const { open } = this.#state;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!open) return;
    if (this.#bytes > 0) this.#events.journal(open.actor, { bytes: this.#bytes, since: open.since });
    this.#state.journaled += this.#bytes;
    this.#state.open = null;
    this.#bytes = 0;
    this.#events.save();
  }
}
