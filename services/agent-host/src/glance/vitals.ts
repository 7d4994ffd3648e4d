import { statfs } from 'node:fs/promises';
import { availableParallelism, freemem, loadavg, totalmem } from 'node:os';
import type { Vitals } from '@ptyline/protocol';

/** The disk is the one that `directory` is on. */
export async function measureVitals(directory: string): Promise<Vitals> {
  const disk = await statfs(directory).catch(() => null);
  return {
    load: loadavg().map((load) => Number(load.toFixed(2))),
    cpus: availableParallelism(),
    memory: { total: totalmem(), available: freemem() },
    // As df(1) counts: the blocks that are kept for root are neither used nor available.
    disk: disk && {
      total: (disk.blocks - disk.bfree + disk.bavail) * disk.bsize,
      available: disk.bavail * disk.bsize,
    },
  };
}
