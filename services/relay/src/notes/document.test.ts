import { PtylineError } from '@ptyline/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { edit, merge, readUpdate, textOf } from './document.ts';
import { separatorAfter } from './markdown.ts';

function docWith(clientID, ...updates) {
  const doc = Object.assign(new Y.Doc(), { clientID });
  for (const update of updates) Y.applyUpdate(doc, update);
  return doc;
}

test('a damaged update is either refused, or stored so that every copy agrees', () => {
  const { update: start } = edit(docWith(1), (doc) => textOf(doc).insert(0, 'first line'));
  const { update: sound } = edit(docWith(2, start), (doc) => {
    textOf(doc).insert(3, 'é😀 more');
    textOf(doc).insert(0, 'top');
    textOf(doc).delete(4, 4);
  });
  const byte = fc.oneof(fc.nat(12), fc.nat(255));
  const damage = fc.array(fc.tuple(fc.nat(sound.length - 1), byte), { minLength: 1, maxLength: 3 });
  const outcomes = new Set();
  fc.assert(
    fc.property(damage, (bytes) => {
      const [relay, update] = [docWith(100, start), Buffer.from(sound)];
      for (const [at, value] of bytes) update[at] = value;
      let made;
      try {
        made = edit(relay, (doc) => merge(doc, readUpdate(update.toString('base64'))));
      } catch (error) {
        outcomes.add('refused');
        expect(error).toBeInstanceOf(PtylineError);
        return;
      }
      outcomes.add('stored');
      const copies = [docWith(101, start, made?.update ?? start), docWith(102, Y.encodeStateAsUpdate(relay))];
      for (const copy of copies) expect(textOf(copy).toJSON()).toBe(textOf(relay).toJSON());
    }),
    { numRuns: 1000, seed: 1 },
  );
  expect(outcomes).toEqual(new Set(['refused', 'stored']));
});

test('whatever editors do, in whatever order they sync, is accepted and ends the same for all', () => {
  const step = fc.tuple(fc.nat(2), fc.constantFrom('insert', 'insert', 'delete', 'undo', 'redo', 'sync'), fc.nat(40));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 80, size: 'max' }), (steps) => {
      const [relay, docs] = [docWith(100), [1, 2, 3].map((id) => docWith(id))];
      const undoers = docs.map((doc) => new Y.UndoManager(textOf(doc), { captureTimeout: 0 }));
      const sync = (doc) => {
        const update = Buffer.from(Y.encodeStateAsUpdate(doc)).toString('base64');
        edit(relay, () => merge(relay, readUpdate(update)));
        Y.applyUpdate(doc, Y.encodeStateAsUpdate(relay), 'relay');
      };
      for (const [who, act, number] of steps) {
        const text = textOf(docs[who]);
        const at = number % (text.length + 1);
        if (act === 'insert') text.insert(at, `<${number}>`);
        else if (act === 'delete') text.delete(at, Math.min(3, text.length - at));
        else if (act === 'sync') sync(docs[who]);
        else undoers[who][act]();
      }
      for (const doc of [...docs, ...docs]) sync(doc);
      for (const doc of docs) expect(textOf(doc).toJSON()).toBe(textOf(relay).toJSON());
    }),
    { numRuns: 60, seed: 1 },
  );
});

test.each([
  ['', ''],
  ['a', '\n\n'],
  ['a\n', '\n'],
  ['a\n\n', ''],
  ['```\na\n```\n', '\n'],
  ['```a``` b', '\n\n'],
  ['````sh\n```\n\n', '````\n\n'],
  ['~~~\n```\n~~~ x', '\n~~~\n\n'],
])('a block after %j is set off by %j', (markdown, separator) => {
  expect(separatorAfter(markdown)).toBe(separator);
});
