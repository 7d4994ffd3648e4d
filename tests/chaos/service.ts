import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../support/machine.ts';

export const SHIFTED_CLOCK = { NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'tests/chaos/clock.cjs'))}` };

/** A relay or host under a supervisor, which starts it again whenever it ends and notes each end that nobody asked for. */
export class Service {
  crashes = [];
  /** What its earlier processes logged. */
  #logged = '';
  #process;
  #args;
  #wanted = true;
  #starting = Promise.resolve();

  constructor(name, machine, args, running) {
    this.name = name;
    this.machine = machine;
    this.#args = args;
    this.#watch(running);
  }

  get pid() {
    return this.#process.pid;
  }

  get log() {
    return this.#logged + this.#process.stderr;
  }

  signal(name) {
    this.#process.child.kill(name);
  }

  async end(signal) {
    this.#wanted = false;
    await this.#starting;
    await this.#process.kill(signal);
  }

  start() {
    this.#wanted = true;
    return (this.#starting = this.#startWhenAble());
  }

  shiftClock(ms) {
    const file = join(this.machine.directory, 'clock');
    writeFileSync(`${file}.new`, String(ms));
    renameSync(`${file}.new`, file);
  }

  /** A relay does not start while its database or Redis is away. */
  async #startWhenAble() {
    for (const giveUp = Date.now() + 120_000; this.#wanted; await sleep(300)) {
      try {
        const started = await this.machine.service(this.#args);
        this.#logged += this.#process.stderr;
        return this.#watch(started);
      } catch (error) {
        this.#logged += `${error.message}\n`;
        if (Date.now() > giveUp) return void this.crashes.push(`${this.name} does not start: ${error.message}`);
      }
    }
  }

  #watch(running) {
    this.#process = running;
    running.child.once('exit', (code, signal) => {
      if (!this.#wanted) return;
      this.crashes.push(`${this.name} ended by itself (${signal ?? code}): ${running.stderr.slice(-1500)}`);
      void this.start();
    });
  }
}
