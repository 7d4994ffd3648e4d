import type { Readable, Writable } from 'node:stream';
import { PtylineError, showPath, toPtylineError } from '@ptyline/protocol';
import { Failure } from '../failures.ts';
import { ANSWER, ASK, encode, Fields, garbled, type Field } from './packets.ts';

/** OpenSSH's own limit is a quarter of this. */
const LARGEST_PACKET = 1024 * 1024;
const GREETING_TIME = 30_000;
/** With requests under way. Syncing a large file to a slow disk is the longest that a server is rightly silent. */
const SILENCE = 120_000;

/** Errno names for status codes. Those above 8 belong to later versions, and some servers send them anyway. */
const STATUS: Record<number, string> = {
  1: 'EOF',
  2: 'ENOENT',
  3: 'EACCES',
  5: 'EINVAL',
  8: 'ENOTSUP',
  10: 'ENOENT',
  11: 'EEXIST',
  12: 'EROFS',
  14: 'ENOSPC',
  15: 'EDQUOT',
  18: 'ENOTEMPTY',
};

/** The two ends of a running SFTP server. */
export interface SftpPipe {
  /** For messages. */
  name: string;
  input: Readable;
  output: Writable;
  /** Why `input` has ended. With `started`, the server had greeted. */
  whyEnded(started: boolean): Promise<PtylineError>;
  close(): void;
}

interface Pending {
  expected: number;
  resolve(fields: Fields): void;
  reject(error: Error): void;
}

/** Requests and their answers, any number at a time. */
export class SftpChannel {
  readonly extensions = new Set<string>();
  /** Why it is closed, once it is. */
  failure: PtylineError | null = null;
  readonly #pipe: SftpPipe;
  /** The greeting has no id, and waits as 0. */
  readonly #pending = new Map<number, Pending>();
  #nextId = 1;
  #handles = 0;
  #chunks: Buffer[] = [];
  #buffered = 0;
  #needed = 5;
  #timer: NodeJS.Timeout;
  #heardAt = performance.now();

  private constructor(pipe: SftpPipe) {
    this.#pipe = pipe;
    this.#timer = this.#whenSilent(GREETING_TIME, 'did not start SFTP. A start-up file there may be waiting for input');
    pipe.output.on('error', () => undefined);
    pipe.input.on('error', () => undefined);
    pipe.input.on('close', () => void pipe.whyEnded(!this.#pending.has(0)).then((error) => this.close(error)));
    pipe.input.on('data', (chunk: Buffer) => {
      try {
        this.#receive(chunk);
      } catch (error) {
        this.close(toPtylineError(error));
      }
    });
  }

  static async open(pipe: SftpPipe): Promise<SftpChannel> {
    const channel = new SftpChannel(pipe);
    try {
      const fields = await channel.#send(0, ANSWER.version, encode(ASK.init, [3]));
      if (fields.int() !== 3) throw new PtylineError('ssh_failed', `${pipe.name} does not speak version 3 of SFTP.`);
      for (; !fields.ended; fields.bytes()) channel.extensions.add(fields.text());
    } catch (error) {
      channel.close(toPtylineError(error));
      throw error;
    }
    clearTimeout(channel.#timer);
    channel.#timer = channel.#whenSilent(SILENCE, `has not answered for ${SILENCE / 1000} s`);
    return channel;
  }

  /** Milliseconds since it last had a request under way or a file open. */
  get idleFor(): number {
    return this.#pending.size + this.#handles > 0 ? 0 : performance.now() - this.#heardAt;
  }

  /** A status other than success rejects with its errno name, or with `FAILURE` where it names no cause. */
  ask(type: number, fields: Field[], expected: number = ANSWER.status): Promise<Fields> {
    if (type === ASK.close) this.#handles--;
    const id = this.#nextId;
    this.#nextId = (id % 0xffff_ffff) + 1;
    return this.#send(id, expected, encode(type, [id, ...fields]));
  }

  close(error = new PtylineError('disconnected', `The SFTP connection to ${this.#pipe.name} was closed.`)): void {
    if (this.failure) return;
    this.failure = error;
    clearTimeout(this.#timer);
    this.#pipe.close();
    for (const pending of this.#pending.values()) pending.reject(error);
    this.#pending.clear();
  }

  #whenSilent(time: number, what: string): NodeJS.Timeout {
    const giveUp = (): void => this.close(new PtylineError('ssh_failed', `${this.#pipe.name} ${what}.`));
    return setTimeout(() => this.#pending.size > 0 && giveUp(), time).unref();
  }

  #send(id: number, expected: number, parts: Uint8Array[]): Promise<Fields> {
    if (this.failure) return Promise.reject(this.failure);
    const { output } = this.#pipe;
    if (this.#pending.size === 0) this.#timer.refresh();
    // The requests of one turn of the event loop go in one write.
    if (output.writableCorked === 0) {
      output.cork();
      setImmediate(() => output.uncork());
    }
    for (const part of parts) output.write(part);
    return new Promise((resolve, reject) => this.#pending.set(id, { expected, resolve, reject }));
  }

  #receive(chunk: Buffer): void {
    if (this.failure) return;
    this.#timer.refresh();
    this.#heardAt = performance.now();
    this.#chunks.push(chunk);
    if ((this.#buffered += chunk.length) < this.#needed) return;
    let rest = this.#chunks.length > 1 ? Buffer.concat(this.#chunks) : chunk;
    for (this.#needed = 5; rest.length >= 5; this.#needed = 5) {
      const length = rest.readUInt32BE();
      if (this.#pending.has(0) && (length > LARGEST_PACKET || rest[4] !== ANSWER.version)) throw this.#printed(rest);
      if (length > LARGEST_PACKET) throw garbled();
      if (rest.length < (this.#needed = 4 + length)) break;
      this.#answer(new Fields(rest.subarray(4, this.#needed)));
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#buffered = rest.length;
  }

  #answer(fields: Fields): void {
    const type = fields.byte();
    const id = type === ANSWER.version ? 0 : fields.int();
    const pending = this.#pending.get(id);
    const status = type === ANSWER.status ? fields.int() : 0;
    if (!pending || (status === 0 && type !== pending.expected)) throw garbled();
    const said = status === 0 || fields.ended ? '' : fields.text().slice(0, 200);
    this.#pending.delete(id);
    if (type === ANSWER.handle) this.#handles++;
    if (status === 0) pending.resolve(fields);
    else
      pending.reject(new Failure(STATUS[status] ?? 'FAILURE', `the server says only "${showPath(said || 'Failure')}"`));
  }

  #printed(bytes: Buffer): PtylineError {
    const [text = ''] = bytes
      .toString('utf8', 0, 200)
      .trim()
      .split(/[\0\r\n]/);
    return new PtylineError(
      'ssh_failed',
      `${this.#pipe.name} printed "${showPath(text.slice(0, 80))}" where SFTP should start. Have its shell's start-up files, such as ~/.bashrc, print only in an interactive shell.`,
    );
  }
}
