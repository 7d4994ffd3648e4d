import type { Fact } from '@ptyline/protocol';
import { SvelteMap } from 'svelte/reactivity';
import { keptFor } from '../assistant/kept.ts';
import { Attempt } from '../state/attempt.svelte.ts';

/** A text that is being changed, and the version that the change began from. */
export class Edit {
  text = $state('');
  readonly attempt = new Attempt();
  readonly from: { text: string; version: number };

  constructor(from: Edit['from']) {
    this.from = from;
    this.text = from.text;
  }

  get changed(): boolean {
    return this.text.trim() !== this.from.text;
  }
}

/** What one person has typed into a workspace's memory and not saved. */
export class Edits {
  instructions = $state.raw<Edit | null>(null);
  readonly fresh = new Edit({ text: '', version: 0 });
  /** By the fact's id. */
  readonly facts = new SvelteMap<string, Edit>();

  get unsaved(): boolean {
    return [this.instructions, this.fresh, ...this.facts.values()].some((edit) => edit?.changed);
  }

  /** Changes to facts that have been deleted meanwhile. */
  orphans(facts: Fact[]): [id: string, edit: Edit][] {
    return [...this.facts].filter(([id, edit]) => edit.changed && !facts.some((fact) => fact.id === id));
  }
}

/** By the workspace's id. They outlast a visit to another page. */
export const editsOf = keptFor(() => new Edits());
