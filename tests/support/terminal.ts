import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';

/** A plain xterm.js terminal, with none of ptyline's changes. */
export function plainTerminal(cols, rows) {
  const terminal = new xterm.Terminal({
    cols,
    rows,
    scrollback: 20_000,
    allowProposedApi: true,
    logLevel: 'off',
    windowOptions: { pushTitle: true, popTitle: true },
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  return terminal;
}

/** A person's terminal: a real PTY under an emulator that answers queries, as theirs would. */
export class TestTerminal {
  /** Everything that the program wrote, and everything that the emulator replied. */
  raw = '';
  replies = '';
  bells = 0;
  exitCode = undefined;

  constructor([file, ...args], { cols = 80, rows = 24, cwd, env, keepRaw = true }) {
    this.xterm = plainTerminal(cols, rows);
    this.pty = spawn(file, args, { cols, rows, cwd, env, name: env.TERM });
    this.pty.onData((text) => {
      if (keepRaw) this.raw += text;
      this.xterm._core._inputHandler.parse(text);
    });
    this.xterm.onData((reply) => {
      this.replies += reply;
      this.pty.write(reply);
    });
    this.xterm.onBell(() => this.bells++);
    this.exited = new Promise((resolve) => this.pty.onExit(({ exitCode }) => resolve((this.exitCode = exitCode))));
  }

  /** The rows on screen. */
  get lines() {
    const { baseY } = this.xterm.buffer.active;
    return this.#rows(baseY, baseY + this.xterm.rows);
  }

  /** The scrollback and the screen. */
  get history() {
    return this.#rows(0, this.xterm.buffer.active.length);
  }

  get text() {
    return this.lines.join('\n');
  }

  type(text) {
    this.pty.write(text);
  }

  resize(cols, rows) {
    this.xterm.resize(cols, rows);
    this.pty.resize(cols, rows);
  }

  /** Waits until the screen has the text or matches the pattern, or until the function holds. */
  async shows(wanted, timeout = 30_000) {
    const holds = () =>
      typeof wanted === 'function'
        ? wanted(this)
        : typeof wanted === 'string'
          ? this.text.includes(wanted)
          : wanted.test(this.text);
    for (const giveUp = Date.now() + timeout; !holds(); await new Promise((resolve) => setTimeout(resolve, 10))) {
      if (Date.now() > giveUp) throw new Error(`The terminal never showed ${wanted}. It shows:\n${this.text}`);
    }
  }

  async close() {
    if (this.exitCode === undefined) this.pty.kill('SIGKILL');
    this.pty.resume();
    await this.exited;
  }

  #rows(from, to) {
    return Array.from({ length: to - from }, (_, row) =>
      this.xterm.buffer.active
        .getLine(from + row)
        .translateToString(true)
        .trimEnd(),
    );
  }
}
