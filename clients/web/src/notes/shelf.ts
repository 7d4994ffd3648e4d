import type { Relay } from '../state/relay.svelte.ts';
import { Notebook } from './notebook.svelte.ts';

/** The notebooks of whoever is signed in. One goes on saving after its editor has closed. */
let shelf: { relay: Relay; notebooks: Map<string, Notebook> } | undefined;

addEventListener('beforeunload', (event) => {
  const notebooks = [...(shelf?.notebooks.values() ?? [])];
  if (notebooks.some(({ unsaved, outbox }) => unsaved && !outbox?.kept)) event.preventDefault();
});

export function notebookOf(relay: Relay, workspaceId: string): Notebook {
  if (shelf?.relay !== relay) shelf = { relay, notebooks: new Map() };
  const notebook = shelf.notebooks.get(workspaceId) ?? new Notebook(relay.client, relay.me.id, workspaceId);
  shelf.notebooks.set(workspaceId, notebook);
  return notebook;
}
