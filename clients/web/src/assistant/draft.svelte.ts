import type { Conversation } from '@ptyline/protocol';
import { untrack } from 'svelte';
import { recall, store } from '../state/stored.ts';
import { keptFor } from './kept.ts';

/** What a question is about: some text, or the session's command at an output offset. */
export type Topic = { label: string; text: string } | { label: string; command: number };

interface Fields extends Pick<Conversation, 'mode' | 'model'> {
  /** The one that shows. Null is a new one, and undefined leaves it to the latest. */
  conversation: string | null | undefined;
  question: string;
  topic: Topic | null;
  /** The idempotency key of a send that may have arrived. A change to what is asked forgets it. */
  key: string | null;
}

const BLANK: Fields = { conversation: undefined, question: '', topic: null, mode: 'answer', model: null, key: null };

/** The next question beside one terminal, or in a workspace. It outlasts a reload of its tab. */
export class Draft {
  #fields = $state.raw(BLANK);
  readonly #name: string;

  constructor(name: string) {
    this.#name = name;
    for (const field of Object.keys(BLANK)) {
      const kept = recall('sessionStorage', `${name}.${field}`);
      if (kept) this.#fields = { ...this.#fields, [field]: JSON.parse(kept) as unknown };
    }
  }

  get now(): Fields {
    return this.#fields;
  }

  /** Each field is stored apart, so that a key press does not write a long selection again. */
  change(change: Partial<Fields>): void {
    const changed = { key: null, ...change };
    this.#fields = { ...untrack(() => this.#fields), ...changed };
    for (const [field, value] of Object.entries(changed))
      store('sessionStorage', `${this.#name}.${field}`, JSON.stringify(value) ?? null);
  }
}

/** By the id of the session or, with no terminal, of the workspace. */
export const draftOf = keptFor((relay, place) => new Draft(`chat.${relay.me.id}.${place}`));
