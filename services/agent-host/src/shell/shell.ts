import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionReport, Vouched } from '@ptyline/protocol';
import { isReport } from '@ptyline/terminal';
import type { Exit, LogRecord } from '../log/records.ts';
import { PromptShape } from '../questions/prompt-shape.ts';
import type { Ledger, ShellState, StoredCommand, StoredRun } from '../runs/ledger.ts';
import { plain } from '../session/control-report.ts';
import { SYSTEM } from '../session/lease-state.ts';
import type { Session } from '../session/session.ts';
import { Authors } from './authors.ts';
import { readComment, type Comment } from './comments.ts';
import { SCRIPT_DIRECTORY } from './injection.ts';
import { readMark, type Mark } from './marks.ts';
import { RecentOutput } from './recent-output.ts';

/** Characters of a command in the journal and the list, and in a session's report. */
const LONGEST = { listed: 8192, reported: 1024 };
/** A shell that has been quiet at its prompt for this long has read all that was typed ahead. */
const IDLE = 500;
/** Output that comes later than this after a key or a prompt is not its echo. */
const ECHO = 200;
/** Ctrl-C, also as the keyboard protocols that fish 4 asks for send it. */
const INTERRUPT = /\x03|\x1b\[(99;5u|27;5;99~)/;

/** What a session's shell is doing, as its marks tell it. Each mark counts once, however many hosts read the log. */
export class Shell {
  recent!: RecentOutput;
  readonly authors = new Authors();
  prompt!: PromptShape;
  /** When there was last any input, output or mark. */
  activeAt = performance.now();
  /** Something other than typing has written at this prompt, such as a background job, so its cursor says nothing. */
  overwritten = false;
  /** When the prompt came, or was last typed at. */
  #promptedAt = 0;
  readonly #session: Session;
  readonly #ledger: Ledger;
  /** A host that was killed may have journaled a mark and not stored it. This is the cursor of the last it journaled. */
  readonly #journaled: number;
  #current: StoredCommand | undefined;
  #scriptRemoved = false;

  constructor(session: Session, ledger: Ledger, journaled: number) {
    this.#session = session;
    this.#ledger = ledger;
    this.identify();
    this.#journaled = journaled;
    this.#current = [...ledger.commands.values()].findLast(({ endedAt }) => endedAt === null);
  }

  /** Again for a shell on an SSH server, which is known only by its first mark. */
  identify(): void {
    const name = this.#session.stored.shell?.name;
    [this.recent, this.prompt] = [new RecentOutput(name === 'zsh'), new PromptShape(name)];
  }

  get state(): ShellState {
    const { cwd, shell } = this.#session.stored;
    const phase = shell ? 'starting' : 'off';
    return this.#ledger.shell ?? { cursor: -1, phase, cwd, home: '', column: 0, text: '', typist: null, typed: false };
  }

  get current(): StoredCommand | undefined {
    return this.#current;
  }

  report(): Pick<SessionReport, 'shell' | 'running' | 'runningFrom'> {
    const { stored, alive, runs } = this.#session;
    const { phase, cwd } = this.state;
    const command = this.#current;
    const atPrompt = alive && phase === 'prompt' && !this.authors.entered && !runs.active;
    return {
      shell: stored.shell && phase !== 'off' ? { name: stored.shell.name, atPrompt, cwd } : null,
      runningFrom: command?.id,
      running: command
        ? {
            command: command.command.slice(0, LONGEST.reported),
            actor: plain(command.actor),
            runId: command.runId,
            startedAt: command.startedAt,
          }
        : null,
    };
  }

  /** For all input but a run's own key. */
  typed(actor: Vouched, data: Uint8Array, at: number, ofScript?: boolean): void {
    const { phase, typist, typed } = this.state;
    const { stored, questions, suggestions } = this.#session;
    const keys = Buffer.from(data.subarray(0, 64)).toString();
    if (!stored.shell || isReport(keys)) return;
    suggestions.typed(actor, data, at);
    if (INTERRUPT.test(keys)) questions.interrupted();
    // fish wipes its line and shows no new prompt.
    if (INTERRUPT.test(keys) && phase === 'prompt' && !this.authors.entered) suggestions.drop();
    if (phase === 'prompt' && performance.now() - this.activeAt > IDLE) this.authors.idled();
    this.activeAt = performance.now();
    this.#prompted();
    this.authors.typed(actor, data, phase === 'prompt' || phase === 'entered', ofScript);
    const known = typist?.id === actor.id && typist.kind === actor.kind;
    if (!known || !typed) this.#set({ typist: actor, typed: true });
    if (!known) this.#session.runs.save();
  }

  remember(change: Pick<ShellState, 'answering' | 'suggestion'>): void {
    this.#set(change);
    this.#session.runs.save();
  }

  /** Takes each record of the log, once the screen shows what came before it. */
  follow(record: LogRecord): void {
    this.activeAt = performance.now();
    if (record.type === 'output') {
      this.overwritten ||= this.activeAt - this.#promptedAt > ECHO;
      this.prompt.output(record.data);
      return this.recent.add(record);
    }
    if (record.type !== 'mark') return;
    this.#removeScript();
    const mark = readMark(record.data);
    if (mark) this.prompt.mark(mark, this.#session.stream.screen);
    if (!mark || record.cursor <= this.state.cursor) return;
    this.#apply(mark, record);
    this.#set({ cursor: record.cursor });
    this.#changed();
  }

  /** The shell's process has ended, and a command in progress with it. Or the link to it has `dropped`. */
  exited({ exitCode, signal }: Exit, time: number, dropped?: string): void {
    const how = signal ? `was killed by ${signal}` : exitCode === null ? 'was lost' : 'ended';
    this.#removeScript();
    this.#abandon(dropped ? null : exitCode, time, dropped ?? `The session ${how} first.`);
    this.#changed();
  }

  /** Its process has become another shell, which sends no marks. */
  replaced(by: string): void {
    this.#abandon(null, Date.now(), `The shell was replaced by ${by}, which does not report commands.`);
    this.#set({ phase: 'off' });
    this.#changed();
  }

  #prompted(): void {
    [this.#promptedAt, this.overwritten] = [performance.now(), false];
  }

  #abandon(exitCode: number | null, time: number, reason: string): void {
    const { runs, stream } = this.#session;
    this.#end({ ...stream.position, time }, exitCode, reason);
    if (runs.active) runs.lose(runs.active, reason);
  }

  #apply(mark: Mark, record: LogRecord): void {
    const { runs, stream, suggestions } = this.#session;
    const { phase, text } = this.state;
    switch (mark.type) {
      case 'off':
        return this.#set({ phase: 'off' });
      case 'prompt':
        this.#end(record, null, 'The shell did not report its end.');
        this.authors.prompted();
        this.#prompted();
        suggestions.drop();
        this.#set({ phase: 'drawing', text: '', typed: this.authors.pending });
        return this.#set({ cwd: mark.cwd, home: mark.home, fills: mark.fills });
      case 'drawn':
        // It comes again whenever the prompt is redrawn, also just after Enter.
        if (phase === 'drawing' || phase === 'prompt') this.#set({ phase: 'prompt', column: stream.screen.cursor.col });
        return;
      case 'line':
        this.#set({ phase: 'entered', text: `${text}${mark.text}\n`.slice(0, LONGEST.listed) });
        return void (phase !== 'entered' && this.#takeComment(mark.text, record));
      case 'filled':
      case 'kept':
        return suggestions.filled(mark.id, mark.type === 'filled');
      case 'more':
        return this.#set({ phase: 'entered' });
      case 'accept':
        this.#set({ phase: 'entered', cwd: mark.cwd, typed: false });
        return runs.accepted(mark.runId, mark.cwd);
      case 'refuse':
        this.#set({ cwd: mark.cwd });
        return runs.refused(mark.runId);
      case 'start':
        this.#end(record, null, 'The shell did not report its end.');
        // fish starts even a comment. One that it reported only the start of may have commands after it.
        if (this.#session.stored.shell?.name === 'fish' && this.#takeComment(mark.text ?? '', record)?.cut === false)
          return this.#set({ phase: 'entered' });
        this.#set({ phase: 'running', cwd: mark.cwd ?? this.state.cwd });
        return this.#start(record, mark.text ?? text.replace(/\n$/, ''));
      case 'end': {
        // The shell starts nothing for a line that it cannot parse.
        if (!this.#current && runs.active?.accepted) this.#start(record, '');
        this.#set({ phase: 'between', cwd: mark.cwd });
        const offset = record.offset - (mark.eol === null ? 0 : this.recent.sinceEolMark(mark.eol));
        return this.#end({ ...record, offset }, mark.exitCode, null);
      }
    }
  }

  #takeComment(line: string, { cursor }: LogRecord): Comment | null {
    const { runs, questions } = this.#session;
    const comment = runs.active?.accepted ? null : readComment(line);
    if (comment) questions.entered(comment, this.authors.takeComment(line), cursor);
    return comment;
  }

  #start({ cursor, offset, time }: LogRecord, text: string): void {
    const { runs, questions, suggestions } = this.#session;
    const run: StoredRun | undefined = runs.active?.accepted ? runs.active : undefined;
    const suggestedBy = run ? run.suggestedBy && { ...run.suggestedBy, edited: false } : suggestions.creditFor(text);
    questions.commandStarted();
    const command = {
      id: cursor,
      command: (run?.command ?? text).slice(0, LONGEST.listed),
      cwd: run?.cwd ?? this.state.cwd,
      actor: run?.actor ?? this.authors.take(text) ?? this.state.typist ?? SYSTEM,
      runId: run?.runId ?? null,
      ...(suggestedBy && { suggestedBy }),
      startedAt: new Date(time).toISOString(),
      endedAt: null,
      exitCode: null,
      offset,
      endOffset: null,
      ...(this.#session.spool.pausedAt(cursor) && { withheld: true as const }),
    };
    this.#current = command;
    this.#ledger.change({ command, ...(run && { run: { runId: run.runId, offset } }) });
    if (run) this.recent.keepFrom(offset);
    this.#journal('command.start', command, cursor);
  }

  #end(at: Pick<LogRecord, 'cursor' | 'offset' | 'time'>, exitCode: number | null, ifUnknown: string | null): void {
    const command = this.#current;
    if (!command) return;
    const end = { endedAt: new Date(at.time).toISOString(), exitCode, endOffset: Math.max(command.offset, at.offset) };
    this.#current = undefined;
    this.#ledger.change({ command: { id: command.id, ...end } });
    this.#journal('command.end', { ...command, ...end }, at.cursor);
    this.#session.steps.clear();
    if (command.runId) this.#session.runs.ended(command.runId, { ...end, cwd: this.state.cwd }, ifUnknown);
  }

  #journal(action: string, { id: _id, actor, ...details }: StoredCommand, cursor: number): void {
    const known = Object.entries({ ...details, ...(details.withheld && { command: '', cwd: '' }) }).filter(
      ([name, value]) => value !== null || (name === 'exitCode' && details.endedAt),
    );
    if (cursor > this.#journaled) this.#session.journal(actor, action, Object.fromEntries(known));
  }

  #set(change: Partial<ShellState>): void {
    this.#ledger.change({ shell: { ...this.state, ...change } });
  }

  #changed(): void {
    this.#session.runs.save();
    this.#session.changed();
  }

  /** It holds the secret. */
  #removeScript(): void {
    if (!this.#scriptRemoved) rmSync(join(this.#session.directory, SCRIPT_DIRECTORY), { recursive: true, force: true });
    this.#scriptRemoved = true;
  }
}
