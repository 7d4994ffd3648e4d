import { answerOf, PtylineError, suggestionIn, toPtylineError, type Turn } from '@ptyline/protocol';
import type { Principal } from '../../access/principal.ts';
import type { Relay } from '../../relay.ts';
import type { Placed } from '../../sessions/registry.ts';
import { explain } from '../../store/failure.ts';
import type { Terminal } from '../context/prompt.ts';
import type { StoredConversation } from '../conversations/records.ts';
import { entitle } from '../conversations/titles.ts';
import type { Ready } from '../providers/models.ts';
import { Reach } from '../tools/reach.ts';
import { Dialogue } from './dialogue.ts';
import { Mandate } from './mandate.ts';
import type { Opened, Question } from './opening.ts';
import { Transcript, type Follow } from './transcript.ts';

/** The most milliseconds that a timer holds. */
const LONGEST_TIMER = 2 ** 31 - 1;
/** A conversation is named after one of its first turns, so a provider that gives no titles is not asked for ever. */
const NAMED_WITHIN = 3;

export interface Start extends Opened {
  asker: Principal;
  asked: Question;
  ready: Ready;
  follow: Follow | undefined;
  /** It was asked for while the question was being stored. */
  terminal: Terminal | undefined;
  /** The count of changes to rights before the question was stored. */
  rightsAt: number;
}

export type Outcome =
  | { status: 'done' | 'stopped' | 'interrupted'; error: null }
  | { status: 'failed'; error: PtylineError };

/** One turn from its question to its end, however that comes. */
export class Answer {
  readonly id: string;
  readonly conversation: StoredConversation;
  /** The turn's ending is stored. Neither promise rejects. */
  readonly ended: Promise<void>;
  /** So is the title, if one follows. */
  readonly done: Promise<void>;
  readonly #relay: Relay;
  readonly #stopper = new AbortController();
  readonly #mandate: Mandate;
  readonly #transcript: Transcript;
  readonly #reach: Reach;
  #outcome: Outcome | null = null;
  /** The conversation's session was in its workspace when the question came. */
  readonly #hadSession: boolean;

  constructor(relay: Relay, start: Start) {
    const { turn, conversation, asker, assistant, follow } = start;
    this.id = turn.id;
    this.conversation = conversation;
    this.#relay = relay;
    this.#mandate = new Mandate(relay, conversation, asker, assistant, this.#stopper.signal);
    this.#transcript = new Transcript(relay, turn, follow, (error) => this.#fail(error));
    this.#reach = new Reach(relay, this.#mandate);
    this.#hadSession = this.#mandate.session !== undefined;
    this.ended = this.#answer(start);
    this.done = this.ended.then(() => this.#entitle(start));
  }

  get answering(): boolean {
    return this.#outcome === null;
  }

  /** The first outcome stands. After the turn's end, it only gives up on the title. */
  end(outcome: Outcome): void {
    this.#outcome ??= outcome;
    this.#stopper.abort(new PtylineError('conflict', 'The answer was stopped.'));
  }

  /** After its asker's rights or its assistant's have changed. */
  recheck(): Promise<void> {
    return this.#mandate.reload().catch((error: unknown) => this.#fail(error));
  }

  sessionChanged({ id, report, workspace }: Placed): void {
    const { sessionId, workspaceId } = this.conversation;
    if (this.#hadSession && id === sessionId && workspace.id !== workspaceId)
      this.#fail(new PtylineError('conflict', `${report.name} was moved to another workspace. Ask about it there.`));
    this.#reach.sessionChanged();
  }

  worksIn(agentId: string, sessionId: string | undefined): boolean {
    return this.#mandate.assistant.actor.id === agentId && this.#reach.has(sessionId);
  }

  #fail(error: unknown): void {
    this.end({ status: 'failed', error: explain(error) });
  }

  async #answer(start: Start): Promise<void> {
    const [relay, mandate, transcript] = [this.#relay, this.#mandate, this.#transcript];
    const left = Math.min(LONGEST_TIMER, mandate.expiresAt - Date.now());
    const expiry = setTimeout(() => this.#fail(mandate.expiry), left);
    const dialogue = new Dialogue(relay, { mandate, transcript, reach: this.#reach }, start);
    try {
      void transcript.begin().then(() => this.#announce());
      if (start.rightsAt !== relay.connections.changes) await mandate.reload();
      await dialogue.hold();
    } catch (error) {
      if (this.answering) this.#fail(error);
    }
    clearTimeout(expiry);
    const { status, error } = (this.#outcome ??= { status: 'done', error: null });
    if (error?.code === 'internal') relay.logger.error({ reason: error.message }, 'an answer failed');
    await this.#reach.leave(status).catch((failure: unknown) => this.#warn(failure));
    await transcript.end({
      status,
      error: error && { code: error.code, message: error.message },
      suggestion: status === 'done' ? suggestionOf(transcript.turn) : null,
      tokens: dialogue.tokens,
    });
    await this.#announce();
  }

  #announce(): Promise<void> {
    const { readers } = this.#relay.assistant;
    return readers
      .inOrder(this.conversation.id, () => readers.announce(this.conversation))
      .catch((error: unknown) => this.#warn(error));
  }

  /** Without one, the start of the question does. A terminal's questions have no one subject. */
  async #entitle({ position }: Start): Promise<void> {
    const { namedBy, origin } = this.conversation;
    if (this.#outcome?.status !== 'done' || namedBy || origin !== 'chat' || position >= NAMED_WITHIN) return;
    await entitle(this.#relay, this.conversation, this.#transcript, this.#stopper.signal).catch(() => undefined);
  }

  #warn(error: unknown): void {
    this.#relay.logger.warn({ reason: toPtylineError(error).message }, 'cannot wind up an answer');
  }
}

/** A command that came before a step was the model's to run, and is no suggestion. */
function suggestionOf({ parts }: Turn): string | null {
  return suggestionIn(answerOf({ parts: parts.slice(parts.findLastIndex(({ type }) => type === 'step') + 1) }));
}
