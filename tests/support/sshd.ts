import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '@ptyline/system';

export const USER = 'tester';
export const PASSWORD = `correct "horse" $(battery) 'staple' é`;
export const PASSPHRASE = 'open sesame, $PLEASE';

const ROOT = process.getuid?.() === 0;
const NOBODY = 65_534;
const SSHD =
  ['/usr/sbin', ...(process.env.PATH ?? '').split(':')].map((each) => join(each, 'sshd')).find(existsSync) ?? 'sshd';

function makeKey(file: string, passphrase = '', type = 'ed25519'): string {
  for (const old of [file, `${file}.pub`]) rmSync(old, { force: true });
  execFileSync('ssh-keygen', ['-q', '-t', type, '-a', '1', '-N', passphrase, '-C', '', '-f', file]);
  return file;
}

export interface SshdOptions {
  /** The login shell. */
  shell?: string;
  home?: string;
  sftp?: boolean;
  /** With `password`, no key is taken. */
  login?: 'key' | 'password';
  /** Whether the client knows its host key already. */
  known?: boolean;
  /** Under root, logs in as a user whom file permissions bind. That user must be able to reach `home`. */
  unprivileged?: boolean;
  /** Lines for sshd_config, which win over the usual ones. */
  config?: string[];
}

/**
 * The client side of a test: a config, keys and known hosts in a directory of its own, and the servers that it reaches.
 * Give a host `env`, and it uses these and never the real user's.
 */
export class SshWorld {
  readonly directory = realpathSync(mkdtempSync(join(tmpdir(), 'sshd-')));
  readonly config = join(this.directory, 'config');
  readonly knownHosts = join(this.directory, 'known_hosts');
  /** The config offers `key`. Servers also take `lockedKey`, which has PASSPHRASE. */
  readonly key = makeKey(join(this.directory, 'key'));
  readonly lockedKey = makeKey(join(this.directory, 'locked'), PASSPHRASE);
  readonly env = { PTYLINE_SSH_CONFIG: this.config };
  readonly #servers: Sshd[] = [];

  constructor() {
    chmodSync(this.directory, 0o711);
    writeFileSync(this.knownHosts, '');
    this.configure();
  }

  /** Writes the config again, with these lines first. */
  configure(...lines: string[]): void {
    const files = [
      `UserKnownHostsFile ${this.knownHosts}`,
      'GlobalKnownHostsFile /dev/null',
      `IdentityFile ${this.key}`,
    ];
    // The default key exchange costs far more CPU.
    const rest = ['IdentitiesOnly yes', 'UpdateHostKeys no', 'KexAlgorithms curve25519-sha256'];
    writeFileSync(this.config, [...lines, 'Host *', ...files, ...rest, ''].join('\n'), { mode: 0o600 });
  }

  /** Any server can be another's jump host: give its `address` as a profile's `jump`. */
  async server(options: SshdOptions = {}): Promise<Sshd> {
    const server = new Sshd(this, await freePort(), options);
    this.#servers.push(server);
    await server.start();
    if (options.known ?? true) appendFileSync(this.knownHosts, `[127.0.0.1]:${server.port} ${server.publicKey}\n`);
    return server;
  }

  async close(): Promise<void> {
    for (const server of this.#servers) await server.stop();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A real sshd on 127.0.0.1. Its one user, USER, exists only in files that nss_wrapper shows it. */
export class Sshd {
  readonly port: number;
  /** As a profile's `target` or `jump`. */
  readonly address: string;
  readonly home: string;
  log = '';
  readonly #directory: string;
  #running: { pid: number; ended: Promise<unknown> } | null = null;

  constructor(world: SshWorld, port: number, options: SshdOptions) {
    const { shell = '/bin/bash', sftp = true, login = 'key', unprivileged = false, config = [] } = options;
    this.port = port;
    this.address = `${USER}@127.0.0.1:${port}`;
    this.#directory = join(world.directory, String(port));
    this.home = options.home ?? this.#file('home');
    for (const directory of [this.#directory, this.home]) mkdirSync(directory, { recursive: true });
    const [uid, gid] = ROOT && unprivileged ? [NOBODY, NOBODY] : [process.getuid?.() ?? 0, process.getgid?.() ?? 0];
    if (ROOT) chownSync(this.home, uid, gid);
    const hash = execFileSync('openssl', ['passwd', '-6', '-stdin'], { input: PASSWORD, encoding: 'utf8' }).trim();
    const write = (name: string, ...lines: string[]): void => writeFileSync(this.#file(name), `${lines.join('\n')}\n`);
    write('passwd', `${USER}:x:${uid}:${gid}::${this.home}:${shell}`, `sshd:x:65533:${NOBODY}::/run/sshd:/bin/false`);
    write('shadow', `${USER}:${hash}:19000:0:99999:7:::`);
    write('group', `${USER}:x:${gid}:`);
    write('authorized_keys', ...[world.key, world.lockedKey].map((key) => readFileSync(`${key}.pub`, 'utf8').trim()));
    write(
      'sshd_config',
      ...config,
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${makeKey(this.#file('host_key'))}`,
      `AuthorizedKeysFile ${this.#file('authorized_keys')}`,
      `PubkeyAuthentication ${login === 'key' ? 'yes' : 'no'}`,
      `PasswordAuthentication ${login === 'password' ? 'yes' : 'no'}`,
      ...['KbdInteractiveAuthentication no', 'UsePAM no', 'PermitRootLogin yes', 'StrictModes no', 'PidFile none'],
      ...['PrintMotd no', 'PrintLastLog no', 'PermitOpen 127.0.0.1:*', 'MaxStartups 100'],
      ...(sftp ? ['Subsystem sftp internal-sftp'] : []),
    );
  }

  get publicKey(): string {
    return readFileSync(this.#file('host_key.pub'), 'utf8').trim();
  }

  get fingerprint(): string {
    return (
      execFileSync('ssh-keygen', ['-l', '-f', this.#file('host_key.pub')], { encoding: 'utf8' }).split(' ')[1] ?? ''
    );
  }

  /** How many logins it has accepted. */
  get logins(): number {
    return this.log.match(/^Accepted /gm)?.length ?? 0;
  }

  async start(): Promise<void> {
    // As root, Debian's sshd refuses to start without this directory.
    if (ROOT) mkdirSync('/run/sshd', { recursive: true });
    const env = {
      LD_PRELOAD: 'libnss_wrapper.so',
      NSS_WRAPPER_PASSWD: this.#file('passwd'),
      NSS_WRAPPER_SHADOW: this.#file('shadow'),
      NSS_WRAPPER_GROUP: this.#file('group'),
    };
    const args = ['-D', '-e', '-f', this.#file('sshd_config')];
    const child = spawn(SSHD, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
    const ended = once(child, 'exit');
    child.stderr.setEncoding('utf8').on('data', (text: string) => (this.log += text));
    const [said] = (await Promise.race([once(child.stderr, 'data'), ended])) as unknown[];
    if (child.pid) this.#running = { pid: child.pid, ended };
    if (!String(said).startsWith('Server listening'))
      throw new Error(`sshd did not start; it needs the package libnss-wrapper. ${this.log}`);
  }

  /** Kills every connection and what runs in it, or with SIGSTOP hangs them. It goes on listening. */
  cut(signal: NodeJS.Signals = 'SIGKILL'): void {
    const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
    const rows = table.map((line) => line.trim().split(/\s+/).map(Number));
    const below = (parent: number | undefined): number[] =>
      rows.flatMap(([pid = 0, ppid]) => (ppid === parent ? [pid, ...below(pid)] : []));
    for (const pid of below(this.#running?.pid)) send(pid, signal);
  }

  /** `start` brings it back on the same port. */
  async stop(): Promise<void> {
    if (!this.#running) return;
    this.cut();
    send(this.#running.pid, 'SIGKILL');
    await this.#running.ended;
    this.#running = null;
  }

  async changeHostKey(type?: string): Promise<void> {
    await this.stop();
    makeKey(this.#file('host_key'), '', type);
    await this.start();
  }

  #file(name: string): string {
    return join(this.#directory, name);
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended by itself.
  }
}
