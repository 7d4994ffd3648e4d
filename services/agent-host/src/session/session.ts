import { PtylineError, toPtylineError, type SessionReport, type Traits, type Vouched } from '@ptyline/protocol';
import type { Logger } from 'pino';
import type { Hello } from '../holder/protocol.ts';
import type { Journal } from '../journal.ts';
import { decodeRecord, type Size } from '../log/records.ts';
import { Questions, type Question } from '../questions/questions.ts';
import { Suggestions } from '../questions/suggestions.ts';
import type { Tip } from '../recording/job.ts';
import { Spool } from '../recording/spool.ts';
import { Remote } from '../remote/remote.ts';
import { Ledger } from '../runs/ledger.ts';
import { Runs } from '../runs/runs.ts';
import type { Settings } from '../settings.ts';
import { Shell } from '../shell/shell.ts';
import { Steps } from '../shell/steps.ts';
import { Announcer } from './announcer.ts';
import { Control, type View } from './control.ts';
import type { Courtesy } from './courtesy.ts';
import { Followers } from './followers.ts';
import type { HolderLink } from './holder-link.ts';
import { InputPath } from './input.ts';
import { SYSTEM } from './lease-state.ts';
import { reportSession, type Problems } from './report.ts';
import { saveStored, type Stored } from './store.ts';
import { Stream } from './stream.ts';
import { Typing } from './typing.ts';

const SAVE_RETRY = 1000;

export interface SessionOptions {
  directory: string;
  stored: Stored;
  holder: { link: HolderLink; hello: Hello } | null;
  settings: Settings;
  journal: Journal;
  courtesy: Courtesy;
  logger: Logger;
  /** The starter's terminal, which answers queries until there is a controlling view. */
  traits?: Traits | undefined;
  /** A relay will take the recording of this session. */
  isShared(stored: Stored): boolean;
  changed(session: Session): void;
  asked(session: Session, question: Question): void;
}

/** One session on its host: it ties the holder, the stream, the lease and the journal together. */
export class Session {
  readonly stored: Stored;
  readonly stream: Stream;
  readonly spool: Spool;
  readonly control: Control;
  readonly input: InputPath;
  readonly typing: Typing;
  readonly ledger: Ledger;
  readonly shell: Shell;
  readonly runs: Runs;
  /** Set where its program runs on an SSH server. */
  readonly remote: Remote | undefined;
  readonly steps = new Steps(this);
  readonly suggestions = new Suggestions(this);
  readonly questions = new Questions(this, (question) => this.#options.asked(this, question));
  readonly directory: string;
  readonly logger: Logger;
  readonly tty: string | null;
  /** Who is ending it, as in "stopped by oncall". */
  ending: string | null = null;
  readonly followers = new Followers();
  readonly #options: SessionOptions;
  readonly #link: HolderLink | null;
  readonly #announcer = new Announcer(() => this.#closed || this.#options.changed(this));
  #traits: Traits;
  /** The last size sent to the holder, which the screen has not always reached yet. */
  #size: Size | null = null;
  #sizedBy: View | undefined;
  readonly #problems: Problems = { log: null, state: null };
  #saveRetry: NodeJS.Timeout | undefined;
  #closed = false;
  #holding: boolean;
  #epoch: number;
  /** The log's end, while the screen has yet to be rebuilt up to there. */
  #adoptedAt: number | null = null;

  constructor(options: SessionOptions) {
    const { directory, stored, holder, settings, logger } = (this.#options = options);
    this.stored = stored;
    this.directory = directory;
    this.logger = logger;
    this.tty = holder?.hello.tty ?? null;
    this.#epoch = stored.lease.epoch;
    this.#link = holder?.link ?? null;
    this.#traits = options.traits ?? {};
    this.#problems.log = holder?.hello.problem ?? null;
    this.spool = new Spool({
      ...{ stored, directory, tip: () => this.#tip(), shared: () => options.isShared(stored) },
      // A holder that could not store its last records goes on trying.
      exit: () => (this.#problems.log && this.#holding ? null : this.stream.exit),
      changed: () => (this.save(false), this.announce()),
      freed: () => this.stream.trim(),
    });
    this.#holding = holder !== null;
    const reply = (text: string): void => this.#link?.send({ type: 'reply' }, Buffer.from(text));
    this.remote = stored.ssh && new Remote(this, stored.ssh, reply);
    this.stream = new Stream(directory, settings, logger, {
      credit: (cursor) => this.#link?.send({ type: 'credit', cursor }),
      givesWay: (now) => options.courtesy.isOwedBy(stored.id, now),
      reply,
      traits: () => (this.#traits = this.control.controllingView?.traits ?? this.#traits),
      changed: () => this.#streamChanged(),
      // Each host reads the log again from the last checkpoint.
      gap: (details) =>
        options.journal.has(stored.id, 'session.gap', this.#cursor) || this.journal(SYSTEM, 'session.gap', details),
      keepFrom: () => this.spool.keepFrom,
      advanced: () => this.spool.grew(),
      record: (record) => (this.remote?.follow(record), this.shell.follow(record)),
    });
    // The journal is ahead where the last host died, or found the disk full, between writing it and storing this.
    stored.typing.journaled = Math.max(stored.typing.journaled, options.journal.bytesTyped(stored.id));
    this.typing = new Typing(stored.typing, holder?.hello.inputBytes, {
      journal: (actor, details) => this.#append(actor, 'session.input', details, 'ok'),
      save: () => this.save(false),
    });
    this.control = new Control(stored, {
      journal: (...event) => this.journal(...event),
      changed: (newEpoch) => this.#controlChanged(newEpoch),
    });
    this.input = new InputPath(this.#link, this.control, this.typing, {
      refused: (actor, receipt) =>
        this.journal(actor, 'session.input', { code: receipt === 'late' ? 'input_late' : 'lease_held' }, 'refused'),
      typed: (actor, ...input) => {
        if (actor.kind !== 'agent') options.courtesy.typed(stored.id, performance.now());
        this.shell.typed(actor, ...input);
      },
      sent: (data) => this.remote?.courier.typed(data),
    });
    this.ledger = new Ledger(directory);
    this.runs = new Runs(this, this.ledger);
    const journaled = options.journal.entries.findLast(
      ({ action, session }) => session?.id === stored.id && /^command\.(start|end)$/.test(action),
    );
    this.shell = new Shell(this, this.ledger, journaled?.session?.cursor ?? -1);
  }

  get id(): string {
    return this.stored.id;
  }

  get alive(): boolean {
    return !this.stream.exit;
  }

  /** The process to look at for what the program is doing. Null if that is on another machine. */
  get ownPid(): number | null {
    return this.remote ? null : this.stored.pid;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Rebuilds the screen and the lease, and goes live. */
  async open(): Promise<void> {
    const hello = this.#options.holder?.hello;
    this.#adoptedAt = hello?.cursor ?? null;
    this.typing.flush();
    this.control.resume(hello?.epoch ?? 0);
    this.#adoptedAt = null;
    await this.stream.replay(hello?.stored ?? Infinity, hello?.cursor ?? 0);
    if (!this.#link) return this.stream.lose();
    this.#link.listen({
      message: (message, data) => {
        const record = message.type === 'record' ? decodeRecord(data)?.record : undefined;
        if (record && this.#problems.log) this.stream.log.remember(record);
        if (record) this.stream.push(record);
        else if (message.type === 'receipt') this.input.receipt(message);
        else if (message.type === 'spool') this.#setProblem('log', message.problem);
      },
      closed: () => void this.#holderGone(),
    });
    await this.settled();
    this.runs.resume();
    this.questions.resume();
    this.remote?.resume();
  }

  /** Resolves once the screen shows the effect of everything sent to the holder so far. */
  async settled(): Promise<void> {
    await this.#link?.sync();
    await this.stream.caughtUp();
  }

  /**
   * Adds text that views see and the program does not. No output comes between the screen that `compose` reads and its
   * text. One call at a time. False if nothing was added.
   */
  async insert(compose: () => string): Promise<boolean> {
    this.stream.credit.hold(true);
    try {
      await this.settled();
      const { cols, rows } = this.stream.screen.size;
      const resizing = this.#size && (this.#size.cols !== cols || this.#size.rows !== rows);
      const text = resizing || !this.#link?.open ? '' : compose();
      if (text) this.#link?.send({ type: 'insert' }, Buffer.from(text));
      return text !== '';
    } finally {
      this.stream.credit.hold(false);
    }
  }

  resize(size: Size): void {
    const { cols, rows } = this.#size ?? this.stream.screen.size;
    if (size.cols === cols && size.rows === rows) return;
    this.#size = { cols: size.cols, rows: size.rows };
    this.#link?.send({ type: 'resize', ...this.#size });
  }

  mustBeAlive(): void {
    if (!this.alive)
      throw new PtylineError(
        'session_ended',
        `The program in ${this.stored.name} has ended. Start it again with: ptyline restart -s ${this.stored.name}`,
      );
  }

  /** An agent does not end a session under a person's hands or a person's command, even its own. */
  mustBeLeftTo(actor: Vouched): void {
    if (actor.kind !== 'agent') return;
    this.control.mustBeLeftTo(actor);
    const author = this.shell.current?.actor;
    if (author?.kind === 'user' || author?.kind === 'guest' || author?.kind === 'local')
      throw new PtylineError(
        'terminal_busy',
        `A command of ${author.name}'s is running in ${this.stored.name}. Leave it to them.`,
      );
  }

  journal(
    actor: Vouched,
    action: string,
    details: Record<string, unknown> = {},
    outcome: 'ok' | 'refused' = 'ok',
  ): void {
    // Typing that is still open came first.
    if (outcome === 'ok') this.typing.flush();
    this.#append(actor, action, details, outcome);
  }

  /** A failure stops nothing: the holder has the epoch too, and a later host frees a lease that it finds outdated. */
  save(flush: boolean): void {
    clearTimeout(this.#saveRetry);
    if (this.#closed) return;
    try {
      saveStored(this.directory, this.stored, flush);
      this.#setProblem('state', null);
    } catch (error) {
      this.#setProblem('state', toPtylineError(error).message);
      this.#saveRetry = setTimeout(() => this.save(true), SAVE_RETRY).unref();
    }
  }

  /** Tells the host's clients, after the answer to the call that made the change. */
  announce(): void {
    this.#announcer.soon();
  }

  /** Like `announce`, for what a program can change many times a second. */
  changed(): void {
    this.#announcer.paced();
  }

  report(): SessionReport {
    return reportSession(this, this.#problems);
  }

  /** Ends its views and its holder. */
  remove(why: PtylineError): void {
    for (const view of this.control.views) view.end(why);
    this.#link?.send({ type: 'quit' });
    this.close();
    this.#holding = false;
  }

  /** Lets go of the session, which keeps running. */
  close(): void {
    this.typing.flush();
    this.#closed = true;
    this.runs.close();
    this.control.close();
    this.stream.close();
    this.#link?.close();
  }

  /** A holder stores a record before it sends it, so the disk may have more. */
  async #holderGone(): Promise<void> {
    await this.stream.caughtUp();
    if (this.alive && !this.#closed) await this.stream.replay(Infinity, Infinity).catch(() => undefined);
    this.#holding = false;
    this.stream.lose();
    this.spool.grew();
  }

  #tip(): Tip {
    const { position, exit, screen, lastAt } = this.stream;
    const logged = exit !== null && (exit.exitCode !== null || exit.signal !== null);
    const time = this.stored.endedAt ? Date.parse(this.stored.endedAt) : lastAt || Date.now();
    return { cursor: position.cursor - (logged ? 1 : 0), offset: position.offset, time, ...screen.size };
  }

  get #cursor(): number {
    return this.#adoptedAt ?? this.stream.position.cursor;
  }

  #append(actor: Vouched, action: string, details: Record<string, unknown>, outcome: 'ok' | 'refused'): void {
    const { id, name, sharedAs } = this.stored;
    this.#options.journal.append(
      { actor, action, details, outcome, session: { id, name, cursor: this.#cursor } },
      sharedAs,
    );
  }

  #controlChanged(newEpoch: boolean): void {
    if (this.#epoch !== this.control.lease.epoch) this.stored.leaseCursor = this.#cursor;
    this.#epoch = this.control.lease.epoch;
    this.save(newEpoch);
    if (newEpoch) this.#link?.send({ type: 'epoch', epoch: this.control.lease.epoch });
    const view = this.control.controllingView;
    if (view && view !== this.#sizedBy) this.resize(view);
    this.#sizedBy = view;
    this.stream.recheck();
    this.announce();
  }

  #streamChanged(): void {
    const { exit, lastAt } = this.stream;
    if (exit && !this.stored.endedAt && !this.#closed) {
      const lost = exit.exitCode === null && exit.signal === null;
      this.stored.endedAt = new Date(lost ? Date.now() : lastAt).toISOString();
      const dropped = this.remote?.ended(exit);
      this.shell.exited(exit, lost ? Date.now() : lastAt, dropped);
      this.journal(SYSTEM, lost ? 'session.lost' : 'session.exit', lost ? {} : { ...exit, dropped });
      this.control.clear();
    } else this.changed();
  }

  #setProblem(kind: keyof Problems, problem: string | null): void {
    if (this.#problems[kind] === problem) return;
    this.#problems[kind] = problem;
    if (kind === 'log' && !problem) this.stream.log.allStored();
    this.spool.grew();
    if (problem) this.logger.warn({ problem }, `cannot store a session's ${kind}`);
    this.announce();
  }
}
