import { SvelteSet } from 'svelte/reactivity';

/** What the panel is asking the person, and so the terminal beside it need not: approvals, and requests for control. */
export const askedInPlace = new SvelteSet<string>();

export const requestId = (session: { id: string }, asker: { id: string }): string => `${session.id} ${asker.id}`;
