import type { TimelineItem } from '@ptyline/protocol';
import type { Spot } from './playback.svelte.ts';

export type CommandItem = TimelineItem & { kind: 'command' };

export interface Narrowing {
  /** An actor's id, or empty for all. */
  author: string;
  only: 'all' | 'commands' | 'failures';
}

export function isCommand(item: TimelineItem): item is CommandItem {
  return item.kind === 'command';
}

export function hasFailed(item: TimelineItem): boolean {
  if (item.kind === 'step') return Boolean(item.step.failed || item.step.exitCode);
  return item.kind === 'command' && Boolean(item.exitCode);
}

/** What a step or an approval was about has a line of its own. */
export function isTall(item: TimelineItem): boolean {
  if (item.kind !== 'event') return item.kind === 'step';
  return item.action.startsWith('approval.') && Boolean(item.details.command);
}

export function narrow(items: TimelineItem[], { author, only }: Narrowing): TimelineItem[] {
  const wanted = { all: () => true, commands: isCommand, failures: hasFailed }[only];
  return items.filter((item) => wanted(item) && (!author || ('actor' in item && item.actor.id === author)));
}

/** A gap's cursor is before it, and its time is in it. */
export function startOf(item: TimelineItem): Spot {
  const time = Date.parse(item.at);
  return item.kind === 'gap' || item.cursor === null ? { time } : { cursor: item.cursor, time };
}

export function endOf(command: CommandItem): Spot {
  const { endCursor, endedAt } = command;
  return endCursor === null || endedAt === null ? startOf(command) : { cursor: endCursor, time: Date.parse(endedAt) };
}

/** The index of the last item for which `reached` holds, or -1. It holds for all that are before that one. */
export function lastReached<Item>(items: ArrayLike<Item>, reached: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function itemAt(items: TimelineItem[], time: number): TimelineItem | undefined {
  return items[lastReached(items, ({ at }) => Date.parse(at) <= time)];
}

/** The command that is running at a cursor, or has just ended there. */
export function commandAt(commands: CommandItem[], cursor: number): CommandItem | undefined {
  const command = commands[lastReached(commands, (each) => each.cursor <= cursor)];
  return command && cursor <= (command.endCursor ?? Infinity) ? command : undefined;
}

/** The earliest that a command can have been typed: just after the one before it, or after the timeline begins. */
export function promptOf(command: CommandItem, items: TimelineItem[]): number {
  const previous = items.findLast((item): item is CommandItem => isCommand(item) && item.cursor < command.cursor);
  const after = previous ? previous.endedAt : items[0]?.at;
  return Math.min(Date.parse(command.startedAt), after ? Date.parse(after) + 1 : Infinity);
}
