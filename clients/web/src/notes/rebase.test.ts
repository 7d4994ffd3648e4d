import { NOTES } from '@ptyline/protocol';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { rebase } from './rebase.ts';

function editing() {
  const doc = new Y.Doc();
  const text = doc.getText(NOTES.text);
  const updates: Uint8Array[] = [];
  doc.on('update', (update: Uint8Array) => updates.push(update));
  return { text, stored: () => Y.encodeStateAsUpdate(doc), edits: () => Y.mergeUpdates(updates.splice(0)) };
}

test('what is left to send lacks what was stored meanwhile, and what was typed and deleted again', () => {
  const { text, stored, edits } = editing();
  text.insert(0, 'arrived ');
  const [relay, unanswered] = [stored(), edits()];
  expect(rebase(relay, [unanswered]).unsaved).toBeNull();

  text.insert(8, 'pasted by mistake, kept');
  text.delete(8, 19);
  const { doc, unsaved, moved } = rebase(relay, [unanswered, edits()]);
  expect([doc.getText(NOTES.text).toJSON(), moved]).toEqual(['arrived kept', false]);
  expect(new TextDecoder().decode(unsaved ?? undefined)).not.toMatch(/arrived|mistake/);
});

test('an edit whose surroundings a restore took away goes to the end', () => {
  const { text, stored, edits } = editing();
  text.insert(0, 'backed up');
  const backup = stored();
  text.insert(0, 'lost ');
  edits();
  text.insert(2, 'my tpyo');
  text.delete(5, 4);
  text.insert(5, 'words');
  const { doc, moved } = rebase(backup, [edits()]);
  expect([doc.getText(NOTES.text).toJSON(), moved]).toEqual(['backed up\n\nmy words', true]);
});
