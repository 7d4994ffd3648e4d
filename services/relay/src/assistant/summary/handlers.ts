import { PtylineError, type Draft, type Output, type TimelineItem } from '@ptyline/protocol';
import { found, userOf, type Handlers, type Handling } from '../../context.ts';
import { scopeOfKnown } from '../../recordings/directory.ts';
import { masksIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { readerOf } from '../../sessions/forward.ts';
import { tokensIn } from '../context/budget.ts';
import type { Caller } from '../context/prompt.ts';
import { ContextTooLong, messagesOf, ProviderFailure } from '../providers/models.ts';
import { accountOf, type Account, type Source } from './account.ts';
import { draftOf, type Answer } from './draft.ts';

/** Tokens of a request, however large the model's context is, and characters and lines of its answer. */
const MOST = { tokens: 30_000, answer: 16_000, lines: 200 };
/** Of a timeline: the items in a page, and the pages that are read. */
const TIMELINE = { limit: 2000, pages: 15 };
/** How often a request that is too long is halved, and how far. */
const HALVINGS = 3;
const LEAST_TOKENS = 800;

export function summaryHandlers(relay: Relay): Pick<Handlers, 'recording.summarise'> {
  return {
    async 'recording.summarise'(input, context) {
      const session = found(context, 'recording');
      const ready = await relay.models.ready(session.workspace.id, userOf(context).user.id);
      const model = input.model ?? ready.model;
      const { source, caveats } = await read(relay, context);
      const entry = { actor: context.actor, action: 'recording.summarise', details: { model } };
      await relay.audit.record({ ...entry, ...scopeOfKnown(session) });
      const sent: Draft['sent'] = [];
      for (let budget = Math.min(MOST.tokens, ready.budget), halved = 0; ; halved++) {
        const account = await accountOf(source, budget);
        account.caveats.push(...caveats);
        try {
          return { ...(await ask(relay, context, { model, account, source, sent })), sent };
        } catch (error) {
          if (!(error instanceof ContextTooLong) || halved === HALVINGS) throw error;
          budget = Math.min(budget, tokensIn(account.system + account.text)) / 2;
          if (budget < LEAST_TOKENS) throw error;
        }
      }
    },
  };
}

async function read(relay: Relay, context: Handling): Promise<{ source: Source; caveats: string[] }> {
  const { id: recording, name, workspace } = found(context, 'recording');
  const call: Caller = (method, input) => {
    context.call.signal?.throwIfAborted();
    const arrival = { principal: readerOf(context), address: context.address };
    return relay.dispatcher.call({ method, input, age: 0 }, arrival) as Promise<Output<typeof method>>;
  };
  const summary = await call('recording.describe', { recording });
  if (summary.commands === 0 && summary.outputBytes === 0)
    throw new PtylineError('conflict', `The recording of ${name} has no command and no output to summarise.`);
  const items: TimelineItem[] = [];
  let page: string | null | undefined;
  for (let pages = 0; page !== null && pages < TIMELINE.pages; pages++) {
    const next: Output<'recording.timeline'> = await call('recording.timeline', {
      recording,
      page,
      limit: TIMELINE.limit,
    });
    items.push(...next.items);
    page = next.next;
  }
  return {
    source: { call, masks: await masksIn(relay.db, relay.keyring, workspace.id), summary, items },
    caveats: page === null ? [] : [`Only the first ${items.length} items of the timeline were read.`],
  };
}

interface Request {
  model: string;
  account: Account;
  source: Source;
  /** Each request is added to it. */
  sent: Draft['sent'];
}

async function ask(relay: Relay, context: Handling, request: Request): Promise<Omit<Draft, 'sent'>> {
  const { model, account, source, sent } = request;
  const { progress, signal = new AbortController().signal } = context.call;
  const answer: Answer = { model, text: '', growing: true, problems: [] };
  const draft = (): Omit<Draft, 'sent'> => draftOf(answer, account, source, relay.url);
  const events = relay.models.stream({
    ...{ userId: userOf(context).user.id, workspaceId: found(context, 'recording').workspace.id, model, signal },
    ...{ system: account.system, messages: [{ role: 'user', content: account.text }] },
  });
  try {
    for await (const event of events) {
      if (event.type === 'sent') {
        const { provider, body } = event;
        sent.push({ at: new Date().toISOString(), provider, model, messages: messagesOf(body), body });
        progress?.({ draft: { ...draft(), sent } });
      }
      if (event.type === 'notice' && answer.text === '') progress?.({ message: event.text });
      else if (event.type === 'notice') answer.problems.push(event.text);
      if (event.type !== 'text') continue;
      answer.text += event.text;
      const kept = answer.text.slice(0, MOST.answer).split('\n', MOST.lines).join('\n');
      if (kept !== answer.text) {
        answer.text = kept;
        answer.problems.push('The answer was too long, and was cut.');
        break;
      }
      if (/\S\s*\n/.test(answer.text.slice(-event.text.length - 3))) progress?.({ draft: draft() });
    }
  } catch (error) {
    // The statements that were whole by then are still of use.
    if (!(error instanceof ProviderFailure) || draft().statements.length === 0) throw error;
    answer.problems.push(error.message);
    return draft();
  }
  answer.growing = false;
  if (draft().statements.length > 0) return draft();
  throw new PtylineError('provider_failed', `${model} gave no summary. Try again, or choose another model.`);
}
