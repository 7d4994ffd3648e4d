import type { Input, Session } from '@ptyline/protocol';
import { notices } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { router } from '../state/router.svelte.ts';
import type { MenuItem } from '../ui/Menu.svelte';
import { notesPath } from './path.ts';

/** Fired on `window` when this tab has added a quote. An editor that shows it cancels the event. */
export const QUOTED = 'notes-quoted';

export function canQuote(relay: Relay, workspace: string | null): workspace is string {
  return workspace !== null && (relay.roleIn(workspace) ?? 'observer') !== 'observer';
}

/** Quotes `text` or, with none, a command. `workspace` is the session's, by name. */
export function quote(relay: Relay, workspace: string, what: Omit<Input<'notes.quote'>, 'workspace'>): void {
  if (what.text?.trim() === '') return notices.show({ text: 'Select some text in the terminal to quote.' });
  const id = relay.workspaces.items.find(({ name }) => name === workspace)?.id ?? workspace;
  const added = (): void => {
    const unseen = dispatchEvent(new Event(QUOTED, { cancelable: true }));
    const action = { label: 'Open', run: () => router.go(notesPath(workspace)) };
    notices.show({ text: 'Quoted in the notes.', action: unseen ? action : undefined });
  };
  notices.report(relay.client.call('notes.quote', { workspace: id, ...what }).then(added));
}

/** For the menu of a live session. */
export function quoteItems(
  relay: Relay,
  { id: recording, workspace, shell }: Session,
  terminal: { selectedText: string; focus(): void },
): MenuItem[] {
  if (!canQuote(relay, workspace)) return [];
  const quoting = (text: () => string | undefined) => (): void => {
    quote(relay, workspace, { recording, text: text() });
    terminal.focus();
  };
  return [
    { label: 'Quote selection in notes', run: quoting(() => terminal.selectedText) },
    ...(shell ? [{ label: 'Quote last command in notes', run: quoting(() => undefined) }] : []),
  ];
}
