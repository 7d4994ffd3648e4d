import { hasCode, RELAY_CALLS, toPtylineError, type Peer, type Progress, type Vouched } from '@ptyline/protocol';
import { inert } from '@ptyline/terminal';
import { Prose } from '@ptyline/terminal/prose';
import type { Session } from '../session/session.ts';
import type { Entered } from '../shell/authors.ts';
import { TAKE_UP, type Comment } from '../shell/comments.ts';
import { faint, Inset } from './inset.ts';
import { Insets } from './insets.ts';
import { isOneLine, type Suggestion } from './suggestions.ts';

/** Longer lines are hard to read. */
const WIDEST = 120;
/** The relay gives up on a stalled model long before this. */
const LONGEST_ANSWER = 3_600_000;
const SAYS = {
  inserted: 'Enter runs it, Backspace edits it, Ctrl-C drops it.',
  offered: `Enter ${TAKE_UP} at an empty prompt to put the command on your line.`,
  takenBack: `The command was taken back for other typing. Enter ${TAKE_UP} to get it again.`,
  stopped: 'Stopped.',
  replaced: 'Stopped for the next question.',
  noRelay: 'Cut off: the link to the relay dropped. The chat panel has what was answered.',
  noHost: 'Cut off: the host restarted. The chat panel has what was answered.',
};

export interface Question extends Entered {
  text: string;
  /** The shell reported only its start. */
  cut: boolean;
  /** The lease's epoch, and the cursor of the line's mark. */
  epoch: number;
  cursor: number;
}

interface Answer {
  inset: Inset;
  prose: Prose;
  call: AbortController;
  /** The relay has taken the question. Until then it may be a plain comment, of which nothing is said. */
  begun: boolean;
}

/** A session's `#` questions. One is answered at a time, and the shell waits for none. */
export class Questions {
  readonly #session: Session;
  readonly #insets: Insets;
  readonly #asked: (question: Question) => void;
  #answer: Answer | null = null;

  /** `asked` calls `send` if the session has a relay. */
  constructor(session: Session, asked: (question: Question) => void) {
    this.#session = session;
    this.#insets = new Insets(session);
    this.#asked = asked;
  }

  /** Takes over from an earlier host. */
  resume(): void {
    if (!this.#session.shell.state.answering) return;
    const inset = Inset.abandoned();
    inset.end(this.#wrapped(`assistant: ${SAYS.noHost}`));
    this.#insets.show(inset);
  }

  /** The shell has taken a comment at its first prompt. A host that reads the mark again knows of nobody who typed it. */
  entered(comment: Comment, entered: Entered | undefined, cursor: number): void {
    if (!entered || entered.actor.kind === 'agent') return;
    const line = { ...comment, ...entered, epoch: this.#session.control.lease.epoch, cursor };
    const { shell, suggestions } = this.#session;
    const { suggestion } = shell.state;
    if (comment.text) return entered.actor.warrant ? this.#asked(line) : undefined;
    if (suggestion?.stage === 'offered') void this.#fill(line, () => suggestions.insert(line.actor, suggestion));
  }

  send(question: Question, relay: Peer): void {
    this.#stop(SAYS.replaced);
    const prose = new Prose({ cols: this.#cols, colour: true });
    const answer = (this.#answer = { inset: new Inset(), prose, call: new AbortController(), begun: false });
    const input = { session: this.#session.id, actor: question.actor, question: question.text, cut: question.cut };
    const progress = (news: Progress): void => this.#progress(answer, question.actor, news);
    relay
      .call('question', input, { progress, signal: answer.call.signal, timeout: LONGEST_ANSWER })
      .then((output) => this.#answered(answer, question, RELAY_CALLS.question.output.parse(output)))
      .catch((error: unknown) => {
        const silent = !answer.begun && (!relay.open || hasCode(error, 'unknown_method'));
        this.#end(answer, silent ? null : relay.open ? toPtylineError(error).message : SAYS.noRelay);
      });
  }

  /** While a command runs, Ctrl-C is that command's. */
  interrupted(): void {
    if (this.#session.shell.state.phase !== 'running') this.#stop(SAYS.stopped);
  }

  commandStarted(): void {
    this.#insets.overtake();
  }

  #stop(why: string): void {
    const answer = this.#answer;
    if (answer) this.#end(answer, answer.begun ? why : null);
    answer?.call.abort();
  }

  #progress(answer: Answer, asker: Vouched, { status, message = '' }: Progress): void {
    if (answer !== this.#answer) return;
    const { control, shell } = this.#session;
    if (!answer.begun && shell.state.suggestion) shell.remember({ suggestion: null });
    // Someone who asked by a call has no view to keep their lease alive.
    if (control.lease.holder?.actor.id === asker.id) control.apply({ type: 'active' });
    answer.begun = true;
    answer.prose.cols = this.#cols;
    if (status === 'text') answer.inset.add(answer.prose.add(message));
    if (status === 'notice') answer.inset.add(`${answer.prose.end()}${this.#wrapped(message).join('\n')}\n`);
    this.#insets.show(answer.inset);
  }

  async #answered(
    answer: Answer,
    question: Question,
    { ending, suggestion }: { ending: string | null; suggestion: Suggestion | null },
  ): Promise<void> {
    if (!suggestion || answer !== this.#answer) return this.#end(answer, ending);
    this.#answer = null;
    answer.inset.add(answer.prose.end());
    this.#insets.show(answer.inset);
    const { shell, suggestions } = this.#session;
    const offer = (): void => shell.remember({ suggestion: { ...suggestion, stage: 'offered' } });
    const volunteer = (): Promise<boolean> =>
      suggestions.volunteer(question.actor, suggestion, () => (offer(), this.#say(SAYS.takenBack)));
    const inserted = isOneLine(suggestion.command) && (await this.#fill(question, volunteer));
    if (!inserted) offer();
    answer.inset.end(this.#wrapped(inserted ? SAYS.inserted : SAYS.offered));
    this.#insets.show(answer.inset);
  }

  /** At the prompt after their line, unless anything was typed since or the lease is not the one that they had. */
  async #fill({ actor, inputs, epoch, cursor }: Question, insert: () => Promise<boolean>): Promise<boolean> {
    const { shell, stream, control, runs } = this.#session;
    const untouched = (): boolean =>
      shell.authors.inputs === inputs &&
      control.lease.epoch === epoch &&
      control.lease.holder?.actor.id === actor.id &&
      !runs.active &&
      this.#session.alive;
    const prompted = (): boolean => shell.state.phase === 'prompt' && shell.state.cursor > cursor;
    await stream.until(() => !untouched() || prompted() || shell.state.phase === 'off');
    return untouched() && prompted() && !this.#session.closed && insert().catch(() => false);
  }

  #say(message: string): void {
    const inset = new Inset();
    inset.end(this.#wrapped(message));
    this.#insets.show(inset);
  }

  #end(answer: Answer, why: string | null): void {
    if (answer !== this.#answer) return;
    this.#answer = null;
    answer.inset.add(answer.prose.end());
    answer.inset.end(why === null ? [] : this.#wrapped(`assistant: ${why}`));
    this.#insets.show(answer.inset);
  }

  #wrapped(message: string): string[] {
    const prose = new Prose({ cols: this.#cols, colour: false });
    return (prose.add(inert(message)) + prose.end()).trimEnd().split('\n').map(faint);
  }

  get #cols(): number {
    return Math.min(WIDEST, this.#session.stream.screen.size.cols);
  }
}
