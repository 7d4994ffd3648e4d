import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connectToHost } from '@ptyline/client/node';
import { isLocked } from '@ptyline/system';
import { HolderLink } from '../../services/agent-host/src/session/holder-link.ts';
import { TestTerminal } from './terminal.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin/ptyline.js');
/** A shell with a known prompt and none of this machine's settings. */
export const BASH = ['env', 'PS1=$ ', 'HISTFILE=/dev/null', 'INPUTRC=/dev/null', 'bash', '--norc', '--noprofile'];

/**
 * A test's relay or host lives for seconds, and would spend half of its CPU on optimising code that it hardly runs.
 * These leave that to the code that is really hot. What `up` starts runs as shipped.
 */
export const SHORT_LIVED = [
  '--wasm-tiering-budget=1000000000',
  ...(process.versions.v8.startsWith('11.') ? ['--interrupt-budget=270000'] : []),
];

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // An orphan that nobody reaps stays as a zombie.
    return !existsSync(`/proc/${pid}`) || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** The longer it has waited the less often it asks, since asking takes CPU from what it waits for. */
export async function waitFor(what, condition, timeout = 30_000) {
  const since = Date.now();
  const pause = () => Math.min(100, 20 + (Date.now() - since) / 8);
  for (const giveUp = since + timeout; ; await new Promise((resolve) => setTimeout(resolve, pause()))) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > giveUp) throw new Error(`Gave up waiting for ${typeof what === 'function' ? what() : what}`);
  }
}

/** One OS user on one machine: a home of their own, and the built `ptyline` command. */
export class Machine {
  directory = realpathSync(mkdtempSync(join(tmpdir(), 'ptyline-')));
  home = join(this.directory, 'state');
  bin = BIN;
  #children = new Set();
  #closers = [];

  constructor(env = {}) {
    mkdirSync(this.home);
    this.env = {
      PATH: process.env.PATH,
      LANG: 'C.UTF-8',
      TERM: 'xterm-256color',
      SHELL: '/bin/bash',
      HOME: this.directory,
      PTYLINE_HOME: this.home,
      ...env,
    };
  }

  /**
   * Starts a command and leaves it running. `stdout` and `stderr` fill as it goes; `done` gives its exit code.
   * An `input` of null leaves its stdin open.
   */
  spawn(args, { env, input, cwd = this.directory, nodeFlags = [] } = {}) {
    const child = spawn(process.execPath, [...nodeFlags, this.bin, ...args], { cwd, env: { ...this.env, ...env } });
    const chunks = [];
    const process_ = {
      child,
      pid: child.pid,
      stderr: '',
      get bytes() {
        return Buffer.concat(chunks);
      },
      get stdout() {
        return this.bytes.toString();
      },
      done: once(child, 'close').then(([code]) => (this.#children.delete(process_), code)),
      async kill(signal = 'SIGKILL') {
        child.kill(signal);
        if (child.exitCode === null && child.signalCode === null) await once(child, 'exit');
      },
    };
    child.stdout.on('data', (chunk) => chunks.push(chunk));
    child.stderr.on('data', (chunk) => (process_.stderr += chunk));
    child.stdin.on('error', () => {});
    if (input !== null) child.stdin.end(input);
    this.#children.add(process_);
    return process_;
  }

  async run(args, options) {
    const started = this.spawn(args, options);
    return { code: await started.done, stdout: started.stdout, stderr: started.stderr, bytes: started.bytes };
  }

  /** Runs a command that must succeed, and gives its stdout. */
  async ok(args, options) {
    const { code, stdout, stderr } = await this.run(args, options);
    if (code !== 0) throw new Error(`ptyline ${args.join(' ')} exited with ${code}: ${stderr}`);
    return stdout;
  }

  async json(args, options) {
    return JSON.parse(await this.ok(['--json', ...args], options));
  }

  /** Runs a command that must fail, and gives its error and exit code. */
  async error(args, options) {
    const { code, stdout } = await this.run(['--json', ...args], options);
    if (code === 0) throw new Error(`ptyline ${args.join(' ')} succeeded: ${stdout}`);
    return { ...JSON.parse(stdout).error, exit: code };
  }

  /** Starts `up`, `relay` or `host`, and waits for its ready line, which is `ready`. */
  async service(args, options) {
    const service = this.spawn([...args, '--json'], { nodeFlags: SHORT_LIVED, ...options });
    await waitFor(
      () => `${args[0]} to be ready: ${service.stderr}`,
      () => service.stdout.includes('\n') || service.child.exitCode !== null,
      90_000,
    );
    service.ready = JSON.parse(service.stdout || '{"error":true}');
    if (service.ready.error) throw new Error(`ptyline ${args.join(' ')} failed: ${service.stderr}`);
    return service;
  }

  /** Runs ptyline in a terminal. */
  terminal(args, options) {
    return this.program([process.execPath, this.bin, ...args], options);
  }

  /** Runs any program in a terminal. */
  program(command, { env, ...options } = {}) {
    const terminal = new TestTerminal(command, { cwd: this.directory, env: { ...this.env, ...env }, ...options });
    this.onClose(() => terminal.close());
    return terminal;
  }

  /** A client on this machine's local socket. Its host must be running. */
  async localClient() {
    const client = connectToHost(join(this.home, 'host.sock'), { reconnect: true });
    this.onClose(() => client.close());
    await client.ready();
    return client;
  }

  /** The pid of the relay or host that runs in this home. */
  pidOf(service) {
    return Number(readFileSync(join(this.home, service, 'pid'), 'utf8'));
  }

  onClose(closer) {
    this.#closers.unshift(closer);
  }

  /** Ends everything that was started from this home: sessions outlive all else, so they are ended by name. */
  async close() {
    for (const closer of this.#closers.splice(0)) await closer();
    for (const child of this.#children) await child.kill();
    for (const service of ['host', 'relay']) {
      if (await isLocked(join(this.home, service))) signal(this.pidOf(service));
      await waitFor(`the ${service} to end`, async () => !(await isLocked(join(this.home, service))));
    }
    const sessions = join(this.home, 'host/sessions');
    for (const id of existsSync(sessions) ? readdirSync(sessions) : []) {
      const holder = await HolderLink.adopt(join(sessions, id)).catch(() => null);
      if (holder?.hello.pid) signal(-holder.hello.pid);
      holder?.link.send({ type: 'quit' });
      await holder?.link.sync();
    }
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }
}

function signal(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}
