import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Shell } from './shell.ts';

const KEYS = 300;
const KEY_GAP = 20;
const FLOOD = 2000;

export function percentile(values: number[], rank: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * rank) / 100) - 1] ?? NaN;
}

export const short = (value: number): string =>
  value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 1 ? 3 : 2);

/** The median, with the least and the most. */
export const spread = (values: number[]): string =>
  `${short(percentile(values, 50))} (${short(Math.min(...values))} to ${short(Math.max(...values))})`;

export function printTable(head: string[], rows: string[][]): void {
  console.log(`\n${[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}

/** 50 MB of different 100-byte lines, the same on every run. It has no capitals, which only prompts have. */
export function writeLog(path: string): void {
  let state = 1;
  const hex = (): string => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0).toString(16).padStart(8, '0');
  const line = (number: number): string =>
    `${String(number).padStart(8, '0')} request=${hex()} user=${hex()} span=${Array.from({ length: 7 }, hex).join('')}`;
  writeFileSync(
    path,
    Array.from({ length: 500_000 }, (_, number) => `${line(number).padEnd(99, '.').slice(0, 99)}\n`).join(''),
  );
}

/** Milliseconds from each key to its echo. */
export async function echo(shell: Shell): Promise<number[]> {
  const times: number[] = [];
  for (let count = 1; count <= KEYS; count++) {
    // No common escape sequence ends in one of these.
    const key = 'jvwz'.charAt(count % 4);
    const echoed = shell.expect(key);
    const sent = shell.type(key);
    times.push((await echoed) - sent);
    await sleep(KEY_GAP);
    if (count % 50 > 0) continue;
    shell.type('\x15');
    await shell.clear();
  }
  return times;
}

/** Seconds from Enter to the next prompt, and whether the terminal got the file's every byte. */
export async function cat(shell: Shell, log: string): Promise<{ seconds: number; whole: boolean }> {
  const chunks: Buffer[] = [];
  shell.tap = (chunk) => chunks.push(chunk);
  const sent = performance.now();
  const seconds = ((await shell.run(`cat '${log}'`)) - sent) / 1000;
  shell.tap = null;
  const [received, wanted] = [
    Buffer.concat(chunks),
    Buffer.from(readFileSync(log, 'latin1').replaceAll('\n', '\r\n'), 'latin1'),
  ];
  const start = Math.max(0, received.indexOf(wanted.subarray(0, 32)));
  await shell.clear();
  return { seconds, whole: received.subarray(start, start + wanted.length).equals(wanted) };
}

/** Milliseconds from Ctrl-C, under a flood, to the prompt. */
export async function interrupt(shell: Shell, log: string): Promise<number> {
  const prompted = shell.run(`yes "$(head -97 '${log}')"`);
  await sleep(FLOOD);
  const sent = shell.type('\x03');
  const ms = (await prompted) - sent;
  shell.readRate = Infinity;
  await shell.clear();
  return ms;
}

/** The resident megabytes of each process, sampled twice a second while 1 GB goes by. */
export function memory(
  shell: Shell,
  log: string,
  processes: Record<string, number>,
): Promise<Record<string, number[]>> {
  return residentDuring(shell.run(`for n in {1..20}; do cat '${log}'; done`), processes, 500);
}

/** The resident megabytes of each process, every so many milliseconds until the work is done. */
export async function residentDuring(
  work: Promise<unknown>,
  processes: Record<string, number>,
  every: number,
): Promise<Record<string, number[]>> {
  const samples = Object.fromEntries(Object.keys(processes).map((role) => [role, [] as number[]]));
  while ((await Promise.race([work, sleep(every, 'going')])) === 'going') {
    const { stdout } = await promisify(execFile)('ps', ['-o', 'pid=,rss=', '-p', Object.values(processes).join()]);
    const resident = new Map(
      stdout
        .trim()
        .split('\n')
        .map((line) => line.trim().split(/\s+/).map(Number) as [number, number]),
    );
    for (const [role, pid] of Object.entries(processes)) samples[role]?.push((resident.get(pid) ?? NaN) / 1024);
  }
  return samples;
}
