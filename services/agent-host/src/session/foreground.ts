import { execFile, execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import type { Stored } from './store.ts';

export interface Program {
  pid: number;
  name: string;
  args: string[];
}

const LINUX = process.platform === 'linux';
const SHELL = /^(sh|bash|zsh|fish|dash|ash|ksh|mksh|csh|tcsh|nu|pwsh|elvish|xonsh)$/;
/** Programs that lead to a shell somewhere else. */
const GATEWAY = /^(ssh|mosh|mosh-client|telnet|tmux|screen|zellij|su|script)$/;
/** Linux's numbers for read and readv, and for the calls that wait on several descriptors. */
const SYSCALLS: Record<string, { read: number[]; poll: number[] } | undefined> = {
  x64: { read: [0, 19], poll: [7, 23, 232, 270, 271, 281, 441] },
  arm64: { read: [63, 65], poll: [22, 72, 73, 441] },
};

/** The process group that has the terminal of the process `pid`; null if that process is gone. */
export function foregroundGroup(pid: number): number | null {
  try {
    const group = LINUX ? statOf(pid)[5] : execFileSync('ps', ['-o', 'tpgid=', '-p', String(pid)]).toString();
    return Number(group) > 0 ? Number(group) : null;
  } catch {
    return null;
  }
}

/** The processes of that group, oldest first. */
export function programsInForeground(pid: number | null): Program[] {
  const group = pid && foregroundGroup(pid);
  if (!group) return [];
  return programsIn(new Set([group])).map(({ program }) => program);
}

/** For each of these processes, the name of the program that has its terminal. A shell that runs a script gives way to it. */
export function foregroundNames(pids: number[]): Map<number, string | undefined> {
  const groups = new Map(pids.map((pid) => [pid, foregroundGroup(pid)]));
  const members = pids.length > 0 ? programsIn(new Set(groups.values())) : [];
  return new Map(
    pids.map((pid) => {
      const names = members.filter(({ group }) => group === groups.get(pid)).map(({ program }) => program.name);
      return [pid, names.find((name) => !SHELL.test(name)) ?? names.at(-1)];
    }),
  );
}

/** Null unless the system tells it. */
export function directoryOf(pid: number): string | null {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return null;
  }
}

/** The processes of these groups, oldest first, from one reading of the process table. */
function programsIn(groups: Set<number | null>): { group: number; program: Program }[] {
  const program = (member: string, [file = '', ...args]: string[]): Program => ({
    pid: Number(member),
    name: basename(file.split(/[ :]/)[0] ?? '').replace(/^-/, ''),
    args,
  });
  if (LINUX)
    return readdirSync('/proc')
      .filter((member) => /^\d/.test(member))
      .map((member) => ({ member, group: Number(statOf(member)[2]) }))
      .filter(({ group }) => groups.has(group))
      .map(({ member, group }) => ({
        group,
        program: program(member, fromProc(member, 'cmdline').split('\0').slice(0, -1)),
      }))
      .filter(({ program: { name } }) => name);
  return execFileSync('ps', ['-A', '-o', 'pgid=,pid=,args='])
    .toString()
    .split('\n')
    .map((line) => line.trim().split(/ +/))
    .filter(([group]) => groups.has(Number(group)))
    .map(([group, member = '', ...words]) => ({ group: Number(group), program: program(member, words) }));
}

/** The name of a program among these that gives a prompt of its own, unless it is the session's shell or its subshell. */
export function nestedShell(programs: Program[], { shell }: Stored): string | undefined {
  return programs.find(({ name, args }) => {
    if (GATEWAY.test(name)) return true;
    const own = name === shell?.name && args.join(' ') === shell.args.join(' ');
    return SHELL.test(name) && !own && args.every((word) => /^(--|[-+][^c]*$)/.test(word));
  })?.name;
}

/** False only where the process is known to have work to do. */
export function isAsleep(pid: number | null): boolean {
  return !LINUX || !pid || !/[RD]/.test(statOf(pid)[0] ?? '');
}

/** What a process is blocked in: reading this terminal, waiting on descriptors that may include it, or neither. */
export function blockedIn(pid: number, tty: string): 'read' | 'poll' | 'other' | 'unknown' {
  const calls = LINUX ? SYSCALLS[process.arch] : undefined;
  const [number, descriptor] = fromProc(pid, 'syscall').split(' ');
  if (!calls || !number) return 'unknown';
  if (calls.poll.includes(Number(number))) return Number(descriptor) === 0 ? 'other' : 'poll';
  try {
    const reads = calls.read.includes(Number(number)) && readlinkSync(`/proc/${pid}/fd/${Number(descriptor)}`);
    return reads === tty || reads === '/dev/tty' ? 'read' : 'other';
  } catch {
    return 'other';
  }
}

/** Whether the terminal gathers input into lines, and echoes it; null if that cannot be learnt. */
export async function terminalModes(tty: string | null): Promise<{ lines: boolean; echo: boolean } | null> {
  if (!tty) return null;
  try {
    const { stdout } = await promisify(execFile)('stty', [LINUX ? '-F' : '-f', tty, '-a'], { timeout: 2000 });
    return { lines: !/-icanon\b/.test(stdout), echo: !/-echo\b/.test(stdout) };
  } catch {
    return null;
  }
}

/** The fields after the name: state, parent, group, session, terminal, foreground group. */
function statOf(pid: number | string): string[] {
  return fromProc(pid, 'stat').split(') ').at(-1)?.split(' ') ?? [];
}

/** Empty if the process is gone, or is not ours to look at. */
function fromProc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
