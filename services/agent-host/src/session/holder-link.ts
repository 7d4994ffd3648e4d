import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { PtylineError } from '@ptyline/protocol';
import { connectTo } from '@ptyline/system';
import {
  HOLDER_SOCKET,
  HOLDER_VERSION,
  receiver,
  send,
  type FromHolder,
  type Hello,
  type Launch,
  type ToHolder,
} from '../holder/protocol.ts';

/** They keep an idle holder small, and its hot path is native code. An unknown flag is fatal: check new ones on Node 24. */
const NODE_FLAGS = ['--jitless', '--max-semi-space-size=1', '--v8-pool-size=1'];

export interface HolderEvents {
  message(message: FromHolder, data: Buffer): void;
  closed(): void;
}

/** A host's connection to one holder. Messages after `hello` wait until someone listens. */
export class HolderLink {
  readonly #socket: Socket;
  #events: HolderEvents | null = null;
  #early: [FromHolder, Buffer][] = [];
  #syncs: (() => void)[] = [];
  #awaited: ((message: FromHolder | null) => void) | null = null;

  private constructor(directory: string) {
    this.#socket = connectTo(join(directory, HOLDER_SOCKET), (chunk) => receive(chunk));
    this.#socket
      .on('error', () => undefined)
      .on('close', () => {
        this.#awaited?.(null);
        for (const done of this.#syncs.splice(0)) done();
        this.#events?.closed();
      });
    const receive = receiver<FromHolder>(this.#socket, (message, data) => {
      if (message.type === 'hello' || message.type === 'started' || message.type === 'failed') this.#awaited?.(message);
      else if (message.type === 'synced') this.#syncs.shift()?.();
      else if (this.#events) this.#events.message(message, data);
      else this.#early.push([message, data]);
    });
  }

  /** Null if the session has no holder any more. */
  static async adopt(directory: string): Promise<{ link: HolderLink; hello: Hello } | null> {
    const link = new HolderLink(directory);
    const hello = await link.#next();
    if (hello?.type !== 'hello') return null;
    if (hello.version <= HOLDER_VERSION) return { link, hello };
    link.close();
    throw new PtylineError(
      'unsupported_version',
      `Its holder speaks version ${hello.version}, and this host only ${HOLDER_VERSION}. Upgrade ptyline.`,
    );
  }

  static async start(script: string, directory: string, launch: Launch): Promise<{ link: HolderLink; hello: Hello }> {
    await spawnHolder(script, directory);
    const adopted = await HolderLink.adopt(directory);
    adopted?.link.send({ type: 'start', ...launch });
    const answer = adopted && (await adopted.link.#next());
    if (adopted && answer?.type === 'started')
      return { link: adopted.link, hello: { ...adopted.hello, pid: answer.pid, tty: answer.tty } };
    adopted?.link.send({ type: 'quit' });
    throw new PtylineError(
      'cannot_execute',
      `Cannot open a terminal: ${answer?.type === 'failed' ? answer.message : 'its holder ended'}.`,
    );
  }

  get open(): boolean {
    return this.#socket.writable;
  }

  listen(events: HolderEvents): void {
    this.#events = events;
    for (const [message, data] of this.#early.splice(0)) events.message(message, data);
    if (this.#socket.closed) events.closed();
  }

  send(message: ToHolder, data?: Uint8Array): void {
    if (this.open) send(this.#socket, message, data);
  }

  /** Resolves once the holder has dealt with everything sent so far, and its answers have arrived. */
  sync(): Promise<void> {
    if (!this.open) return Promise.resolve();
    this.send({ type: 'sync' });
    return new Promise((resolve) => this.#syncs.push(resolve));
  }

  /** Leaves the holder running. */
  close(): void {
    this.#events = null;
    this.#socket.end();
  }

  #next(): Promise<FromHolder | null> {
    return this.#socket.closed ? Promise.resolve(null) : new Promise((resolve) => (this.#awaited = resolve));
  }
}

function spawnHolder(script: string, directory: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(process.execPath, [...NODE_FLAGS, script], {
      cwd: directory,
      env: {},
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    let complaint = '';
    child.stderr?.on('data', (text: Buffer) => (complaint += text.toString()));
    child.stdio[3]?.once('data', () => {
      child.stderr?.destroy();
      resolve();
    });
    child.once('error', reject).once('close', () => {
      reject(
        new PtylineError(
          complaint.includes('ENOSPC') ? 'disk_full' : 'internal',
          `The session's holder did not start: ${/^\w*Error.*/m.exec(complaint)?.[0] ?? 'it was killed'}`,
        ),
      );
    });
    child.unref();
  });
}
