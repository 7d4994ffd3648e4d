import type { Tone } from '../wording.ts';
import type { Notebook } from './notebook.svelte.ts';

/** Whether all is saved, in a few words. */
export function describeSaving({ live, canEdit, unsaved, outbox, problem }: Notebook): { text: string; tone: Tone } {
  if (!unsaved) {
    if (!live) return { text: canEdit ? 'Offline. All is saved.' : 'Offline', tone: 'warn' };
    return canEdit ? { text: 'Saved', tone: 'good' } : { text: 'Read-only', tone: 'quiet' };
  }
  if (live && canEdit && !problem) return { text: 'Saving…', tone: 'quiet' };
  const why = live ? 'Not saved.' : 'Offline.';
  return outbox?.kept
    ? { text: `${why} Your edits are kept in this browser.`, tone: 'warn' }
    : { text: `${why} Your edits are only in this tab: keep it open.`, tone: 'bad' };
}
