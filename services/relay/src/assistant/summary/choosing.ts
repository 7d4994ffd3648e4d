import type { TimelineItem } from '@ptyline/protocol';

export type Command = TimelineItem & { kind: 'command' };

/** Commands at each end of a recording that come first, with the failures. */
const ENDS = 3;

/** Both ends, the failures, what followed each, and then the rest. Any first part of a kind spans the whole recording. */
export function byInterest(commands: Command[]): Command[] {
  const ends = [...commands.slice(-ENDS).reverse(), ...commands.slice(0, ENDS)];
  const failures = commands.filter(({ exitCode }) => exitCode);
  const sequels = commands.filter(({ exitCode }, index) => !exitCode && commands[index - 1]?.exitCode);
  return [...new Set([...ends, ...spread(failures), ...spread(sequels), ...spread(commands)])];
}

/** The last, then every 2^n-th before it, for ever smaller n. */
function spread<T>(items: T[]): T[] {
  const order = new Set<T>();
  for (let step = 2 ** Math.ceil(Math.log2(items.length + 1)); step >= 1; step /= 2)
    for (let at = items.length - 1; at >= 0; at -= step) order.add(items[at] as T);
  return [...order];
}
