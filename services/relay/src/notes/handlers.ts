import { NOTES, PtylineError, type Output } from '@ptyline/protocol';
import * as Y from 'yjs';
import { found, socketOf, userOf, type Handlers, type Handling } from '../context.ts';
import { findKnown, scopeOfKnown } from '../recordings/directory.ts';
import { fetchLatest } from '../recordings/latest.ts';
import { masksIn } from '../recordings/masks.ts';
import type { Relay } from '../relay.ts';
import { mustHaveRole } from '../workspaces/directory.ts';
import { accessTo } from './audience.ts';
import { readUpdate, textOf, tooLong } from './document.ts';
import { entryOf, tidy } from './markdown.ts';
import { Quote } from './quote.ts';

const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64');

export function notesHandlers(relay: Relay): Handlers<'notes'> {
  const { db, keyring, notes } = relay;

  function append(block: string, context: Handling): Promise<Output<'notes.append'>> {
    const { id, name } = found(context, 'workspace');
    return notes.append(id, block, context, { workspace: name, characters: block.length });
  }

  return {
    'notes.read'(_input, context) {
      const { id, name } = found(context, 'workspace');
      return notes.read(id, ({ doc, updatedAt }) => ({
        workspace: name,
        text: textOf(doc).toJSON(),
        updatedAt: updatedAt?.toISOString() ?? null,
      }));
    },

    async 'notes.append'({ text, code }, context) {
      const masks = await masksIn(db, keyring, found(context, 'workspace').id);
      return append(entryOf(context.actor, Date.now(), masks.apply(worthAdding(text)), code), context);
    },

    async 'notes.quote'({ recording, text, cursor }, context) {
      const [principal, workspace] = [userOf(context), found(context, 'workspace')];
      const selected = text === undefined ? undefined : worthAdding(text);
      const named = await findKnown(relay, principal, recording, context.scope);
      if (named.workspace.id !== workspace.id)
        throw new PtylineError('not_found', `${named.name} is in ${named.workspace.name}, not in ${workspace.name}.`);
      await fetchLatest(relay, [named]);
      const session = await findKnown(relay, principal, named.id, {});
      Object.assign(context.scope, scopeOfKnown(session));
      const quote = new Quote(relay, context, session, await masksIn(db, keyring, workspace.id));
      return append(await (selected === undefined ? quote.ofCommand(cursor) : quote.ofText(selected, cursor)), context);
    },

    'notes.open'(_input, context) {
      const [connection, workspace] = [socketOf(context, 'notes.open'), found(context, 'workspace')];
      const { id } = workspace;
      return notes.read(id, ({ doc, version }) => {
        // The caller's rights may have changed while it waited its turn.
        const { principal } = connection;
        mustHaveRole(principal, workspace, 'observer');
        return {
          workspace: id,
          version,
          update: base64(Y.encodeStateAsUpdate(doc)),
          access: accessTo(id, principal) === 'edit' ? 'edit' : 'read',
          others: notes.audience.join(id, connection, version),
          draftKey: base64(keyring.mac('notes draft', principal.user.id, id)),
        };
      });
    },

    'notes.update': async ({ update }, context) => ({
      version: await notes.update(found(context, 'workspace').id, userOf(context).user.id, readUpdate(update)),
    }),

    'notes.select'({ selection }, context) {
      notes.audience.select(found(context, 'workspace').id, socketOf(context, 'notes.select'), selection);
      return {};
    },

    'notes.close'(_input, context) {
      notes.audience.leave(found(context, 'workspace').id, socketOf(context, 'notes.close'));
      return {};
    },
  };
}

function worthAdding(given: string): string {
  const text = tidy(given);
  if (text.length > NOTES.length) throw tooLong();
  if (text === '') throw new PtylineError('invalid_input', 'The text is empty, so there is nothing to add.');
  return text;
}
