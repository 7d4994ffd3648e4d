import { PtylineError, type Parsed } from '@ptyline/protocol';
import { asc, eq } from 'drizzle-orm';
import { loadPrincipal } from '../../access/principal.ts';
import { concealing } from '../../access/rights.ts';
import { userOf, type Handlers, type Handling } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { sentRequests, turns } from '../../store/conversation-schema.ts';
import { findWorkspace, PRIVATE } from '../../workspaces/directory.ts';
import { findConversation, findTurn, mustOwn } from '../conversations/directory.ts';
import { unseal } from '../conversations/records.ts';
import { messagesOf } from '../providers/models.ts';
import { ask } from './asking.ts';
import type { Where } from './opening.ts';

export function turnHandlers(relay: Relay): Handlers<'turn'> {
  const { db, keyring, registry, assistant } = relay;

  async function findOwn(id: string, context: Handling): ReturnType<typeof findTurn> {
    const found = await findTurn(relay, userOf(context), id, context.scope);
    mustOwn(userOf(context), found.conversation);
    return found;
  }

  async function whereIs(input: Parsed<'turn.ask'>, context: Handling): Promise<Where> {
    const [asker, { scope }] = [userOf(context), context];
    if (input.conversation !== undefined)
      return mustOwn(asker, await findConversation(db, asker, input.conversation, scope));
    if (input.session === undefined)
      return {
        origin: 'chat',
        workspace: await findWorkspace(db, asker, input.workspace ?? PRIVATE, scope),
        session: null,
      };
    const { id, report, workspace } = concealing(() => registry.find(asker, input.session ?? '', scope));
    if (input.workspace !== undefined && (await findWorkspace(db, asker, input.workspace, scope)).id !== workspace.id)
      throw new PtylineError('invalid_input', `${report.name} is in ${workspace.name}. Leave out the workspace.`);
    return { origin: 'chat', workspace, session: { id, name: report.name } };
  }

  return {
    async 'turn.ask'(input, context) {
      const { question, attachment, command, mode, model } = input;
      const where = await whereIs(input, context);
      return ask(relay, userOf(context), where, { question, attachment, command, mode, model }, { context });
    },

    async 'turn.retry'({ turn: id }, context) {
      const { turn, conversation } = await findOwn(id, context);
      const [row] = await db.select().from(turns).where(eq(turns.id, id));
      if (turn.attachment && !row?.sealedAttachment)
        throw new PtylineError('conflict', 'What came with that question is no longer kept. Ask it again yourself.');
      const attachment = turn.attachment
        ? { label: turn.attachment.label, text: unseal<string>(keyring, row?.sealedAttachment ?? '') }
        : undefined;
      const again = { question: turn.question, attachment, command: row?.command ?? undefined, repeats: id };
      return ask(relay, userOf(context), conversation, again, { context });
    },

    async 'turn.wait'({ turn: id, timeoutMs }, context) {
      const { turn } = await findTurn(relay, userOf(context), id, context.scope);
      if (turn.status !== 'answering' || timeoutMs === 0) return turn;
      await assistant.endings.waitFor(id, timeoutMs, context.call.signal);
      // The caller's rights may be less by now.
      const reader = await loadPrincipal(db, userOf(context).credential.id, Infinity);
      return (await findTurn(relay, reader, id, context.scope)).turn;
    },

    async 'turn.stop'({ turn: id }, context) {
      await findOwn(id, context);
      await assistant.stop(id);
      const { turn } = await findOwn(id, context);
      return context.commit(() => Promise.resolve(turn));
    },

    async 'turn.sent'({ turn: id }, context) {
      const { conversation } = await findTurn(relay, userOf(context), id, context.scope);
      if (conversation.ownerId !== userOf(context).user.id)
        throw new PtylineError('forbidden', `Only ${conversation.owner.name}, who asked, can see what was sent.`);
      const rows = await db
        .select()
        .from(sentRequests)
        .where(eq(sentRequests.turnId, id))
        .orderBy(asc(sentRequests.position));
      return rows.map(({ at, provider, model, sealed }) => {
        const body = unseal<string>(keyring, sealed);
        return { at: at.toISOString(), provider, model, messages: messagesOf(body), body };
      });
    },
  };
}
