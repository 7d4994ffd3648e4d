import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Vouched } from '@ptyline/protocol';
import { replaceFile } from '@ptyline/system';
import { paste, PASTE_START, printable } from '@ptyline/terminal';
import { newWriter } from '../runs/runs.ts';
import type { Session } from '../session/session.ts';
import { FILL_FILE } from '../shell/injection.ts';
import { isEditOf } from './likeness.ts';

/** The scripts bind this key to putting the file's command on an empty line. It is Ctrl-Alt-Shift-F11. */
const FILL_KEY = Buffer.from('\x1b[23;8~');
const FILL_WAIT = 10_000;
const KILL_LINE = 0x15;
/** Milliseconds by which an input's time may be too early, and after which its link counts as stalled both ways. */
const LINK = { clockError: 50, stalled: 1000 };

/** A command, and who suggested it as the relay vouches for them. */
export interface Suggestion {
  command: string;
  by: Vouched;
}

/** `killed`: it was on the line, and Ctrl-U has been pressed since. */
export type HeldSuggestion = Suggestion & { stage: 'offered' | 'inserted' | 'killed' };

export type Credit = Vouched & { edited: boolean };

export const isOneLine = (command: string): boolean => printable(command) === command;

/** A client's idea of our clock lags by the link's usual delay, so `at` is also the time of the screen that it showed. */
const typedBlind = (at: number, shownAt: number): boolean =>
  at + LINK.clockError < shownAt || performance.now() - at > LINK.stalled;

/** Added to a command, a next question would run it. */
const startsQuestion = (data: Uint8Array): boolean =>
  Buffer.from(data.subarray(0, 8)).toString().replace(PASTE_START, '').startsWith('#');

/** Puts suggested commands on a session's input line, and knows whether the command that starts is one of them. */
export class Suggestions {
  readonly #session: Session;
  #filling: { id: string; suggestion: Suggestion; taken?: boolean } | null = null;
  /** A command that went on the line unasked, with no input since. `shownAt` is when the shell took it. */
  #unasked: { shownAt: number; takeBack(): void } | null = null;

  constructor(session: Session) {
    this.#session = session;
  }

  /** For the lease's holder, at a prompt. False if the line is not empty. Whatever would hide goes there as an escape. */
  async insert(actor: Vouched, { command: given, by }: Suggestion): Promise<boolean> {
    const { shell, stream, input, directory } = this.#session;
    const suggestion = { command: given.replace(/[^\t\n]+/g, printable), by };
    if (!shell.state.fills) return this.#paste(actor, suggestion);
    if (this.#filling) return false;
    const path = join(directory, FILL_FILE);
    const filling: { id: string; suggestion: Suggestion; taken?: boolean } = { id: randomUUID(), suggestion };
    this.#filling = filling;
    try {
      replaceFile(path, `${filling.id}\0${suggestion.command}\0`, false);
      if ((await input.fromCall(actor, newWriter(), FILL_KEY)) === 'written')
        await stream.until(() => filling.taken !== undefined, FILL_WAIT);
      return filling.taken === true;
    } finally {
      this.#filling = null;
      rmSync(path, { force: true });
    }
  }

  /**
   * Inserts a one-line command that the person does not expect. If the next input was typed before it could be seen, is
   * an agent's or starts a question, the line is cleared first: this gives false, or has given true and calls `takenBack`.
   */
  async volunteer(actor: Vouched, suggestion: Suggestion, takenBack: () => void): Promise<boolean> {
    const inserting = this.insert(actor, suggestion);
    let [inserted, crossed] = [false, false];
    const takeBack = (): void => {
      crossed = true;
      if (this.#filling) this.#filling.taken ??= false;
      if (inserted) takenBack();
    };
    this.#unasked = { shownAt: Infinity, takeBack };
    inserted = (await inserting.catch(() => false)) && !crossed;
    if (!inserted) this.#unasked = null;
    return inserted;
  }

  /** The shell's answer to the key. */
  filled(id: string, taken: boolean): void {
    if (this.#filling?.id !== id || this.#filling.taken !== undefined) return;
    this.#filling.taken = taken;
    if (taken) this.#hold(this.#filling.suggestion, 'inserted');
  }

  /** Before the input is sent. */
  typed(actor: Vouched, data: Uint8Array, at: number): void {
    const unasked = this.#unasked;
    this.#unasked = null;
    if (unasked && (typedBlind(at, unasked.shownAt) || actor.kind === 'agent' || startsQuestion(data))) {
      void this.#session.input.forRun(actor, newWriter(), Uint8Array.of(KILL_LINE));
      unasked.takeBack();
    }
    const { suggestion } = this.#session.shell.state;
    if (suggestion?.stage === 'inserted' && data.includes(KILL_LINE)) this.#hold(suggestion, 'killed');
  }

  /** The line is gone. */
  drop(): void {
    const { shell } = this.#session;
    this.#unasked = null;
    if (shell.state.suggestion && shell.state.suggestion.stage !== 'offered') shell.remember({ suggestion: null });
  }

  /** For a command that was entered at the prompt. */
  creditFor(command: string): Credit | undefined {
    const { suggestion } = this.#session.shell.state;
    this.drop();
    if (!suggestion || suggestion.stage === 'offered') return undefined;
    if (command.trim() === suggestion.command) return { ...suggestion.by, edited: false };
    const edited = suggestion.stage === 'inserted' && isEditOf(suggestion.command, command.trim());
    return edited ? { ...suggestion.by, edited } : undefined;
  }

  /** A shell that an earlier release started has no key for this. In a paste, no character is a key of its editor. */
  async #paste(actor: Vouched, suggestion: Suggestion): Promise<boolean> {
    const { stream, input } = this.#session;
    if (!stream.screen.inputModes.bracketedPaste) return false;
    const receipt = await input.fromCall(actor, newWriter(), Buffer.from(paste(suggestion.command, true)));
    if (receipt === 'written') this.#hold(suggestion, 'inserted');
    return receipt === 'written';
  }

  #hold(suggestion: Suggestion, stage: HeldSuggestion['stage']): void {
    if (this.#unasked) this.#unasked.shownAt = performance.now();
    this.#session.shell.remember({ suggestion: { ...suggestion, stage } });
  }
}
