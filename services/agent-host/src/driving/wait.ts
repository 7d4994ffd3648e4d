import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS, PtylineError, type Output, type Parsed } from '@ptyline/protocol';
import { unwrap, type Screen } from '@ptyline/terminal';
import type { Caller } from '../session/control.ts';
import { isAsleep, nestedShell, programsInForeground } from '../session/foreground.ts';
import type { Session } from '../session/session.ts';
import { describeScreen } from './describe.ts';
import { compile, firstMatch } from './patterns.ts';
import { mustBeWritten, Rereading } from './rereading.ts';
import { lastEnter } from './strokes.ts';

/**
 * How long text must stay away, or a prompt stay, to count. A redraw blanks the screen for a moment, and a shell shows
 * a prompt between two commands that were typed ahead.
 */
const STEADY = 100;
/** The least time between two looks. */
const REST = 10;
/**
 * A backlog is searched for this long past the deadline, so that a wait with no time at all still finds what is there.
 * After that only its last bytes are.
 */
const OVERTIME = 1000;
const LAST_LOOK = 16 * 1024;
/** What most prompts end in, before a space. */
const PROMPT_END = /[$#%>❯»λ]$/;

type Input = Parsed<'session.wait'>;
type Outcome = Pick<Output<'session.wait'>, 'met' | 'reason' | 'match' | 'guessed'>;

/** One call of `session.wait`. */
export class Wait {
  readonly #session: Session;
  readonly #input: Input;
  readonly #caller: Caller;
  readonly #signal: AbortSignal | undefined;
  readonly #deadline: number;
  #reading: Rereading | null = null;
  /** An agent that was already out when it began may go on watching. */
  #wasOut: boolean;
  /** The log's cursor at the last look, and since when it has been there. */
  #still = { cursor: -1, since: 0 };
  readonly #heldSince = new Map<'gone' | 'prompt', number>();
  /** When to look again though nothing has changed. */
  #lookAt = Infinity;

  constructor(session: Session, input: Input, caller: Caller, signal: AbortSignal | undefined) {
    [this.#session, this.#input, this.#caller, this.#signal] = [session, input, caller, signal];
    this.#deadline = performance.now() + input.timeoutMs;
    this.#wasOut = session.control.takenOverBy(caller.actor) !== null;
  }

  async run(): Promise<Output<'session.wait'>> {
    const { text, gone, prompt, exit, since, from, settleMs } = this.#input;
    const { stream } = this.#session;
    for (const pattern of gone === undefined ? text : [...text, gone]) compile(pattern);
    const start = since ?? from ?? stream.position.offset;
    mustBeWritten(stream, start);
    if (text.length > 0) await this.#readFrom(start);

    const quiet = (ms: number) => (): Outcome | null => (this.#isQuiet(ms) ? { met: true, reason: 'quiet' } : null);
    const conditional = text.length > 0 || gone !== undefined || prompt || exit;
    const outcome = await this.#until(conditional ? () => this.#look() : quiet(settleMs ?? LIMITS.defaultSettle));
    if (conditional && outcome.met && settleMs) await this.#until(quiet(settleMs));
    return {
      ...describeScreen(this.#session, this.#caller),
      ...outcome,
      ...(this.#reading?.missed && { skipped: true }),
    };
  }

  async #until(look: () => Outcome | null | Promise<Outcome | null>): Promise<Outcome> {
    const { stream, control } = this.#session;
    for (;;) {
      const person = control.takenOverBy(this.#caller.actor);
      if (person && !this.#wasOut)
        throw new PtylineError(
          'taken_over',
          `${person} has taken over the terminal. You can still view it; send nothing until they hand it back.`,
        );
      this.#wasOut = person !== null;
      if (this.#signal?.aborted) throw new PtylineError('timeout', 'The wait was cancelled.');

      const [{ cursor }, { alive }, last] = [stream.position, this.#session, performance.now() >= this.#deadline];
      if (cursor !== this.#still.cursor) this.#still = { cursor, since: performance.now() };
      this.#lookAt = this.#deadline;
      const outcome = await look();
      if (outcome) return outcome;
      if (last) return { met: false, reason: 'timeout' };
      await this.#change(
        () =>
          stream.position.cursor !== cursor ||
          this.#session.alive !== alive ||
          control.takenOverBy(this.#caller.actor) !== person,
      );
    }
  }

  async #change(changed: () => boolean): Promise<void> {
    const { stream } = this.#session;
    let due = false;
    const wake = (): void => {
      due = true;
      stream.recheck();
    };
    await sleep(REST);
    const timer = setTimeout(wake, Math.max(0, this.#lookAt - performance.now()) + 1);
    this.#signal?.addEventListener('abort', wake);
    const open = await stream.until(() => due || this.#signal?.aborted === true || changed());
    clearTimeout(timer);
    this.#signal?.removeEventListener('abort', wake);
    if (!open) throw new PtylineError('host_offline', 'The host let go of the session during the wait. Wait again.');
  }

  async #look(): Promise<Outcome | null> {
    const { gone, prompt, exit } = this.#input;
    // Read first, so that the last of the output is searched before an exit ends the wait.
    const { alive, stream } = this.#session;
    const match = await this.#findText(stream.position.offset);
    if (match) return { met: true, reason: 'text', match };
    if (gone !== undefined && this.#stays('gone', !(await firstMatch([gone], [{ text: this.#screenText() }]))))
      return { met: true, reason: 'gone' };
    if (!alive) return { met: exit, reason: 'exit' };
    return prompt ? this.#findPrompt() : null;
  }

  async #findPrompt(): Promise<Outcome | null> {
    const session = this.#session;
    const { stored } = session;
    const { shell } = session.report();
    if (this.#stays('prompt', shell?.atPrompt === true && this.#logged('mark'))) {
      // On a busy machine the shell may have yet to get to a line that was typed ahead, or its mark to get here.
      const [idle, { cursor }] = [isAsleep(stored.pid), session.shell.state];
      await session.settled();
      if ((idle || this.#hasPassed(this.#deadline)) && session.shell.state.cursor === cursor)
        return { met: true, reason: 'prompt' };
      this.#lookAt = 0;
    }
    if (shell?.atPrompt || !this.#isQuiet(LIMITS.defaultSettle) || !this.#logged('output')) return null;
    const { row, col } = this.#screen.cursor;
    const text = this.#screen.lines[row] ?? '';
    const looksSo = col > text.length && PROMPT_END.test(text);
    return looksSo && (!shell || nestedShell(programsInForeground(stored.pid), stored))
      ? { met: true, reason: 'prompt', guessed: true }
      : null;
  }

  async #findText(end: number): Promise<Outcome['match'] | null> {
    const { text, since } = this.#input;
    for (let reading = this.#reading; reading;) {
      if (performance.now() > this.#deadline + OVERTIME && end - reading.offset > LAST_LOOK) {
        reading = await this.#readFrom(end - LAST_LOOK);
        reading.missed = true;
      }
      await reading.step(end);
      const caughtUp = reading.offset >= end;
      const passages = reading.transcript.take(caughtUp);
      // What shows now need not wait for a backlog.
      if (since === undefined) passages.push({ text: this.#screenText() });
      const match = await firstMatch(text, passages);
      if (match || caughtUp || this.#signal?.aborted) return match;
    }
    return null;
  }

  async #readFrom(offset: number): Promise<Rereading> {
    this.#reading = await Rereading.from(this.#session.stream, offset, 'search', this.#caller.floor);
    if (this.#input.since !== undefined) this.#reading.transcript.begin();
    return this.#reading;
  }

  get #screen(): Screen {
    return this.#session.stream.screenAbove(this.#caller.floor);
  }

  #screenText(): string {
    const lines = unwrap(this.#screen.read());
    return lines.map(({ text }) => text).join('\n');
  }

  /** There is such a record from after `since`, and after the last Enter that a call sent. */
  #logged(type: 'mark' | 'output'): boolean {
    const { log, position } = this.#session.stream;
    const [entered, { since }] = [lastEnter(this.#session), this.#input];
    if (entered === 0 && since === undefined) return true;
    for (const record of since === undefined ? log.records('cursor', entered) : log.records('offset', since))
      if (record.type === type && record.cursor >= entered && record.cursor < position.cursor) return true;
    return false;
  }

  #isQuiet(ms: number): boolean {
    return !this.#session.alive || this.#hasPassed(this.#still.since + ms);
  }

  #stays(what: 'gone' | 'prompt', holds: boolean): boolean {
    if (!holds) this.#heldSince.delete(what);
    else if (!this.#heldSince.has(what)) this.#heldSince.set(what, performance.now());
    const since = this.#heldSince.get(what);
    return since !== undefined && (!this.#session.alive || this.#hasPassed(Math.min(since + STEADY, this.#deadline)));
  }

  /** If it has not, there is another look when it has. */
  #hasPassed(moment: number): boolean {
    if (performance.now() >= moment) return true;
    this.#lookAt = Math.min(this.#lookAt, moment);
    return false;
  }
}
