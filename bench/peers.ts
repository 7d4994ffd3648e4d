import { execFileSync, spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Shell } from './shell.ts';

/** A way to reach a shell. */
export interface Peer {
  name: string;
  /** What its client connects to; null if it has no network. */
  port: number | null;
  /** Starts a new shell and attaches, through `port`. */
  shell(port: number | null): Shell;
  /** Ends the shell that was started last. */
  endShell(): void;
  /** Waits for what its ended shells left it to do, so that no other measure pays for that. */
  settle?(): Promise<void>;
  /** The processes that serve the last shell, by role. */
  processes(): Record<string, number>;
  stop(): Promise<void>;
}

export interface Ptyline extends Peer {
  bin: string;
  env: NodeJS.ProcessEnv;
  url: string;
  /** The relay's and the host's. */
  pids: Record<string, number>;
}

const BASH = ['bash', '--norc', '--noprofile'];
const ENV = { PATH: process.env.PATH, HOME: process.env.HOME, LANG: 'C.UTF-8' };

async function end(child: ChildProcess): Promise<void> {
  if (child.exitCode === null && child.kill()) await once(child, 'exit');
}

export async function inShell<T>(peer: Peer, port: number | null, use: (shell: Shell) => Promise<T>): Promise<T> {
  const shell = peer.shell(port);
  try {
    await shell.open();
    await shell.clear();
    return await use(shell);
  } finally {
    peer.endShell();
    shell.close();
  }
}

export function barePty(): Peer {
  return {
    name: 'bare PTY',
    port: null,
    shell: () => new Shell(BASH, ENV),
    endShell: () => undefined,
    processes: () => ({}),
    stop: () => Promise.resolve(),
  };
}

export async function sshAndTmux(directory: string): Promise<Peer & { scp: string[] }> {
  const file = (name: string): string => join(directory, name);
  for (const key of ['host_key', 'user_key'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file(key)]);
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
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
  const program =
    ['/usr/sbin', ...(process.env.PATH ?? '').split(':')]
      .map((each) => join(each, 'sshd'))
      .find((path) => existsSync(path)) ?? 'sshd';
  const sshd = spawn(program, ['-D', '-e', '-f', file('sshd_config')], { stdio: ['ignore', 'ignore', 'pipe'] });
  await once(sshd.stderr.resume(), 'data');

  const tmux = [
    execFileSync('sh', ['-c', 'command -v tmux'], { encoding: 'utf8' }).trim(),
    '-S',
    file('tmux'),
    '-f',
    '/dev/null',
  ];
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
  const endShell = (): void => void spawnSync(tmux[0] ?? '', [...tmux.slice(1), 'kill-server']);
  return {
    name: 'ssh + tmux',
    port,
    scp: ['scp', '-q', ...options, '-P', String(port)],
    endShell,
    shell: (through) =>
      new Shell(['ssh', ...options, '-t', '-p', String(through), '127.0.0.1', ...tmux, 'new', ...BASH], ENV),
    processes: () => ({}),
    stop: () => (endShell(), end(sshd)),
  };
}

export async function ptyline(directory: string, settings: NodeJS.ProcessEnv = {}): Promise<Ptyline> {
  const bin = resolve('bin/ptyline.js');
  const env = { ...ENV, ...settings, PTYLINE_HOME: join(directory, 'ptyline'), PTYLINE_LOG_LEVEL: 'warn' };
  const up = spawn(process.execPath, [bin, 'up', '--port', '0', '--json'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [line] = (await Promise.race([
    once(createInterface(up.stdout), 'line'),
    sleep(60_000, ['{}'], { ref: false }),
  ])) as [string];
  const { url, pids } = JSON.parse(line) as { url: string; pids: Record<string, number> };
  const endShell = (): void => void spawnSync(process.execPath, [bin, 'stop', 'bench'], { env });
  return {
    name: 'ptyline',
    bin,
    env,
    url,
    pids,
    port: Number(new URL(url).port),
    endShell,
    async settle() {
      const listed = (): string =>
        execFileSync(process.execPath, [bin, 'recordings', '--json'], { env, encoding: 'utf8' });
      while ((JSON.parse(listed()) as { state: string }[]).some(({ state }) => state === 'uploading'))
        await sleep(4000);
    },
    shell: (through) =>
      new Shell([process.execPath, bin, 'new', 'bench', '--', ...BASH], {
        ...env,
        PTYLINE_URL: `http://127.0.0.1:${through}`,
      }),
    processes() {
      const { pid } = JSON.parse(
        execFileSync(process.execPath, [bin, 'status', 'bench', '--json'], { env, encoding: 'utf8' }),
      ) as { pid: number };
      return { holder: Number(execFileSync('ps', ['-o', 'ppid=', '-p', String(pid)], { encoding: 'utf8' })), ...pids };
    },
    stop: () => (endShell(), end(up)),
  };
}
