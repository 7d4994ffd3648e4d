import { NOTES } from '@ptyline/protocol';
import * as Y from 'yjs';

export interface Rebased {
  doc: Y.Doc;
  /** What `doc` has beyond the stored notes, without any text that was typed and deleted again. */
  unsaved: Uint8Array | null;
  /** Some edits had lost their place, and their text is now at the end. */
  moved: boolean;
}

/** The stored notes with unsaved edits on top. After a restore from a backup, the text around an edit may be missing. */
export function rebase(stored: Uint8Array, edits: Uint8Array[]): Rebased {
  const doc = docOf(stored);
  const text = doc.getText(NOTES.text);
  const rebased: Rebased = { doc, unsaved: null, moved: false };
  const collect = (update: Uint8Array): void => void (rebased.unsaved = merged(rebased.unsaved, update));
  doc.on('update', collect);
  for (const edit of edits) {
    const { pendingStructs, pendingDs } = docOf(stored, edit).store;
    if (!pendingStructs && !pendingDs) Y.applyUpdate(doc, edit);
    else if (typedIn(edit) !== '') {
      text.insert(text.length, `\n\n${typedIn(edit)}`);
      rebased.moved = true;
    }
  }
  doc.off('update', collect);
  return rebased;
}

export function merged(earlier: Uint8Array | null, update: Uint8Array): Uint8Array {
  return earlier ? Y.mergeUpdates([earlier, update]) : update;
}

function docOf(...updates: Uint8Array[]): Y.Doc {
  const doc = new Y.Doc();
  for (const update of updates) Y.applyUpdate(doc, update);
  return doc;
}

/** In the order in which it was typed, without what the same edit deletes. */
function typedIn(edit: Uint8Array): string {
  const { structs, ds } = Y.decodeUpdate(edit);
  return structs
    .flatMap((struct) => {
      const { client, clock } = struct.id;
      const typed = struct instanceof Y.Item && struct.content instanceof Y.ContentString ? struct.content.str : '';
      return typed.split('').filter((_, at) => !Y.isDeleted(ds, Y.createID(client, clock + at)));
    })
    .join('');
}
