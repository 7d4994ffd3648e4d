import { answerOf, ASSISTANT, PtylineError, type Turn } from '@ptyline/protocol';
import { firstLines } from '@ptyline/terminal/plain-text';
import { and, eq, gte, inArray, lt } from 'drizzle-orm';
import type { Relay } from '../../relay.ts';
import { turns } from '../../store/conversation-schema.ts';
import { tokensIn } from '../context/budget.ts';
import type { Prompt } from '../context/compose.ts';
import type { PastTurn } from '../context/history.ts';
import { buildPrompt, terminalOf, type Terminal } from '../context/prompt.ts';
import { selectTurns, unseal } from '../conversations/records.ts';
import { ContextTooLong, NoTools, type StepEvent, type ToolOffer } from '../providers/models.ts';
import { costOf, toolsFor } from '../tools/catalogue.ts';
import { takeStep, type Workbench } from '../tools/step.ts';
import type { Start } from './answer.ts';
import { Exchanges } from './exchanges.ts';

/** The earlier turns that a prompt may have, and those of them whose attachments it may. */
const HISTORY = { turns: 40, attachments: 3 };
/** How often the budget is halved for a provider that finds the request too long. */
const SHRINKS = 3;
/** With tools, the part of the budget that is kept for their results. */
const FOR_RESULTS = 0.5;

type ToolCall = Extract<StepEvent, { type: 'tool' }>;
type Finish = Extract<StepEvent, { type: 'finish' }>;

/** The model's part in a turn: requests and steps in turn, until it has answered or a bound is reached. */
export class Dialogue {
  tokens: Turn['tokens'] = { input: null, output: null };
  readonly #relay: Relay;
  readonly #bench: Workbench;
  readonly #start: Start;
  readonly #exchanges = new Exchanges();
  #tools: Record<string, ToolOffer> | undefined;
  #budget: number;
  #prompt: Prompt | undefined;
  #terminal: Terminal | undefined;
  #shrinks = 0;
  #steps = 0;
  #written = 0;

  constructor(relay: Relay, bench: Workbench, start: Start) {
    this.#relay = relay;
    this.#bench = bench;
    this.#start = start;
    this.#tools = start.conversation.mode === 'act' ? toolsFor(start.conversation) : undefined;
    this.#budget = start.ready.budget;
    this.#terminal = start.rightsAt === relay.connections.changes ? start.terminal : undefined;
  }

  async hold(): Promise<void> {
    const { mandate, transcript } = this.#bench;
    const { session, workspace } = mandate.conversation;
    if (session && !mandate.session)
      transcript.notice(`${session.name} was stopped or has left ${workspace.name}, so this is answered without it.`);
    for (let more = true; more;) more = await this.#round();
    const { parts } = transcript.turn;
    if (answerOf({ parts }).trim() === '' && parts.every(({ type }) => type !== 'step'))
      throw new PtylineError(
        'provider_failed',
        `${transcript.turn.model} gave an empty answer. Try again, or choose another model.`,
      );
  }

  /** True if the model is to be asked again. */
  async #round(): Promise<boolean> {
    const { mandate, transcript } = this.#bench;
    const reply = await this.#request().catch((error: unknown) => this.#adapt(error));
    if (typeof reply === 'boolean') return reply;
    const exchange = this.#exchanges.add(reply.finish.message);
    for (const call of reply.calls) {
      if (++this.#steps > ASSISTANT.steps) {
        transcript.notice(`It stopped at the limit of ${ASSISTANT.steps} steps for one question. Ask it to go on.`);
        return false;
      }
      await mandate.reload();
      exchange.push({ call, ...(await takeStep(this.#bench, call, this.#tools && this.#room.results)) });
    }
    if (this.#tools) return reply.calls.length > 0;
    if (reply.calls.length > 0)
      transcript.notice('The model tried to use a tool, and it may only answer here. Nothing was done.');
    return false;
  }

  /** False if the answer has been cut at its limit. */
  async #request(): Promise<{ calls: ToolCall[]; finish: Finish } | false> {
    const { mandate, transcript } = this.#bench;
    const { ownerId: userId, workspaceId } = mandate.conversation;
    const { system, messages } = (this.#prompt ??= await this.#build());
    const step = {
      ...{ userId, workspaceId, model: transcript.turn.model, system, tools: this.#tools, signal: mandate.stopped },
      messages: [...messages, ...this.#exchanges.within(this.#room.results)],
    };
    const calls: ToolCall[] = [];
    for await (const event of this.#relay.models.stream(step)) {
      if (event.type === 'sent') await transcript.sent(event);
      else if (event.type === 'notice') transcript.notice(event.text);
      else if (event.type === 'tool') calls.push(event);
      else if (event.type === 'finish') {
        this.tokens = {
          input: sum(this.tokens.input, event.tokens.input),
          output: sum(this.tokens.output, event.tokens.output),
        };
        return { calls, finish: event };
      } else {
        const room = ASSISTANT.answer - this.#written;
        this.#written += event.text.length;
        transcript.write(event.text.length > room ? firstLines(event.text, room) : event.text);
        if (this.#written > ASSISTANT.answer) break;
      }
    }
    transcript.notice(`The answer was cut at the limit of ${ASSISTANT.answer} characters.`);
    return false;
  }

  /** Prepares a request that may do where the last did not. */
  #adapt(error: unknown): true {
    const { transcript } = this.#bench;
    if (error instanceof NoTools && this.#tools && this.#steps === 0) {
      this.#tools = undefined;
      transcript.notice(`${transcript.turn.model} cannot use tools, so it only answers.`);
    } else if (error instanceof ContextTooLong && this.#shrinks++ < SHRINKS) {
      // A request that was far below the budget has to get smaller too.
      const used = tokensIn(JSON.stringify([this.#prompt, this.#exchanges.within(this.#room.results)]));
      this.#budget = Math.floor(Math.min(this.#budget, this.#tools ? 2 * used + costOf(this.#tools) : used) / 2);
      if (this.#shrinks === 1) transcript.notice("That was too long for the model's context, so less of it is sent.");
    } else throw error;
    this.#prompt = undefined;
    return true;
  }

  get #room(): { prompt: number; results: number } {
    if (!this.#tools) return { prompt: this.#budget, results: 0 };
    const left = Math.max(0, this.#budget - costOf(this.#tools));
    return { prompt: Math.floor(left * (1 - FOR_RESULTS)), results: Math.floor(left * FOR_RESULTS) };
  }

  #build(): Promise<Prompt> {
    const { mandate } = this.#bench;
    const { question, attachment, command } = this.#start.asked;
    const { workspaceId: workspace, origin } = mandate.conversation;
    const { call, session } = mandate;
    const terminal = session ? (this.#terminal ??= terminalOf(call, session.id, command)) : null;
    return buildPrompt({
      ...{ relay: this.#relay, call, workspace, terminal },
      ...{ origin, question, attachment, command, history: this.#history() },
      mode: this.#tools ? 'act' : 'answer',
      budget: this.#room.prompt,
    });
  }

  /** A turn that failed before a word or a step adds nothing. */
  async #history(): Promise<PastTurn[]> {
    const [{ db, keyring }, { conversation, position, asked }] = [this.#relay, this.#start];
    if (position === 0) return [];
    const recent = and(gte(turns.position, position - HISTORY.turns), lt(turns.position, position));
    const earlier = (await selectTurns(db, keyring, and(eq(turns.conversationId, conversation.id), recent))).filter(
      ({ id, parts }) => id !== asked.repeats && parts.some(({ type }) => type !== 'notice'),
    );
    const wanted = earlier.flatMap(({ id, attachment }) => (attachment ? id : [])).slice(-HISTORY.attachments);
    if (wanted.length === 0) return earlier;
    const rows = await db
      .select({ id: turns.id, sealed: turns.sealedAttachment })
      .from(turns)
      .where(inArray(turns.id, wanted));
    return earlier.map((turn) => {
      const sealed = rows.find(({ id }) => id === turn.id)?.sealed;
      return { ...turn, attached: sealed ? unseal<string>(keyring, sealed) : null };
    });
  }
}

function sum(before: number | null, more: number | null): number | null {
  return more === null ? before : (before ?? 0) + more;
}
