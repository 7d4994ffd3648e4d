import { EventEmitter } from 'node:events';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { newId, PtylineError, toPtylineError, type RecordingTerms, type Vouched } from '@ptyline/protocol';
import { toName, type Environment } from '@ptyline/system';
import type { Logger } from 'pino';
import type { Journal } from './journal.ts';
import type { Origin } from './launch.ts';
import { directoryToResume, planProgram, type Place, type Program, type Start } from './program.ts';
import type { Question } from './questions/questions.ts';
import { Stopped } from './recording/stopped.ts';
import { Courtesy } from './session/courtesy.ts';
import { HolderLink } from './session/holder-link.ts';
import { FREE, SYSTEM } from './session/lease-state.ts';
import { Session, type SessionOptions } from './session/session.ts';
import { loadStored, saveStored, SPOOL_FORMAT, type Stored } from './session/store.ts';
import { terminate } from './session/terminate.ts';
import type { Settings } from './settings.ts';
import { writeScript } from './shell/injection.ts';

const MOST_SESSIONS = 500;
/** A host starts without a holder that has not answered by then, and adopts it when it does. */
const HOLDER_WAIT = 5000;
/** Characters of a command line in the journal. */
const JOURNALED_COMMAND = 4096;

export interface SessionsOptions {
  directory: string;
  holderScript: string;
  /** The host's local socket. */
  socket: string;
  env: Environment;
  settings: Settings;
  journal: Journal;
  logger: Logger;
}

/** Who starts a session, and what they bring. */
export interface Starter {
  actor: Vouched;
  /** Where this replaces a session, `actor` is vouched for on that one, and this is the same actor on the new one. */
  successor: Vouched | undefined;
  id: string | undefined;
  key: string | null;
  sharedAs: string | null;
  /** From the relay, if the call came through it. */
  terms: RecordingTerms | undefined;
  /** The caller's own directory and environment, if they are on this machine. */
  origin: Origin | undefined;
  /** For a program on an SSH server. */
  plan?: (input: Start, place: Place) => Program;
}

type Ending = 'stopped' | 'replaced' | 'restarted';

/** All of this host's sessions, by name and id. */
export class Sessions extends EventEmitter<{ changed: [Session]; removed: [Session]; asked: [Session, Question] }> {
  readonly stopped: Stopped;
  readonly courtesy: Courtesy = new Courtesy();
  readonly #options: SessionsOptions;
  readonly #sessions = new Map<string, Session>();
  /** For `restart`. They are in memory only, since environments are never stored. */
  readonly #origins = new WeakMap<Session, Origin>();
  readonly #unopened = new Set<string>();
  /** Names that a start in progress has claimed. */
  readonly #starting = new Set<string>();
  readonly #ending = new WeakMap<Session, Promise<void>>();
  /** The enrolment whose relay takes recordings. */
  #recordedAs: string | null = null;

  constructor(options: SessionsOptions) {
    super();
    this.setMaxListeners(0);
    this.#options = options;
    this.stopped = new Stopped({ spoolBytes: this.spoolBytes, logger: options.logger, isShared: this.#isShared });
  }

  get directory(): string {
    return this.#options.directory;
  }

  get spoolBytes(): number {
    return this.#options.settings.spoolBytes;
  }

  /** The logs of other enrolments' sessions wait for no relay. */
  recordAs(hostId: string | null): void {
    if (hostId === this.#recordedAs) return;
    this.#recordedAs = hostId;
    for (const session of this.all) session.announce();
    this.stopped.review();
  }

  readonly #isShared = ({ sharedAs }: Stored): boolean => sharedAs !== null && sharedAs === this.#recordedAs;

  /** The ids of those that `adopt` has left alone or still waits for. */
  unopened(): string[] {
    return [...this.#unopened];
  }

  get scrollback(): number {
    return this.#options.settings.scrollback;
  }

  get all(): Session[] {
    return [...this.#sessions.values()].sort((a, b) => a.stored.createdAt.localeCompare(b.stored.createdAt));
  }

  /** Adopts what earlier hosts left. A session that cannot be read is left alone, and costs no other. */
  async adopt(): Promise<void> {
    const { directory, logger } = this.#options;
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    await Promise.all(
      readdirSync(directory).map(async (id) => {
        const leave = (error: unknown): void =>
          logger.error(`Session ${id} is left as it is. ${toPtylineError(error).message}`);
        try {
          if (/^s_[\w-]{1,62}$/.test(id)) this.#unopened.add(id);
          const stored = loadStored(join(directory, id));
          if (!stored || stored.stopped) this.#unopened.delete(id);
          if (!stored) return;
          if (stored.stopped) return this.stopped.adopt(stored, join(directory, id));
          if (stored.damage) logger.warn({ session: id }, stored.damage);
          const holder = HolderLink.adopt(join(directory, id));
          const opened = holder.then((found) => this.#open(stored, found)).catch(leave);
          const answered = await Promise.race([
            holder.then(
              () => true,
              () => true,
            ),
            sleep(HOLDER_WAIT, false, { ref: false }),
          ]);
          if (answered) await opened;
          else logger.warn(`The holder of session ${id} does not answer. The session is listed again when it does.`);
        } catch (error) {
          leave(error);
        }
      }),
    );
  }

  get(id: string): Session | undefined {
    return this.#sessions.get(id);
  }

  named(name: string): Session | undefined {
    return [...this.#sessions.values()].find(({ stored }) => stored.name === name);
  }

  lookUp(ref: string | undefined): Session | undefined {
    return ref === undefined ? undefined : (this.get(ref) ?? this.named(ref));
  }

  find(ref: string): Session {
    const session = this.lookUp(ref);
    if (!session)
      throw new PtylineError('not_found', `There is no session "${ref}" on this machine. List them with: ptyline ls`);
    return session;
  }

  startedUnder(key: string | null): Session | undefined {
    return key === null ? undefined : this.all.find(({ stored }) => stored.startKey === key);
  }

  /** `replaces` is a live session that the starter may stop. */
  async start(input: Start, starter: Starter, replaces?: Session, restart = false): Promise<Session> {
    const repeat = this.startedUnder(starter.key);
    if (repeat) return repeat;
    const id = starter.id ?? newId('s');
    const directory = join(this.#options.directory, id);
    const place = { ...this.#options, id, directory };
    const program = starter.plan?.(input, place) ?? planProgram(input, starter.origin, place);
    const { command, injection, launch, remote } = program;
    const { cwd } = remote ?? launch;

    const name = input.name ?? this.#unusedName(remote?.name ?? toName(basename(launch.file), 'session'));
    const previous = this.#takeName(name, replaces, 'Attach to it, choose another name, or start with --replace.');
    if (!previous && this.#sessions.size + this.#starting.size >= MOST_SESSIONS) {
      throw new PtylineError('busy', `A host has at most ${MOST_SESSIONS} sessions. Stop some, ended ones too.`);
    }
    const how = restart ? 'restarted' : 'replaced';
    previous?.mustBeLeftTo(starter.actor);
    const stored: Stored = {
      format: SPOOL_FORMAT,
      id,
      name,
      command,
      cwd,
      term: input.term,
      shell: injection?.shell,
      ssh: remote?.ssh,
      strict: launch.strict,
      pid: null,
      createdAt: new Date().toISOString(),
      endedAt: null,
      owner: restart && previous ? previous.stored.owner : (starter.successor ?? starter.actor),
      sharedAs: starter.sharedAs,
      startKey: starter.key,
      restarts: restart ? (previous?.id ?? null) : null,
      lease: FREE,
      leaseCursor: 0,
      views: [],
      typing: { journaled: 0, open: null },
    };
    mkdirSync(directory, { mode: 0o700 });
    this.#starting.add(name);
    try {
      // This fails on a full disk before the session that it replaces is touched.
      saveStored(directory, stored, false);
      if (injection) writeScript(injection);
      remote?.write();
      if (previous) await this.#end(previous, starter.actor, how);
      const holder = await HolderLink.start(this.#options.holderScript, directory, launch);
      if (previous) await this.stop(previous, starter.actor, how);
      const session = await this.#open(stored, holder, input.traits, (opened) => {
        if (starter.terms) opened.spool.hear(starter.terms, 0);
        opened.journal(starter.successor ?? starter.actor, restart ? 'session.restart' : 'session.start', {
          command: command.join(' ').slice(0, JOURNALED_COMMAND),
          cwd,
          ...(remote && { profile: remote.ssh.name, target: remote.ssh.target }),
        });
      });
      this.#origins.set(session, program.origin);
      return session;
    } catch (error) {
      rmSync(directory, { recursive: true, force: true });
      throw error;
    } finally {
      this.#starting.delete(name);
    }
  }

  restart(session: Session, starter: Starter, lastDirectory = false): Promise<Session> {
    const { name, command, term, owner, sharedAs } = session.stored;
    const last = session.shell.state.cwd;
    const cwd =
      (lastDirectory && (session.remote ? last : directoryToResume(session.stored, last))) || session.stored.cwd;
    if (session.stored.erased)
      throw new PtylineError(
        'conflict',
        `Part of the command of ${name} was erased, so it cannot be restarted. Start it with: ptyline start -s ${name} --replace`,
      );
    const remembered = this.#origins.get(session);
    // Whoever restarts someone else's session must not give it their own environment.
    const own = owner.kind === 'local' || owner.id === starter.actor.id;
    const input = { name, command, cwd, term, ...session.stream.screen.size, env: remembered?.env ?? {} };
    return this.start(
      input,
      { ...starter, sharedAs, origin: remembered ?? (own ? starter.origin : undefined) },
      session,
      true,
    );
  }

  /** Someone who could not control an ended session wants its name. It gets another, and keeps its output. */
  setAside(session: Session): void {
    this.#setName(session, this.#unusedName(session.stored.name.slice(0, 56)), SYSTEM);
  }

  async rename(session: Session, name: string, actor: Vouched): Promise<void> {
    if (name === session.stored.name) return;
    const previous = this.#takeName(name, undefined, 'Choose another name.');
    this.#setName(session, name, actor);
    if (previous) await this.stop(previous, actor, 'replaced');
  }

  async stop(session: Session, actor: Vouched, how: Ending = 'stopped'): Promise<void> {
    await this.#end(session, actor, how);
    await session.followers.finished();
    if (!this.#sessions.delete(session.id)) return;
    session.remove(new PtylineError('session_ended', `${session.stored.name} was ${session.ending}.`));
    this.stopped.keep(session.spool);
    this.emit('removed', session);
  }

  #end(session: Session, actor: Vouched, how: Ending): Promise<void> {
    if (!this.#ending.has(session)) {
      // Any operator may take the name of an ended session, so that is not done on their authority.
      if (how === 'replaced' && !session.alive)
        session.journal(SYSTEM, 'session.stop', { reason: 'its name was taken' });
      else session.journal(actor, 'session.stop', how === 'stopped' ? {} : { reason: how });
      session.ending = `${how} by ${actor.name}`;
      this.#ending.set(session, terminate(session));
    }
    return this.#ending.get(session) ?? Promise.resolve();
  }

  /** The session that now has the name, and is to give it up. */
  #takeName(name: string, replaces: Session | undefined, advice: string): Session | undefined {
    const previous = this.named(name);
    if (this.#starting.has(name) || (previous?.alive && previous !== replaces)) {
      throw new PtylineError('conflict', `A session named ${name} is already running on this host. ${advice}`);
    }
    return previous;
  }

  #setName(session: Session, name: string, actor: Vouched): void {
    const from = session.stored.name;
    session.stored.name = name;
    session.save(true);
    session.journal(actor, 'session.rename', { from, to: name });
    session.announce();
  }

  #unusedName(base: string): string {
    for (let number = 1; ; number++) {
      const name = number === 1 ? base : `${base}-${number}`;
      if (!this.named(name) && !this.#starting.has(name)) return name;
    }
  }

  async #open(
    stored: Stored,
    holder: SessionOptions['holder'],
    traits?: SessionOptions['traits'],
    created?: (session: Session) => void,
  ): Promise<Session> {
    const { directory, settings, journal, logger } = this.#options;
    stored.pid = holder?.hello.pid ?? stored.pid;
    const session = new Session({
      courtesy: this.courtesy,
      stored,
      holder,
      traits,
      settings,
      journal,
      directory: join(directory, stored.id),
      logger: logger.child({ session: stored.id }),
      isShared: this.#isShared,
      changed: (changed) => this.#sessions.has(changed.id) && this.emit('changed', changed),
      asked: (asker, question) => this.emit('asked', asker, question),
    });
    created?.(session);
    await session.open().catch((error: unknown) => {
      // A holder whose host gives no credit would pause its program for good.
      session.close();
      throw error;
    });
    this.#sessions.set(stored.id, session);
    this.#unopened.delete(stored.id);
    this.emit('changed', session);
    return session;
  }
}
