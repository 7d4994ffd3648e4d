import { formatBytes, type Vitals } from '@ptyline/protocol';

/** As in "0.42 on 8 CPUs". */
export function describeLoad({ load: [lately = 0], cpus }: Vitals): string {
  return `${lately.toFixed(2)} on ${cpus} CPU${cpus === 1 ? '' : 's'}`;
}

/** From 0 to 1. */
export function shareUsed({ total, available }: Vitals['memory']): number {
  return total > 0 ? 1 - available / total : 0;
}

/** As in "37% of 16 GiB". */
export function describeUse(space: Vitals['memory']): string {
  return `${Math.round(100 * shareUsed(space))}% of ${formatBytes(space.total)}`;
}
