/** What a process costs, from Linux's /proc. */
import { readdirSync, readFileSync } from 'node:fs';

const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');

/** Of its threads that are alive. */
export function cpuSeconds(pid: number): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce((sum, thread) => sum + parseInt(read(pid, `task/${thread}/schedstat`)), 0) / 1e9;
}

/** Megabytes, with each shared page divided among those that share it. */
export function pss(pid: number): number {
  return Number(/^Pss:\s+(\d+)/m.exec(read(pid, 'smaps_rollup'))?.[1]) / 1024;
}

export function parentOf(pid: number): number {
  return Number(/^PPid:\s+(\d+)/m.exec(read(pid, 'status'))?.[1]);
}

/** By the word after the script in their command lines. */
export function childrenOf(pid: number): Record<string, number> {
  const children = read(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  const roleOf = (child: number): string => /\.js\0(\w+)/.exec(read(child, 'cmdline'))?.[1] ?? '';
  return Object.fromEntries(children.map((child) => [roleOf(child), child]));
}
