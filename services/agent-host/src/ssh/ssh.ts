import { randomBytes } from 'node:crypto';
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { PtylineError, sshDial, validate, type SshDial } from '@ptyline/protocol';
import type { Environment } from '@ptyline/system';
import { inheritable, loginOrigin, type Variables } from '../launch.ts';
import { openChannel } from './channel.ts';
import { expandHome, optionsOf, writeRules } from './config.ts';
import { SshDirectory } from './directory.ts';
import { explainSsh, failed, lastLine, tidy } from './explain.ts';
import { Masters, stemOf } from './masters.ts';
import { findSsh, run, type Command } from './program.ts';
import { Prompts } from './prompts.ts';

/** Less than a call may take, so that the caller hears the cause. */
const LOGIN_TIME = 30_000;

export interface SshOptions {
  directory: string;
  env: Environment;
  /** A config to use in place of the user's and the system's. */
  config: string | null;
  /** How long a shared connection outlasts its last use, in seconds. */
  idle: number;
}

export interface Use {
  /** Over the profile's one connection, which is made if need be. Otherwise ssh makes its own. */
  shared?: boolean;
  /** With a terminal on the server. ssh must run in one, where a prompt with no stored answer is then asked. */
  tty?: boolean;
  /** More options for ssh, such as `-s`. */
  options?: string[];
}

/** `args` end with `--` and the destination, so a command can follow. Nothing in it is secret. */
export interface Prepared extends Command {
  /** Why ssh itself failed, from its prompts and what it printed. Null if neither says. */
  explain(stderr: string): PtylineError | null;
  /** Call it once ssh has ended, or was not started. */
  done(): void;
}

/** Dials profiles with the system's OpenSSH client. */
export class Ssh {
  readonly options: SshOptions;
  readonly #directory: SshDirectory;
  readonly #masters: Masters;
  readonly #env: Variables;
  /** By profile: the latest change to its connection, and the attempt to connect that others can wait for. */
  readonly #turns = new Map<string, Promise<unknown>>();
  readonly #connecting = new Map<string, Promise<void>>();
  #file: string | undefined;

  constructor(options: SshOptions) {
    this.options = options;
    this.#directory = new SshDirectory(options.directory);
    this.#masters = new Masters(this.#directory, () => this.#program());
    const set = Object.entries(options.env).filter((entry): entry is [string, string] => entry[1] !== undefined);
    this.#env = { ...loginOrigin(options.env).env, ...inheritable(Object.fromEntries(set)) };
  }

  async prepare(dial: SshDial, { shared = false, tty = false, options = [] }: Use = {}): Promise<Prepared> {
    await (shared ? this.connect(dial) : this.#inTurn(dial.id, () => this.#writeRules(dial)));
    const master = shared ? ['-S', this.#masters.socketOf(dial)] : [];
    return this.#command(dial, [...master, ...(tty ? ['-tt'] : []), ...options], { tty });
  }

  /** Makes sure of the shared connection, or throws the cause. Callers at one time share one try of the secret. */
  connect(dial: SshDial): Promise<void> {
    const socket = this.#masters.socketOf(dial);
    const connecting =
      this.#connecting.get(socket) ??
      this.#inTurn(dial.id, async () => {
        const failure = (await this.#masters.isAlive(socket)) ? null : (await this.#replaceMaster(dial)).failure;
        if (failure) throw failure;
      }).finally(() => this.#connecting.delete(socket));
    this.#connecting.set(socket, connecting);
    return connecting;
  }

  /** Logs in afresh, or throws the cause. With `tty`, a prompt that a person could answer there is no failure. */
  async check(dial: SshDial, { tty = false }: Pick<Use, 'tty'> = {}): Promise<void> {
    const { failure, prompts } = await this.#inTurn(dial.id, () => this.#replaceMaster(dial));
    if (failure && !(tty && prompts.needsPerson && failure.code === 'ssh_failed')) throw failure;
  }

  /** Has ssh store a first key. It tries no login on the server. False if every key on the way was known. */
  async trust(dial: SshDial, fingerprint: string): Promise<boolean> {
    const options = ['-N', '-o', 'PreferredAuthentications=none'];
    const { failure, prompts, said } = await this.#inTurn(dial.id, () =>
      this.#logIn(dial, [...options, ...this.#masterOptions(this.#scratch('ask'), 1)], fingerprint),
    );
    const [, file] = /^Failed to add the host to the list of known hosts \((.*)\)/m.exec(said) ?? [];
    if (prompts.trusted && file)
      throw failed(dial, `the key cannot be stored, since the host cannot write ${tidy(file)}`);
    if (prompts.trusted) return true;
    if (failure?.code === 'host_key_unknown')
      throw new PtylineError(
        'conflict',
        `That is not the key that is shown, so it was not trusted. ${failure.message}`,
      );
    if (failure && (prompts.failure || !said.includes('Permission denied'))) throw failure;
    return false;
  }

  /** Ends a profile's shared connection: with `cut` at once, and otherwise when its work is done. */
  drop(profile: string, cut: boolean): Promise<void> {
    return this.#inTurn(profile, async () => {
      await this.#masters.drop(profile, cut);
      if (cut) rmSync(this.#rulesOf({ id: profile }), { force: true });
    });
  }

  close(): void {
    this.#directory.close();
  }

  async #program(): Promise<Omit<Command, 'args'>> {
    return { file: (this.#file ??= await findSsh(this.#env)), env: this.#env };
  }

  #inTurn<T>(profile: string, work: () => Promise<T>): Promise<T> {
    const result = this.#turns.get(profile)?.then(work, work) ?? work();
    this.#turns.set(profile, result);
    return result.finally(() => this.#turns.get(profile) === result && this.#turns.delete(profile));
  }

  #scratch(kind: 'ask' | 'log'): string {
    return this.#directory.path(`${randomBytes(7).toString('hex')}.${kind}`);
  }

  #rulesOf(dial: Pick<SshDial, 'id'>): string {
    return this.#directory.path(`${stemOf(dial.id)}.config`);
  }

  /** Every dial passes here first, so its fields are checked on this side too. */
  async #writeRules(dial: SshDial): Promise<void> {
    const rules = { file: this.#rulesOf(dial), chosen: this.options.config };
    const knownHosts = this.#directory.path('known_hosts');
    await writeRules(await this.#program(), validate(sshDial, dial), { ...rules, knownHosts });
  }

  #masterOptions(socket: string, idle: number): string[] {
    return ['-M', '-S', socket, '-o', `ControlPersist=${idle}`, '-f'];
  }

  async #replaceMaster(dial: SshDial) {
    const socket = this.#masters.socketOf(dial);
    await this.#masters.drop(dial.id, false);
    const { idle } = this.options;
    const began = performance.now();
    // ssh counts in whole seconds, so a master may end up to one early.
    const outcome = await this.#logIn(dial, ['-N', ...this.#masterOptions(socket, idle + 1)]);
    // Its idle time runs from the login. If that has passed, it was not cut, and the caller's ssh dials for itself.
    if (!outcome.failure && !(await this.#masters.isAlive(socket)) && performance.now() - began < idle * 1000)
      outcome.failure = failed(dial, 'the connection was cut just after the login');
    return outcome;
  }

  async #logIn(dial: SshDial, options: string[], trust?: string) {
    await this.#writeRules(dial);
    const command = await this.#command(dial, options, { tty: false, trust });
    const log = this.#scratch('log');
    const descriptor = openSync(log, 'a', 0o600);
    try {
      const env = { ...command.env, PTYLINE_SSH_LOG: log };
      const { code, late } = await run({ ...command, env }, LOGIN_TIME, descriptor);
      const said = readFileSync(log, 'utf8').slice(-16_384);
      const last = lastLine(said) || 'it ended, and gave no reason';
      const cause = late ? `the login timed out after ${LOGIN_TIME / 1000} s` : last;
      const failure = code === 0 ? null : (command.explain(said) ?? failed(dial, cause));
      return { failure, said, prompts: command.prompts };
    } finally {
      command.done();
      closeSync(descriptor);
      rmSync(log, { force: true });
    }
  }

  async #command(dial: SshDial, options: string[], { tty, trust }: { tty: boolean; trust?: string | undefined }) {
    const { file, env: own } = await this.#program();
    const args = ['-F', this.#rulesOf(dial), ...options, ...optionsOf(dial), '--', dial.target];
    const prompts = new Prompts({ dial, key: dial.identity && expandHome(dial.identity), tty, trust });
    const channel = this.#scratch('ask');
    const env = {
      ...own,
      SHELL: this.#directory.path('bin/shell'),
      SSH_ASKPASS: this.#directory.path('bin/askpass'),
      SSH_ASKPASS_REQUIRE: 'force',
      PTYLINE_SSH_CHANNEL: channel,
      PTYLINE_SSH_NODE: process.execPath,
      PTYLINE_SSH_PROGRAM: file,
      PTYLINE_SSH_RULES: this.#rulesOf(dial),
      // A service's user may have no shell that runs commands.
      PTYLINE_SSH_SHELL: /\/(nologin|false)$/.test(own.SHELL ?? '') ? '/bin/sh' : (own.SHELL ?? '/bin/sh'),
      ...(tty && { PTYLINE_SSH_TTY: '1' }),
    };
    const explain = (stderr: string): PtylineError | null =>
      prompts.failure ?? (stderr.includes('Permission denied') ? prompts.suspicion : null) ?? explainSsh(stderr, dial);
    return { file, args, env, prompts, explain, done: await openChannel(channel, prompts) };
  }
}
