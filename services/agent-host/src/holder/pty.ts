/**
 * All use of node-pty is in this file, and only of its native part. Its JavaScript layer loses a program's last
 * output, spins while the program is not reading, and decodes text.
 */
import { constants, openSync, readSync, writeSync } from 'node:fs';
import { constants as os } from 'node:os';
import { dirname, resolve } from 'node:path';
import { ReadStream } from 'node:tty';
import type { Exit, Size } from '../log/records.ts';
import type { Launch } from './protocol.ts';

interface Native {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helper: string,
    exited: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, width: number, height: number): void;
}

const loader = require.resolve('node-pty/lib/utils.js');
// eslint-disable-next-line @typescript-eslint/no-require-imports -- The holder is CommonJS, and this module has no types.
const modules = require(loader) as { loadNativeModule(name: string): { dir: string; module: Native } };
const { dir, module: native } = modules.loadNativeModule('pty');
const SPAWN_HELPER = resolve(dirname(loader), dir, 'spawn-helper');

/** Far more than a PTY buffers. It only ends the last read when a background process goes on writing. */
const LAST_OUTPUT = 1024 * 1024;
const LONGEST_WRITE_PAUSE = 50;

export interface PtyEvents {
  output(data: Buffer): void;
  /** After the last output. */
  exit(exit: Exit): void;
}

export class Pty {
  readonly pid: number;
  readonly tty: string;
  readonly #fd: number;
  readonly #stream: ReadStream;
  readonly #events: PtyEvents;
  readonly #buffer = Buffer.allocUnsafe(64 * 1024);
  #unwritten: Buffer[] = [];
  #unwrittenBytes = 0;
  #reading = false;

  constructor({ file, args, env, cwd, umask, cols, rows }: Launch, events: PtyEvents) {
    this.#events = events;
    const pairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    if (umask !== undefined) process.umask(umask);
    const child = native.fork(file, args, pairs, cwd, cols, rows, -1, -1, true, SPAWN_HELPER, (code, signal) =>
      this.#exited(code, signal),
    );
    process.umask(0o077);
    this.pid = child.pid;
    this.tty = child.pty;
    this.#fd = child.fd;
    try {
      // While the other side is open here too, the master never hangs up. On a hang-up libuv drops what is unread.
      openSync(child.pty, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
    } catch {
      // macOS revokes the terminal of a program that has already exited, and only after its output was read.
    }
    const onread = { buffer: this.#buffer, callback: (length: number): boolean => (this.#emit(length), true) };
    this.#stream = new ReadStream(child.fd, { onread } as object).on('error', () => undefined);
  }

  /** Input that the program has not taken yet. */
  get backlog(): number {
    return this.#unwrittenBytes;
  }

  setReading(reading: boolean): void {
    if (reading === this.#reading) return;
    this.#reading = reading;
    if (reading) this.#stream.resume();
    else this.#stream.pause();
  }

  write(data: Buffer): void {
    this.#unwrittenBytes += data.length;
    if (this.#unwritten.push(data) === 1) this.#drain(0);
  }

  resize({ cols, rows }: Size): void {
    if (!this.#stream.destroyed) native.resize(this.#fd, cols, rows, 0, 0);
  }

  #emit(length: number): void {
    this.#events.output(Buffer.from(this.#buffer.subarray(0, length)));
  }

  /** libuv would block on a full PTY master, so this polls instead, more slowly the longer nothing is taken. */
  #drain(lastPause: number): void {
    let pause = lastPause;
    for (let data = this.#unwritten[0]; data && !this.#stream.destroyed; data = this.#unwritten[0]) {
      let written = data.length;
      try {
        written = writeSync(this.#fd, data);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'EAGAIN') written = 0;
      }
      if (written === 0) return void setTimeout(() => this.#drain(Math.min(LONGEST_WRITE_PAUSE, 2 * pause + 1)), pause);
      pause = 0;
      this.#unwrittenBytes -= written;
      if (written < data.length) this.#unwritten[0] = data.subarray(written);
      else this.#unwritten.shift();
    }
  }

  #exited(code: number, signal: number): void {
    try {
      for (let total = 0, length = 1; length > 0 && total < LAST_OUTPUT && !this.#stream.destroyed; total += length) {
        length = readSync(this.#fd, this.#buffer);
        if (length > 0) this.#emit(length);
      }
    } catch {
      // EAGAIN or EIO: it has been read dry.
    }
    this.#stream.destroy();
    const name = Object.entries(os.signals).find(([, number]) => number === signal)?.[0] ?? `SIG${signal}`;
    this.#events.exit(signal ? { exitCode: null, signal: name } : { exitCode: code, signal: null });
  }
}
