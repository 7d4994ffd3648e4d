import type { TimelineItem } from '@ptyline/protocol';
import { hasFailed } from './items.ts';

/** The seek bar has this many places for a mark, however many items there are. */
export const PLACES = 600;

/** SVG paths, one unit high and `PLACES` wide. A command is marked where it starts, and a failure where it ends. */
export function marksOf(
  items: TimelineItem[],
  start: number,
  end: number,
): Record<'commands' | 'failures' | 'gaps', string> {
  const placeOf = (time: string): number =>
    Math.round(PLACES * Math.max(0, Math.min(1, (Date.parse(time) - start) / Math.max(1, end - start))));
  const [commands, failures, gaps] = [new Set<number>(), new Set<number>(), new Set<string>()];
  for (const item of items) {
    if (item.kind === 'gap')
      gaps.add(`M${placeOf(item.at)} 0H${Math.max(placeOf(item.until), placeOf(item.at) + 2)}V1H${placeOf(item.at)}z`);
    if (item.kind !== 'command') continue;
    if (hasFailed(item)) failures.add(placeOf(item.endedAt ?? item.at));
    else commands.add(placeOf(item.at));
  }
  const ticks = (places: Set<number>): string => [...places].map((place) => `M${place} 0v1`).join('');
  return { commands: ticks(commands), failures: ticks(failures), gaps: [...gaps].join('') };
}
