/** `ptyline cp` beside scp, on loopback. */
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { echo, percentile, printTable, residentDuring, spread } from './measures.ts';
import { inShell, ptyline, sshAndTmux, type Ptyline } from './peers.ts';

const SMALL = { count: 2000, bytes: 4096, inEach: 100 };
const run = promisify(execFile);

type Tool = (flags: string[], from: string, to: string) => { pid: number; done: Promise<void> };

function tool([file = '', ...args]: string[], env: NodeJS.ProcessEnv): Tool {
  return (flags, from, to) => {
    const child = spawn(file, [...args, ...flags, from, to], { env, stdio: ['ignore', 'ignore', 'inherit'] });
    const done = once(child, 'exit').then(([code]) => {
      if (code !== 0) throw new Error(`Copying ${from} to ${to} failed.`);
    });
    return { pid: child.pid ?? 0, done };
  };
}

function writeSources(large: string, tree: string, megabytes: number): void {
  for (let count = 0; count < megabytes; count++) appendFileSync(large, randomBytes(1_000_000));
  for (let count = 0; count < SMALL.count; count++) {
    const directory = join(tree, String(Math.floor(count / SMALL.inEach)));
    mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `file-${count}`), randomBytes(SMALL.bytes));
  }
}

/** Keystroke echo, while one copy follows another. */
function echoDuring(ours: Ptyline, copy: () => Promise<void>): Promise<number[]> {
  return inShell(ours, ours.port, async (shell) => {
    let typing = true;
    const copying = async (): Promise<void> => {
      while (typing) await copy();
    };
    const [times] = await Promise.all([echo(shell).finally(() => (typing = false)), copying()]);
    return times;
  });
}

export async function files(parent: string, megabytes: number, rounds: number): Promise<void> {
  const directory = join(parent, 'files');
  const [large, tree, copy] = [join(directory, 'large'), join(directory, 'tree'), join(directory, 'copy')];
  mkdirSync(directory);
  writeSources(large, tree, megabytes);
  const ssh = await sshAndTmux(directory);
  const ours = await ptyline(directory);
  try {
    const host = ours.host();
    const cp = tool([process.execPath, ours.bin, 'cp'], ours.env);
    const tools = [
      ['scp', '127.0.0.1:', tool(ssh.scp, ours.env)],
      ['ptyline', `${host}:`, cp],
    ] as const;
    const sides = (way: string, remote: string, source: string): [string, string] =>
      way === 'up' ? [source, remote + copy] : [remote + source, copy];
    const clear = (): void => rmSync(copy, { recursive: true, force: true });
    const works = ['up', 'down'].flatMap((way) => [
      { work: `${megabytes} MB ${way}`, way, source: large, flags: [] },
      { work: `${SMALL.count} files of 4 KiB ${way}`, way, source: tree, flags: ['-r'] },
    ]);

    const rows: string[][] = [];
    for (const { work, way, source, flags } of works) {
      console.error(work);
      const seconds = { scp: [] as number[], ptyline: [] as number[] };
      for (let round = 0; round < rounds; round++)
        for (const [name, remote, start] of round % 2 ? tools : tools.toReversed()) {
          await run('sync');
          const began = performance.now();
          await start(flags, ...sides(way, remote, source)).done;
          seconds[name].push((performance.now() - began) / 1000);
          await run('diff', ['-rq', source, copy]);
          clear();
        }
      const ratio = percentile(seconds.ptyline, 50) / percentile(seconds.scp, 50);
      rows.push([`${work} (s)`, spread(seconds.scp), spread(seconds.ptyline), `${ratio.toFixed(2)}×`]);
    }
    console.log(`Median (least to most) of ${rounds} rounds. Every copy was compared with its source.`);
    printTable(['Work', 'scp', 'ptyline cp', 'ptyline ÷ scp'], rows);

    const [memory, echoes]: [string[][], string[][]] = [[], []];
    for (const way of ['up', 'down']) {
      const { pid, done } = cp([], ...sides(way, `${host}:`, large));
      for (const [role, all] of Object.entries(await residentDuring(done, { ...ours.pids, CLI: pid }, 50))) {
        const values = all.filter(Boolean);
        const quarters = [0, 1, 2, 3].map((at) =>
          values.slice((at * values.length) / 4, ((at + 1) * values.length) / 4),
        );
        memory.push([`${role}, ${way}`, ...quarters.map((each) => Math.max(0, ...each).toFixed(0))]);
      }
      const times = await echoDuring(ours, () => cp(['--force'], ...sides(way, `${host}:`, large)).done);
      echoes.push([way, ...[50, 99].map((rank) => percentile(times, rank).toFixed(1))]);
      clear();
    }
    printTable([`Peak resident MB while ${megabytes} MB is copied`, '1st quarter', '2nd', '3rd', '4th'], memory);
    printTable(['Keystroke echo during a copy (ms)', 'p50', 'p99'], echoes);
  } finally {
    await Promise.all([ssh.stop(), ours.stop()]);
  }
}
