import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toPtylineError } from '@ptyline/protocol';
import { readIfPresent } from '@ptyline/system';
import { terminalModes } from '../session/foreground.ts';
import type { Session } from '../session/session.ts';
import { parserFor } from '../shell/line.ts';
import { answerTo, plainNotice, readGreeting, type Errand } from './bootstrap.ts';
import { FILES } from './files.ts';
import type { StoredSsh } from './remote.ts';
import { isComplaint, takeSignal } from './signals.ts';

/** Milliseconds from the login to the greeting, past which the server is taken to run something of its own. */
const GREETING_WAIT = 3000;
const LOOK = 250;
/** Characters of output in which a signal is looked for. */
const WINDOW = 8192;

/** An SSH session's first moments, from its dialling until it has a shell that sends marks, or is a plain terminal. */
export class Arrival {
  /** ssh is asking for something in the terminal, such as a password that the profile does not have. */
  asking = false;
  readonly #session: Session;
  readonly #ssh: StoredSsh;
  readonly #send: (text: string) => void;
  #heard = '';
  #unable = false;

  constructor(session: Session, ssh: StoredSsh, send: (text: string) => void) {
    this.#session = session;
    this.#ssh = ssh;
    this.#send = send;
  }

  output(data: Buffer): void {
    const { nonce, stage } = this.#ssh;
    if (!nonce || stage === 'arrived') return;
    this.#heard += data.toString();
    for (let found; (found = takeSignal(this.#heard, nonce));) {
      this.#heard = found.after;
      const [name, why] = found.words;
      if (name === 'hello') this.#greeted(found.words);
      else if (name === 'unable') this.#unable = true;
      else if (name === 'plain') this.#update({ stage: 'arrived', plain: why?.slice(0, 512) || undefined });
      else if (name === 'ended') this.#endedUngreeted(found.before);
    }
    this.#heard = this.#heard.slice(-WINDOW);
  }

  /** Before the shell is given the mark. */
  mark(payload: string): void {
    const { stored, shell } = this.#session;
    const name = this.#ssh.shell;
    if (this.#ssh.stage === 'arrived' || !name) return;
    if (payload.startsWith('off')) {
      this.#update({ stage: 'arrived' });
      return this.#fallBack(`its ${name} is too old`);
    }
    stored.shell = { name, program: parserFor(name), args: [] };
    shell.identify();
    this.#update({ stage: 'arrived', plain: undefined });
  }

  /** ssh makes its terminal raw once it has logged in. */
  async watch(): Promise<void> {
    const session = this.#session;
    const over = (): boolean => this.#ssh.stage !== 'dialling' || !session.alive || session.closed;
    let loggedIn = Infinity;
    while (!(await session.stream.until(over, this.asking ? 4 * LOOK : LOOK)) && !over()) {
      const modes = await terminalModes(session.tty);
      this.asking = modes?.lines === true && session.stream.screen.cursor.col > 0;
      if (modes?.lines === false) loggedIn = Math.min(loggedIn, performance.now());
      await session.settled();
      if (!over() && performance.now() - loggedIn > GREETING_WAIT) {
        this.#update({ stage: 'silent' });
        this.#fallBack('the server runs a program of its own');
      }
      session.stream.recheck();
    }
  }

  #greeted(words: string[]): void {
    const errand = this.#takeErrand();
    if (!errand) return;
    const greeting = readGreeting(words);
    const { text, shell } = answerTo(greeting, errand);
    const own = this.#session.stored.command.length === 0;
    this.#update({ stage: 'greeted', shell, machine: greeting.machine, ...(own && { login: greeting.shell }) });
    this.#send(text);
  }

  /** The dialler waits for a line. A forced command has run by now, and must not run again. */
  #endedUngreeted(output: string): void {
    const { directory } = this.#session;
    const errand = this.#takeErrand();
    if (!errand) return;
    const said = readIfPresent(join(directory, FILES.said))?.toString() ?? '';
    const refused = said.includes('exec request failed') || (this.#ssh.stage === 'dialling' && isComplaint(output));
    const placed = (errand.cwd !== undefined && !errand.orHome) || Object.keys(errand.env).length > 0;
    const plain = this.#unable ? 'that system has no stty' : 'the server has no POSIX shell';
    if ((refused || this.#unable) && placed) {
      this.#update({ refusal: `A directory or a variable cannot be set, since ${plain}.` });
    } else if (refused || this.#unable) {
      writeFileSync(join(directory, FILES.again), `${plainNotice(plain)}\n`, { mode: 0o600 });
      this.#update({ stage: 'arrived', plain });
    }
    this.#send('\n');
  }

  /** So that no host answers twice. */
  #takeErrand(): Errand | null {
    const path = join(this.#session.directory, FILES.errand);
    const stored = readIfPresent(path);
    rmSync(path, { force: true });
    // sh has it open, and it holds the command, which may have to be erased.
    rmSync(join(this.#session.directory, FILES.dialler), { force: true });
    return stored ? (JSON.parse(stored.toString()) as Errand) : null;
  }

  /** The line goes above the cursor's, which may be a prompt. */
  #fallBack(plain: string): void {
    const session = this.#session;
    this.#update({ plain });
    session
      .insert(() => {
        const { inputModes, beforeCursor, cursor } = session.stream.screen;
        return inputModes.alternateScreen
          ? ''
          : `\r\x1b[K${plainNotice(plain)}\r\n${beforeCursor}\x1b[${cursor.col + 1}G`;
      })
      .catch((error: unknown) => session.logger.warn({ reason: toPtylineError(error).message }, 'cannot add a notice'));
  }

  #update(change: Partial<StoredSsh>): void {
    Object.assign(this.#ssh, change);
    this.#session.save(false);
    this.#session.announce();
  }
}
