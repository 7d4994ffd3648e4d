import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { residentDuring } from '../measures.ts';
import type { Ptyline } from '../peers.ts';
import { Shell } from '../shell.ts';

/** Milliseconds between two samples, and between two keys. */
const EVERY = { sample: 100, key: 250 };
const JUMPS = 30;

/** By work: the peak resident megabytes of the relay and of the CLI. The relay must have just started. */
export async function peakMemory({ bin, env, pids }: Ptyline, recording: string): Promise<Map<string, number[]>> {
  const peaks = new Map<string, number[]>();
  const during = async (name: string, work: Promise<unknown>, cli?: number): Promise<void> => {
    const processes = { relay: pids.relay ?? NaN, ...(cli !== undefined && { cli }) };
    const samples = Object.values(await residentDuring(work, processes, EVERY.sample));
    peaks.set(
      name,
      samples.map((values) => Math.max(...values.filter(Number.isFinite))),
    );
  };
  await during('idle', sleep(1000));

  const player = new Shell([process.execPath, bin, 'replay', recording], env);
  const press = async (keys: string): Promise<void> => {
    for (const key of keys) await sleep(EVERY.key, player.type(key));
  };
  try {
    await during(
      'opening',
      player.expect('playing').then(() => press(' ')),
      player.pid,
    );
    await during('seeking', press('n'.repeat(JUMPS)), player.pid);
  } finally {
    player.close();
  }

  for (const format of ['cast', 'text']) {
    const args = [bin, 'export', recording, '--format', format];
    const cli = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit'] });
    await during(`exporting as ${format}`, once(cli, 'exit'), cli.pid);
    if (cli.exitCode !== 0) throw new Error(`The export as ${format} ended with ${cli.exitCode}.`);
  }
  return peaks;
}
