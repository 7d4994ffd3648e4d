import type { Socket } from 'node:net';
import type { Receipt } from '@ptyline/protocol';
import type { RecordType } from '../log/records.ts';
import { LogWriter } from '../log/writer.ts';
import { MarkSplitter } from './marks.ts';
import { HOLDER_VERSION, receiver, send, type FromHolder, type Launch, type ToHolder } from './protocol.ts';
import { Pty } from './pty.ts';

/** A read this large is bulk output, which waits a moment for more. Anything smaller, such as an echo, goes at once. */
const BULK_READ = 1024;
const BATCH = { bytes: 56 * 1024, ms: 2 };
/** Receipts wait this long, so that they travel behind the echo and not ahead of it. */
const RECEIPT_DELAY = 5;
const MOST_UNREAD_INPUT = 8 * 1024 * 1024;
/** Past this, answers to queries are dropped until the program reads, so that they cannot crowd out typing. */
const MOST_UNREAD_REPLIES = 256 * 1024;
const MOST_WRITERS = 1024;

type Input = Extract<ToHolder, { type: 'input' }>;

/** One PTY and its log. It serves the host that connected last, and carries on alone without one. */
export class Holder {
  readonly #finished: () => void;
  #program: { pty: Pty; log: LogWriter; strict: boolean } | null = null;
  #host: Socket | null = null;
  #credit = 0;
  #exited = false;
  #batch: Buffer[] = [];
  #batchBytes = 0;
  #batchTimer: NodeJS.Timeout | undefined;
  #epoch = 0;
  #inputBytes = 0;
  #unreadReplies = 0;
  /** Each writer's last sequence number, least recent first. */
  readonly #writers = new Map<number, number>();
  readonly #receipts = new Map<number, { seq: number; bytes: number }>();

  constructor(finished: () => void) {
    this.#finished = finished;
  }

  get started(): boolean {
    return this.#program !== null;
  }

  accept(socket: Socket): void {
    this.#flushBatch();
    this.#flushReceipts();
    this.#host?.destroy();
    this.#host = socket;
    this.#credit = 0;
    socket
      .on('error', () => undefined)
      .on('close', () => {
        if (this.#host === socket) this.#host = null;
        this.#settle();
      });
    socket.on(
      'data',
      receiver<ToHolder>(socket, (message, data) => this.#handle(message, data)),
    );

    const { pty, log } = this.#program ?? {};
    const unstored = log?.unstored ?? [];
    const cursor = log?.position.cursor ?? 0;
    this.#send({
      type: 'hello',
      version: HOLDER_VERSION,
      pid: pty?.pid ?? null,
      tty: pty?.tty ?? null,
      stored: unstored[0]?.at.cursor ?? cursor,
      cursor,
      epoch: this.#epoch,
      inputBytes: this.#inputBytes,
      problem: log?.problem ?? null,
    });
    for (const { bytes } of unstored) this.#send({ type: 'record' }, bytes);
    this.#settle();
  }

  #handle(message: ToHolder, data: Buffer): void {
    const pty = this.#exited ? undefined : this.#program?.pty;
    switch (message.type) {
      case 'start':
        return this.started ? undefined : this.#start(message);
      case 'credit':
        this.#credit = message.cursor;
        return this.#settle();
      case 'epoch':
        this.#epoch = Math.max(this.#epoch, message.epoch);
        return;
      case 'input':
        return this.#input(message, data, pty);
      case 'reply':
        return pty && this.#reply(data, pty);
      case 'insert':
        return pty && this.#record('text', data);
      case 'resize':
        pty?.resize(message);
        return pty && this.#recordJson('resize', { cols: message.cols, rows: message.rows });
      case 'sync':
        this.#flushBatch();
        this.#flushReceipts();
        return this.#send({ type: 'synced' });
      case 'quit':
        return this.#finished();
    }
  }

  #start(launch: Launch): void {
    const log: LogWriter = new LogWriter({
      directory: '.',
      spoolBytes: launch.spoolBytes,
      changed: () => {
        this.#send({ type: 'spool', problem: log.problem });
        setImmediate(() => this.#settle());
      },
    });
    const marks = new MarkSplitter(launch.secret, {
      output: (data) => this.#output(data),
      mark: (payload) => {
        // The input that started or ended a command is journalled before that start or end.
        this.#flushReceipts();
        this.#record('mark', payload);
      },
    });
    try {
      const pty = new Pty(launch, {
        output: (data) => marks.push(data),
        exit: (exit) => {
          // The input that ended the program was written, and the link is about to close.
          this.#flushReceipts();
          this.#recordJson('exit', exit);
          this.#exited = true;
          this.#settle();
        },
      });
      this.#program = { pty, log, strict: launch.strict };
      this.#send({ type: 'started', pid: pty.pid, tty: pty.tty });
      this.#recordJson('resize', { cols: launch.cols, rows: launch.rows });
    } catch (error) {
      this.#send({ type: 'failed', message: (error as Error).message });
    }
  }

  #input({ epoch, writer, seq, late }: Input, data: Buffer, pty: Pty | undefined): void {
    const last = this.#writers.get(writer) ?? 0;
    const repeat = seq <= last;
    const refusal: Receipt | null = repeat
      ? null
      : !pty
        ? 'ended'
        : epoch !== this.#epoch
          ? 'not_controller'
          : late
            ? 'late'
            : seq !== last + 1
              ? 'out_of_order'
              : pty.backlog + data.length > MOST_UNREAD_INPUT
                ? 'full'
                : null;
    if (refusal) {
      this.#flushReceipts();
      return this.#send({ type: 'receipt', writer, seq, receipt: refusal, bytes: 0 });
    }
    const bytes = repeat ? 0 : data.length;
    if (bytes > 0) pty?.write(data);
    this.#inputBytes += bytes;
    this.#writers.delete(writer);
    this.#writers.set(writer, Math.max(seq, last));
    if (this.#writers.size > MOST_WRITERS) this.#writers.delete(this.#writers.keys().next().value ?? 0);
    if (this.#receipts.size === 0) setTimeout(() => this.#flushReceipts(), RECEIPT_DELAY);
    this.#receipts.set(writer, { seq, bytes: bytes + (this.#receipts.get(writer)?.bytes ?? 0) });
  }

  #reply(data: Buffer, pty: Pty): void {
    if (pty.backlog === 0) this.#unreadReplies = 0;
    if (this.#unreadReplies > MOST_UNREAD_REPLIES) return;
    this.#unreadReplies += data.length;
    pty.write(data);
  }

  #flushReceipts(): void {
    for (const [writer, { seq, bytes }] of this.#receipts)
      this.#send({ type: 'receipt', writer, seq, receipt: 'written', bytes });
    this.#receipts.clear();
  }

  #output(data: Buffer): void {
    if (this.#batchBytes + data.length > BATCH.bytes) this.#flushBatch();
    const gathering = this.#batch.length > 0 || data.length >= BULK_READ;
    this.#batch.push(data);
    this.#batchBytes += data.length;
    if (!gathering || !this.#mayRead()) this.#flushBatch();
    else this.#batchTimer ??= setTimeout(() => this.#flushBatch(), BATCH.ms);
  }

  #flushBatch(): void {
    if (this.#batch.length === 0) return;
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    this.#batchBytes = 0;
    this.#record('output', Buffer.concat(this.#batch.splice(0)));
  }

  #recordJson(type: RecordType, value: object): void {
    this.#record(type, Buffer.from(JSON.stringify(value)));
  }

  #record(type: RecordType, data: Buffer): void {
    this.#flushBatch();
    if (this.#program) this.#send({ type: 'record' }, this.#program.log.append(type, data));
    this.#settle();
  }

  #send(message: FromHolder, data?: Buffer): void {
    if (this.#host?.writable) send(this.#host, message, data);
  }

  #mayRead(): boolean {
    if (!this.#program || (this.#program.strict && this.#program.log.problem)) return false;
    return !this.#host || this.#program.log.position.cursor + this.#batchBytes < this.#credit;
  }

  /** After the program, the holder stays for as long as a host is listening or its log is not all on disk. */
  #settle(): void {
    if (!this.#exited) this.#program?.pty.setReading(this.#mayRead());
    else if (!this.#program?.log.problem) {
      if (this.#host) this.#host.end();
      else this.#finished();
    }
  }
}
