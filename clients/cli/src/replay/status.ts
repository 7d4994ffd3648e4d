import type { Recording } from '@ptyline/protocol';
import { describeDuration, describeGap, describeClock, type Player } from '@ptyline/recording';
import { printable } from '@ptyline/terminal';

const KEYS = ['q quit', 'space pause', '←→ seek', 'n/p command', '+/- speed', 'i idle'];

/** The bar at the foot of a replay. The keys are named as far as there is room. */
export function statusOf(
  player: Player,
  { startedAt, endedAt }: Recording,
  news: string,
  keys: boolean,
  cols: number,
): string {
  const { time, playing, ended, speed, skipIdle, error } = player;
  const [start, end] = [Date.parse(startedAt), Math.max(Date.parse(endedAt), time)];
  const state = playing ? 'playing' : ended ? 'ended' : 'paused';
  const parts = [
    `${state} ${describeClock(time - start)}/${describeClock(end - start)}`,
    ...[speed === 1 ? '' : `${speed}x`, skipIdle ? '' : 'idle kept'],
    error ? `${error.message} Space tries again.` : news,
  ];
  let bar = ` ${printable(parts.filter(Boolean).join('  '))} `;
  for (const key of keys ? KEYS : []) if (bar.length + key.length + 2 <= cols) bar += ` ${key} `;
  return `\r\x1b[2K\x1b[?7l\x1b[7m${[...bar.padEnd(cols)].slice(0, cols).join('')}\x1b[0m\x1b[?7h`;
}

export function newsOf(gap: NonNullable<Player['playhead']['gap']>): string {
  return `[${describeGap(gap)}, ${describeDuration(gap.to.time - gap.time)}]`;
}
