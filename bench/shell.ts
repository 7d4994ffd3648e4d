import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn, type IPty } from 'node-pty';

export const SIZE = { cols: 120, rows: 40 };
const TIMEOUT = 300_000;
/** Two prompts in a row share no letter, so that a peer which sends only what changed must send each one whole. */
const PROMPT_LETTERS = ['acegikmo', 'bdfhlnpr'];

/** A command that gives an interactive bash, in a terminal of its own, seen as a person's terminal would see it. */
export class Shell {
  readonly pid: number;
  /** Called with everything that arrives. */
  tap: ((chunk: Buffer) => void) | null = null;
  /** Bytes per second that the terminal takes. */
  readRate = Infinity;
  /** What the prompt after the last command says. */
  prompt = '';
  readonly #pty: IPty;
  #watch: { text: string; seen(at: number): void } | null = null;
  #tail = '';
  #readyAt = 0;
  #prompts = 0;

  constructor([file = '', ...args]: string[], env: NodeJS.ProcessEnv) {
    this.#pty = spawn(file, args, { ...SIZE, name: 'xterm-256color', env, encoding: null });
    this.pid = this.#pty.pid;
    this.#pty.onData((chunk) => this.#took(chunk as unknown as Buffer));
  }

  /** Sets a prompt that shows the variable `p` in capitals, so that a command's own echo never looks like it. */
  async open(): Promise<void> {
    await this.expect('bash-');
    await sleep(1000);
    await this.run("unset PROMPT_COMMAND HISTFILE; PS1='${p^^}> '");
  }

  /** Resolves with the time at which `text` next arrives. */
  expect(text: string): Promise<number> {
    this.#tail = '';
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`"${text}" never came. The output ended with ${JSON.stringify(this.#tail)}`)),
        TIMEOUT,
      );
      this.#watch = { text, seen: (at) => (clearTimeout(timer), resolve(at)) };
    });
  }

  /** Gives the time at which it was sent. */
  type(text: string): number {
    const at = performance.now();
    writeSync((this.#pty as IPty & { fd: number }).fd, text);
    return at;
  }

  /** Types a command, and resolves with the time at which the prompt after it arrives. */
  run(command: string): Promise<number> {
    const word = (PROMPT_LETTERS[this.#prompts++ % 2] ?? '').repeat(2);
    const prompted = this.expect((this.prompt = word.toUpperCase()));
    this.type(`p=${word}; ${command}\r`);
    return prompted;
  }

  async clear(): Promise<void> {
    await this.run(String.raw`printf '\033[H\033[2J'`);
    await sleep(200);
  }

  close(): void {
    this.#pty.kill('SIGKILL');
  }

  #took(chunk: Buffer): void {
    const now = performance.now();
    this.tap?.(chunk);
    const text = this.#tail + chunk.toString('latin1');
    this.#tail = text.slice(-64);
    if (this.#watch && text.includes(this.#watch.text)) {
      this.#watch.seen(now);
      this.#watch = null;
    }
    if (this.readRate === Infinity) return;
    this.#readyAt = Math.max(this.#readyAt, now - 10) + (1000 * chunk.length) / this.readRate;
    if (this.#readyAt <= now) return;
    this.#pty.pause();
    setTimeout(() => this.#pty.resume(), this.#readyAt - now);
  }
}
