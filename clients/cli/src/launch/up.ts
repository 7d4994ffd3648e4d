import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { backoff, PtylineError } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';
import { asArguments, asVariables, type RelayFlags } from './flags.ts';
import type { Tell } from './managed.ts';
import { announce, requireOwnHost, type RelayReady } from './relay.ts';
import { claimUp } from './running.ts';
import { stopRequested, type Report } from './service.ts';

const KILL_AFTER = 8000;

/** A relay or a host in a process of its own, which is started again when it dies. */
class Supervised {
  readonly #invocation: Invocation;
  readonly #name: 'relay' | 'host';
  #child: ChildProcess | undefined;
  #wanted = true;

  constructor(invocation: Invocation, name: 'relay' | 'host') {
    this.#invocation = invocation;
    this.#name = name;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  start<Ready>(args: string[]): Promise<Ready> {
    if (!this.#wanted) return Promise.reject(new PtylineError('disconnected', 'ptyline is stopping.'));
    const { script, env } = this.#invocation;
    // What people need from a foreground `up` is its link, so routine log lines stay out of its way.
    const childEnv = { ...(process.stderr.isTTY && { PTYLINE_LOG_LEVEL: 'warn' }), ...env };
    // In its own process group, Ctrl-C does not reach it directly. It ends by itself if this process is killed.
    const child = (this.#child = spawn(process.execPath, [script, this.#name, ...args], {
      env: this.#name === 'host' ? { ...childEnv, PTYLINE_AI_KEY: undefined } : childEnv,
      detached: true,
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    }));
    return new Promise((resolve, reject) => {
      child
        .on('error', reject)
        .on('close', (code, signal) =>
          reject(new PtylineError('internal', `The ${this.#name} ended while starting (${signal ?? `code ${code}`}).`)),
        );
      child.on('message', (report: Report<Ready>) => {
        if ('ready' in report) resolve(report.ready);
        else if ('error' in report) reject(new PtylineError(report.error.code, report.error.message));
        else this.#wanted = false;
      });
    });
  }

  /** Resolves once it has been stopped on purpose. */
  async keepAlive(args: string[]): Promise<void> {
    for (let failures = 0; ;) {
      await this.#ended();
      await sleep(backoff(failures, 1));
      if (!this.#wanted) return;
      this.#invocation.note(`The ${this.#name} ended. Starting it again; sessions keep running.`);
      failures = await this.start(args).then(
        () => 0,
        (error: Error) => (this.#invocation.note(error.message), failures + 1),
      );
    }
  }

  async stop(): Promise<void> {
    this.#wanted = false;
    this.#child?.kill('SIGTERM');
    const timer = setTimeout(() => this.#child?.kill('SIGKILL'), KILL_AFTER);
    await this.#ended();
    clearTimeout(timer);
  }

  async #ended(): Promise<void> {
    if (this.#child?.exitCode === null && this.#child.signalCode === null) await once(this.#child, 'exit');
  }
}

/** Under a service manager, `tell` takes the link in place of stdout. */
export async function runUp(invocation: Invocation, flags: RelayFlags, tell?: Tell): Promise<void> {
  const [relay, host] = [new Supervised(invocation, 'relay'), new Supervised(invocation, 'host')];

  async function run(): Promise<void> {
    const listening = await claimUp(invocation.home, invocation.env, flags, tell !== undefined);
    const ready = await relay.start<RelayReady>([...asArguments(asVariables(flags)), '--supervised', 'first']);
    const { url, loginUrl, port } = ready;
    requireOwnHost(ready.hostBelongsTo);
    listening(port);
    const relayAlive = relay.keepAlive([...asArguments(asVariables({ ...flags, port })), '--supervised', 'again']);
    await host.start(['--supervised', ...(ready.code ? ['--url', ready.localUrl, '--code', ready.code] : [])]);
    if (tell) {
      invocation.note(`ptyline is running at ${url}. For a sign-in link, run: ptyline web`);
      await tell({ ready: { url, loginUrl } });
    } else announce(invocation, ready, { relay: relay.pid, host: host.pid });
    await Promise.all([relayAlive, host.keepAlive(['--supervised'])]);
  }

  try {
    await Promise.race([run(), stopRequested(false)]);
  } finally {
    // The host goes first, so that the relay still gets its last events.
    await host.stop();
    await relay.stop();
  }
}
