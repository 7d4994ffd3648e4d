import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { PtylineError, type SessionSsh } from '@ptyline/protocol';
import { readIfPresent } from '@ptyline/system';
import type { Exit, LogRecord } from '../log/records.ts';
import type { Session } from '../session/session.ts';
import type { ShellName } from '../shell/quote.ts';
import { Arrival } from './arrival.ts';
import type { Greeting } from './bootstrap.ts';
import { Courier } from './courier.ts';
import { whyDropped, whyRunFailed } from './ending.ts';
import { FILES } from './files.ts';

/** A start is answered by then, whatever the server does. */
const ARRIVAL_WAIT = 9000;
const QUESTION = /[:?>\])$#]$/;
const PASSWORD = /pass(word|phrase|code)[^:]*:$/i;

export interface StoredSsh extends SessionSsh {
  nonce?: string;
  /** `silent`: the server has not greeted in time, and still may. */
  stage: 'dialling' | 'silent' | 'greeted' | 'arrived';
  /** What the greeting told: the login shell, the shell that was given our script, and where that is. */
  login?: string;
  shell?: ShellName | null;
  machine?: Greeting['machine'];
  /** Why what was asked for cannot be started there. */
  refusal?: string;
}

/** The part of a session whose program runs on an SSH server, where the host's own /proc and disk say nothing. */
export class Remote {
  readonly courier: Courier;
  readonly #session: Session;
  readonly #ssh: StoredSsh;
  readonly #arrival: Arrival;

  /** `send` writes to the terminal under no lease. */
  constructor(session: Session, ssh: StoredSsh, send: (text: string) => void) {
    this.#session = session;
    this.#ssh = ssh;
    this.courier = new Courier(session, send);
    this.#arrival = new Arrival(session, ssh, send);
  }

  get machine(): Greeting['machine'] {
    return this.#ssh.machine ?? { host: this.#ssh.name, os: 'unknown' };
  }

  /** A guess from the screen, like the next. */
  get asksForPassword(): boolean {
    return PASSWORD.test(this.#session.stream.screen.beforeCursor.trimEnd());
  }

  get seemsToWait(): boolean {
    const { inputModes, beforeCursor } = this.#session.stream.screen;
    return !this.#ssh.run && (inputModes.alternateScreen || QUESTION.test(beforeCursor.trimEnd()));
  }

  report(): SessionSsh {
    const { id, name, target, plain, dropped, run } = this.#ssh;
    return { id, name, target, plain, dropped, run };
  }

  /** Once the log has been read. */
  resume(): void {
    if (this.#ssh.stage === 'dialling') void this.#arrival.watch();
  }

  /** Takes each record before the shell does. */
  follow({ type, data }: LogRecord): void {
    if (type === 'output') return this.#arrival.output(data);
    if (type !== 'mark') return;
    const payload = data.toString('latin1', 0, 32);
    this.#arrival.mark(payload);
    if (payload.startsWith('prompt')) this.courier.prompted();
    const [, file] = /^fetch "?(\w+)/.exec(payload) ?? [];
    if (file) this.courier.asked(file);
  }

  /** Resolves once typing would reach the program, or with why it never will. */
  async arrived(): Promise<PtylineError | null> {
    const session = this.#session;
    const ssh = this.#ssh;
    const settled = (): boolean => ssh.stage === 'arrived' || ssh.stage === 'silent' || this.#arrival.asking;
    await session.stream.until(() => settled() || !session.alive, ARRIVAL_WAIT);
    if (session.alive || ssh.stage === 'arrived') return null;
    if (ssh.dropped) return new PtylineError('ssh_failed', ssh.dropped);
    const lastLine = session.stream.screen.read().findLast(({ text }) => text.trim())?.text;
    const cause = ssh.refusal ?? (ssh.stage === 'greeted' ? `On ${ssh.name}: ${lastLine}` : null);
    return cause ? new PtylineError('cannot_execute', cause) : null;
  }

  /** Why the connection ended, or undefined if it was the program that did. */
  ended({ exitCode }: Exit): string | undefined {
    const { directory, ending, shell } = this.#session;
    const path = join(directory, FILES.said);
    const said = readIfPresent(path)?.toString() ?? '';
    if (ending || exitCode === null) return undefined;
    const why = this.#ssh.run ? shell.current && whyRunFailed(said, this.#ssh) : whyDropped(said, exitCode, this.#ssh);
    this.#ssh.dropped = why?.slice(0, 2048);
    this.#session.save(false);
    rmSync(path, { force: true });
    return this.#ssh.dropped;
  }

  /** For an erasure. The log, from which it is erased, is then all that is left of a run's output. */
  forgetOutput(): void {
    for (const file of [FILES.stdout, FILES.stderr]) rmSync(join(this.#session.directory, file), { force: true });
  }
}
