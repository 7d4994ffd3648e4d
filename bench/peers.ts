import { execFileSync, spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '@ptyline/system';
import { childrenOf } from './processes.ts';
import { Shell } from './shell.ts';

/** A way to reach a shell. */
export interface Peer {
  name: string;
  /** What its client connects to; null if it has no network. */
  port: number | null;
  /** It has no flow control, so only its echo is measured. */
  echoOnly?: true;
  /** Starts a new shell and attaches, through `port`. */
  shell(port: number | null, name: string): Shell;
  /** Watches the shell `MAIN`, where the peer can. */
  observer?: () => Shell;
  endShell(name: string): void;
  /** Drops what its ended shells left it to do, so that no other measure pays for that. */
  settle?(): Promise<void>;
  stop(): Promise<void>;
}

export interface Ptyline extends Peer {
  bin: string;
  env: NodeJS.ProcessEnv;
  url: string;
  /** The relay's and the host's. */
  pids: Record<string, number>;
  /** The same, after one has been restarted. */
  services(): Record<string, number>;
  host(): string;
  /** Runs a command with `--json`. */
  json: <T>(...args: string[]) => T;
}

export const [MAIN, FLOODED] = ['bench', 'flood'];
const BASH = ['bash', '--norc', '--noprofile'];
const ENV = { PATH: process.env.PATH, HOME: process.env.HOME, LANG: 'C.UTF-8' };

async function end(child: ChildProcess): Promise<void> {
  if (child.exitCode === null && child.kill()) await once(child, 'exit');
}

function programs(name: string): string[] {
  return ['/usr/sbin', ...(process.env.PATH ?? '').split(':')].map((each) => join(each, name)).filter(existsSync);
}

export async function inShell<T>(
  peer: Peer,
  port: number | null,
  use: (shell: Shell) => Promise<T>,
  name: string = MAIN,
): Promise<T> {
  const shell = peer.shell(port, name);
  try {
    await shell.open();
    await shell.clear();
    return await use(shell);
  } finally {
    peer.endShell(name);
    shell.close();
  }
}

export function barePty(): Peer {
  return {
    name: 'bare PTY',
    port: null,
    shell: () => new Shell(BASH, ENV),
    endShell: () => undefined,
    stop: () => Promise.resolve(),
  };
}

/** What ptyline's processes cost an echo before they do anything. */
export function nodeChain(): Peer {
  const shell = (): Shell => new Shell([process.execPath, resolve('bench/node-chain.js'), ...BASH], ENV);
  return { ...barePty(), name: 'Node chain', echoOnly: true, shell };
}

/** Null where it is not installed. */
export async function ttyd(): Promise<Peer | null> {
  const [[program], port] = [programs('ttyd'), await freePort()];
  if (!program) return null;
  const args = ['--interface', '127.0.0.1', '--port', String(port), '--writable', ...BASH];
  const server = spawn(program, args, { env: ENV, stdio: ['ignore', 'ignore', 'pipe'] });
  for await (const line of createInterface(server.stderr)) if (line.includes('Listening on port')) break;
  server.stderr.resume();
  return {
    name: 'ttyd',
    port,
    shell: (through) => new Shell([process.execPath, resolve('bench/ttyd-client.js'), String(through)], ENV),
    endShell: () => undefined,
    stop: () => end(server),
  };
}

export async function sshAndTmux(directory: string): Promise<Peer & { scp: string[] }> {
  const file = (name: string): string => join(directory, name);
  for (const key of ['host_key', 'user_key'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file(key)]);
  const port = await freePort();
  writeFileSync(
    file('sshd_config'),
    [
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${file('host_key')}`,
      `AuthorizedKeysFile ${file('user_key.pub')}`,
      'PidFile none',
      'StrictModes no',
      'UsePAM no',
      'Subsystem sftp internal-sftp',
      'PasswordAuthentication no',
      'KbdInteractiveAuthentication no',
      '',
    ].join('\n'),
  );
  // As root, Debian's sshd refuses to start without this directory.
  if (process.getuid?.() === 0 && process.platform === 'linux') mkdirSync('/run/sshd', { recursive: true });
  const [[program = 'sshd'], [tmuxProgram = 'tmux']] = [programs('sshd'), programs('tmux')];
  const sshd = spawn(program, ['-D', '-e', '-f', file('sshd_config')], { stdio: ['ignore', 'ignore', 'pipe'] });
  await once(sshd.stderr.resume(), 'data');

  // A server for each shell, so that a flood in one shares only the machine with the other.
  const tmux = (name: string): string[] => ['-S', file(`tmux-${name}`), '-f', '/dev/null'];
  const options = [
    '-F',
    'none',
    '-i',
    file('user_key'),
    '-o',
    'StrictHostKeyChecking=no',
    '-o',
    'UserKnownHostsFile=/dev/null',
    '-o',
    'LogLevel=ERROR',
  ];
  const endShell = (name: string): void => void spawnSync(tmuxProgram, [...tmux(name), 'kill-server']);
  const overSsh = (through: number | null, ...args: string[]): Shell =>
    new Shell(['ssh', ...options, '-t', '-p', String(through), '127.0.0.1', tmuxProgram, ...args], ENV);
  return {
    name: 'ssh + tmux',
    port,
    scp: ['scp', '-q', ...options, '-P', String(port)],
    endShell,
    shell: (through, name) => overSsh(through, ...tmux(name), 'new', ...BASH),
    observer: () => overSsh(port, ...tmux(MAIN), 'attach', '-r'),
    stop: () => ([MAIN, FLOODED].forEach(endShell), end(sshd)),
  };
}

export async function ptyline(directory: string, settings: NodeJS.ProcessEnv = {}): Promise<Ptyline> {
  const bin = resolve('bin/ptyline.js');
  const env = { ...ENV, ...settings, PTYLINE_HOME: join(directory, 'ptyline'), PTYLINE_LOG_LEVEL: 'error' };
  const up = spawn(process.execPath, [bin, 'up', '--port', '0', '--json'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [line] = (await Promise.race([
    once(createInterface(up.stdout), 'line'),
    sleep(60_000, ['{}'], { ref: false }),
  ])) as [string];
  const { url, pids } = JSON.parse(line) as { url: string; pids: Record<string, number> };
  const endShell = (name: string): void => void spawnSync(process.execPath, [bin, 'stop', name], { env });
  const json = <T>(...args: string[]): T =>
    JSON.parse(execFileSync(process.execPath, [bin, '--json', ...args], { env, encoding: 'utf8' })) as T;
  return {
    ...{ name: 'ptyline', bin, env, url, pids, port: Number(new URL(url).port), endShell, json },
    services: () => childrenOf(up.pid ?? 0),
    host: () => json<{ name: string }[]>('hosts')[0]?.name ?? '',
    async settle() {
      for (const { id, state } of json<{ id: string; state: string }[]>('recordings'))
        if (state === 'uploading') json('recording', 'delete', id);
      await sleep(3000);
    },
    shell: (through, name) =>
      new Shell([process.execPath, bin, 'new', name, '--', ...BASH], {
        ...env,
        PTYLINE_URL: `http://127.0.0.1:${through}`,
      }),
    observer: () => new Shell([process.execPath, bin, 'attach', MAIN, '--read-only'], env),
    stop: () => (endShell(MAIN), end(up)),
  };
}
