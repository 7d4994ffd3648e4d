/** The rules of the notes' Yjs document. */
import { NOTES, PtylineError } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';
import * as Y from 'yjs';
import { wellPlaced } from './placing.ts';

/** One change, in characters, and as the update that repeats it. */
export interface Edit {
  update: Uint8Array;
  added: number;
  removed: number;
}

/** Yjs counts a client's characters in doubles, and no editor comes near this. */
const LAST_CLOCK = 2 ** 32;
const ASTERISK = 0x2a;

export function textOf(doc: Y.Doc): Y.Text {
  return doc.getText(NOTES.text);
}

/** Null if `mutate` changed nothing. If it throws, `doc` may be half changed. */
export function edit(doc: Y.Doc, mutate: (doc: Y.Doc) => void): Edit | null {
  const before = textOf(doc).length;
  const updates: Uint8Array[] = [];
  const collect = (update: Uint8Array): void => void updates.push(update);
  doc.on('update', collect);
  doc.transact(() => mutate(doc));
  doc.off('update', collect);
  if (updates.length === 0) return null;
  const [update, after] = [Y.mergeUpdates(updates), textOf(doc).length];
  if (after > NOTES.length && after > before) throw tooLong();
  const added = Y.decodeUpdate(update).structs.reduce(
    (sum, struct) => sum + (struct instanceof Y.Item && struct.countable ? struct.length : 0),
    0,
  );
  return { update, added, removed: before + added - after };
}

export function tooLong(): PtylineError {
  return new PtylineError(
    'too_large',
    `Notes hold at most ${NOTES.length.toLocaleString('en-US')} characters. Delete some, or add less.`,
  );
}

/** A client's update, if all that it does is to insert and delete plain text in the notes. */
export function readUpdate(base64: string): Uint8Array {
  const update = Buffer.from(base64, 'base64');
  if (update.length > NOTES.update)
    throw new PtylineError('too_large', `An update to the notes has at most ${NOTES.update} bytes. Send less at once.`);
  const within = (clock: number, length: number): boolean => length > 0 && clock + length < LAST_CLOCK;
  const plain = (struct: Y.AbstractStruct): boolean =>
    struct instanceof Y.Item &&
    (struct.content instanceof Y.ContentString || struct.content instanceof Y.ContentDeleted) &&
    (struct.parent === null || (struct.parent as unknown) === NOTES.text) &&
    struct.parentSub === null &&
    within(struct.id.clock, struct.length);
  const { structs, ds } = orMalformed(() => Y.decodeUpdate(update));
  const deletions = [...ds.clients.values()].flat();
  if (!structs.every(plain) || !deletions.every(({ clock, len }) => within(clock, len))) throw malformed();
  return update;
}

export function merge(doc: Y.Doc, update: Uint8Array): void {
  const before = Y.decodeStateVector(Y.encodeStateVector(doc));
  orMalformed(() => Y.applyUpdate(doc, update));
  if (doc.store.pendingStructs ?? doc.store.pendingDs)
    throw new PtylineError('conflict', 'This update follows edits that the relay lacks. Open the notes again.');
  if (!orMalformed(() => wellPlaced(doc, textOf(doc), before))) throw malformed();
}

/** Puts an asterisk in place of each masked character, and leaves the others and the cursors among them as they are. */
export function conceal(doc: Y.Doc, masks: Masks): void {
  const text = textOf(doc);
  const shown = text.toJSON();
  const masked = Buffer.from(masks.apply(shown));
  const runs: { from: number; to: number }[] = [];
  let [index, byte] = [0, 0];
  for (const character of shown) {
    const [last, to] = [runs.at(-1), index + character.length];
    if (character !== '*' && masked[byte] === ASTERISK) {
      if (last?.to === index) last.to = to;
      else runs.push({ from: index, to });
    }
    [index, byte] = [to, byte + Buffer.byteLength(character)];
  }
  for (const { from, to } of runs) {
    text.delete(from, to - from);
    text.insert(from, '*'.repeat(to - from));
  }
}

function orMalformed<T>(work: () => T): T {
  try {
    return work();
  } catch {
    throw malformed();
  }
}

function malformed(): PtylineError {
  return new PtylineError(
    'invalid_input',
    `That is not a Yjs update of plain text in the Y.Text "${NOTES.text}", as base64. Nothing was changed.`,
  );
}
