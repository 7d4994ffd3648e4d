import { createHash, randomInt } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { newRunId, PtylineError, toPtylineError, type Call, type Parsed, type Run } from '@ptyline/protocol';
import { replaceFile } from '@ptyline/system';
import { keyOf } from '../calls/handlers.ts';
import { WRITE_REFUSALS } from '../driving/strokes.ts';
import { plain } from '../session/control-report.ts';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';
import { REQUEST_FILE } from '../shell/injection.ts';
import { newRun, type Ledger, type StoredRun } from './ledger.ts';
import { halfTyped, movedSinceApproval, prepare, type Prepared } from './readiness.ts';

export type Request = Omit<Parsed<'run.start'>, 'session'>;

/** The scripts bind this key to taking the run from the request file. It is Ctrl-Alt-Shift-F12: fish 4 drops made-up keys. */
const RUN_KEY = Buffer.from('\x1b[24;8~');
const INTERRUPT = Buffer.from('\x03');
/** How long a shell has to take a run: one just typed, and one that an earlier host may or may not have typed. */
const ACCEPT_WAIT = { typed: 10_000, adopted: 2000 };
/** Milliseconds that a command may be on its way: enough for a relay to restart, and less than its caller waits. */
const LATEST = 30_000;
/** How long a cancel waits for the end, and how long after it even a clean exit counts as its doing. */
const CANCEL = { wait: 2000, overSsh: 5000, effect: 10_000 };

/** One session's runs. Each is stored before its key is typed, and that key is typed once at most. */
export class Runs {
  readonly #session: Session;
  readonly #ledger: Ledger;
  /** Calls that are being checked, by key or approved id, so that a repeat joins them. */
  readonly #starting = new Map<string, Promise<StoredRun>>();
  #active: StoredRun | undefined;
  #acceptTimer: NodeJS.Timeout | undefined;
  /** The last run that the shell would not take. */
  #refusal: string | null = null;

  constructor(session: Session, ledger: Ledger) {
    this.#session = session;
    this.#ledger = ledger;
    this.#active = [...ledger.runs.values()].findLast(({ status }) => status === 'running');
  }

  get active(): StoredRun | undefined {
    return this.#active;
  }

  /** Takes over from an earlier host, once the log has been read. */
  resume(): void {
    this.#session.control.running(this.#active?.actor ?? null);
    if (this.#active && !this.#active.accepted) this.#awaitAccept(this.#active, ACCEPT_WAIT.adopted);
    else this.#withdrawRequest();
  }

  close(): void {
    clearTimeout(this.#acceptTimer);
  }

  find(runId: string): StoredRun {
    const run = this.#ledger.runs.get(runId);
    if (!run)
      throw new PtylineError(
        'not_found',
        `There is no run ${runId}, or it is too old. See: ptyline commands -s ${this.#session.stored.name}`,
      );
    return run;
  }

  describe(run: StoredRun, waitingForInput = false): Run {
    const { runId, status, command, exitCode, cwd, startedAt, endedAt, reason } = run;
    const stored = { runId, status, command, exitCode, cwd, startedAt, endedAt, reason };
    const takenOverBy = status === 'running' ? this.#session.control.takenOverBy(run.actor) : run.takenOverBy;
    return {
      ...stored,
      sessionId: this.#session.id,
      actor: plain(run.actor),
      approvalId: null,
      takenOverBy,
      waitingForInput,
    };
  }

  startedUnder(actor: { id: string }, key: string | undefined): StoredRun | undefined {
    const wanted = runKey(actor, key);
    return wanted ? [...this.#ledger.runs.values()].find((run) => run.key === wanted) : undefined;
  }

  /** Resolves once the shell has the run. A repeat of the key or the approval gives the same run. */
  async start(request: Request, caller: Caller, call: Call): Promise<StoredRun> {
    const runId = caller.approval?.runId ?? newRunId(this.#session.id);
    const key = runKey(caller.actor, call.key);
    const digest = call.key === undefined ? null : digestOf(request, call.key);
    const names = key ? [runId, key] : [runId];
    const earlier =
      names.map((name) => this.#starting.get(name)).find(Boolean) ??
      this.#ledger.runs.get(runId) ??
      this.startedUnder(caller.actor, call.key);
    if (earlier) {
      const run = await earlier;
      if (run.runId !== runId && run.digest !== digest)
        throw new PtylineError('conflict', 'This idempotency key was used with other input.');
      return run;
    }
    if (call.age > LATEST)
      throw new PtylineError(
        'input_late',
        `The command was held up for more than ${LATEST / 1000} s, and did not run. Send it again.`,
      );
    const started = this.#start(request, caller, { runId, key, digest });
    for (const name of names) this.#starting.set(name, started);
    return started.finally(() => names.forEach((name) => this.#starting.delete(name)));
  }

  async cancel(run: StoredRun, caller: Caller): Promise<void> {
    const { control, input, stream } = this.#session;
    const { actor } = caller;
    if (actor.kind === 'agent' && actor.id !== run.actor.id)
      throw new PtylineError('forbidden', `That run is ${run.actor.name}'s, and an agent cancels only its own.`);
    // Before its start, an interrupt would reach the editor or one of our hooks.
    await stream.until(() => run.status !== 'running' || run.offset !== null, CANCEL.wait);
    if (run.status !== 'running') return;
    // Nobody types at an `ssh run`, so there is no lease to take.
    const overSsh = this.#session.stored.ssh?.run;
    if (!overSsh) control.takeForCancel(caller);
    this.update(run, { cancel: { by: actor.name, at: Date.now() } });
    this.#session.journal(actor, 'run.cancel', { runId: run.runId });
    const receipt = await input.fromCall(actor, newWriter(), INTERRUPT);
    if (receipt !== 'written' && receipt !== 'ended') throw WRITE_REFUSALS[receipt]();
    await stream.until(() => run.status !== 'running', overSsh ? CANCEL.overSsh : CANCEL.wait);
  }

  update({ runId }: StoredRun, change: Partial<StoredRun>): void {
    this.#ledger.change({ run: { runId, ...change } });
    this.save();
  }

  /** A failure stops nothing: the log has the marks, and the next save that succeeds has everything. */
  save(): void {
    try {
      if (!this.#session.closed) this.#ledger.save();
    } catch (error) {
      this.#session.logger.warn({ reason: toPtylineError(error).message }, "cannot store a session's commands");
    }
  }

  /** The shell's word counts, also for a run that had been given up. */
  accepted(runId: string, cwd: string): void {
    const run = this.#ledger.runs.get(runId);
    if (!run) return;
    if (this.#active && this.#active !== run) this.lose(this.#active, 'The shell took an earlier run instead.');
    const taken = { accepted: true, status: 'running', reason: null, endedAt: null } as const;
    this.#ledger.change({ run: { runId, ...taken, cwd: run.elsewhere ? run.cwd : cwd } });
    this.#withdrawRequest();
    if (this.#active !== run) this.#setActive(run);
  }

  refused(runId: string): void {
    if (this.#active?.runId === runId) this.lose(this.#active, 'The shell was not ready for it, and it did not run.');
    this.#refusal = runId;
  }

  ended(
    runId: string,
    end: Pick<StoredRun, 'exitCode' | 'endOffset' | 'cwd'> & { endedAt: string },
    ifUnknown: string | null,
  ): void {
    const run = this.#active;
    if (run?.runId !== runId) return;
    const { cancel } = run;
    if (cancel && (end.exitCode !== 0 || Date.parse(end.endedAt) - cancel.at < CANCEL.effect))
      this.#finish(run, { ...end, status: 'cancelled', reason: `${cancel.by} cancelled it.` });
    else
      this.#finish(
        run,
        end.exitCode === null ? { ...end, status: 'lost', reason: ifUnknown } : { ...end, status: 'done' },
      );
  }

  lose(run: StoredRun, reason: string): void {
    this.#withdrawRequest();
    this.#finish(run, { status: 'lost', reason, endedAt: new Date().toISOString() });
  }

  async #start(
    request: Request,
    caller: Caller,
    identity: Pick<StoredRun, 'runId' | 'key' | 'digest'>,
  ): Promise<StoredRun> {
    const { control, input, stream } = this.#session;
    const run = await prepare(this.#session, request, caller, (prepared) => {
      control.takeForRun(caller);
      return this.#store(request, caller, prepared, identity);
    });
    this.#awaitAccept(run, ACCEPT_WAIT.typed);
    const receipt = await input.forRun(caller.actor, newWriter(), RUN_KEY);
    // The holder's end leaves it unknown whether the key was typed.
    if (receipt !== 'written' && receipt !== 'ended') throw this.#discard(run, WRITE_REFUSALS[receipt]());
    await stream.until(() => run.accepted || run.status !== 'running');
    if (this.#refusal !== run.runId) return run;
    const moved = caller.approval && !run.elsewhere && this.#session.shell.state.cwd !== run.cwd;
    throw this.#discard(
      run,
      moved ? movedSinceApproval(run.cwd, this.#session.shell.state.cwd) : halfTyped(this.#session),
    );
  }

  #store(
    { command, env, cwd: own }: Request,
    { actor, approval, suggestedBy }: Caller,
    { line, cwd }: Prepared,
    identity: Pick<StoredRun, 'runId' | 'key' | 'digest'>,
  ): StoredRun {
    const elsewhere = own !== undefined;
    const run = newRun({ ...identity, command, actor, cwd, elsewhere, suggestedBy });
    this.#ledger.change({ run });
    this.#setActive(run);
    try {
      this.#ledger.save();
      const fields = [run.runId, approval && !elsewhere ? cwd : '', line, ...Object.values(env)];
      replaceFile(this.#requestPath, fields.map((field) => `${field}\0`).join(''), false);
    } catch (error) {
      throw this.#discard(run, toPtylineError(error));
    }
    return run;
  }

  /** For a run that certainly did not start, so that its call may be repeated. */
  #discard(run: StoredRun, why: PtylineError): PtylineError {
    if (this.#active === run) this.lose(run, why.message);
    this.#ledger.change({ discarded: run.runId });
    this.save();
    return why;
  }

  #awaitAccept(run: StoredRun, wait: number): void {
    this.#acceptTimer = setTimeout(() => {
      this.lose(run, 'The shell did not take it, so it was withdrawn. Look at the screen before you run it again.');
      this.save();
    }, wait);
  }

  /** It holds the values of the run's variables. */
  #withdrawRequest(): void {
    clearTimeout(this.#acceptTimer);
    rmSync(this.#requestPath, { force: true });
  }

  get #requestPath(): string {
    return join(this.#session.directory, REQUEST_FILE);
  }

  #finish({ runId, actor }: StoredRun, end: Partial<StoredRun>): void {
    this.#ledger.change({ run: { runId, ...end, takenOverBy: this.#session.control.takenOverBy(actor) } });
    this.#setActive(undefined);
  }

  #setActive(run: StoredRun | undefined): void {
    this.#active = run;
    this.#session.control.running(run?.actor ?? null);
    this.#session.stream.recheck();
    this.#session.changed();
  }
}

/** One key names one run, whether it comes with `exec` or with `start`. */
function runKey(actor: { id: string }, key: string | undefined): string | null {
  return keyOf({ actor }, { name: 'run.start', key });
}

export function newWriter(): number {
  return randomInt(2 ** 48 - 1);
}

/** The salt is the caller's own key, which is not stored, so that the digest gives no variable's value away. */
function digestOf({ command, cwd, env }: Request, salt: string): string {
  return createHash('sha256')
    .update(JSON.stringify([salt, command, cwd, Object.entries(env).sort()]))
    .digest('hex');
}
