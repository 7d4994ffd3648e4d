import type { Turn, TurnChange } from '@ptyline/protocol';

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** The changes that bring a reader from `told` to `turn`. An answer that has only grown is told as its own node tells it. */
export function changesTo(turn: Turn, told: Turn | undefined): TurnChange[] {
  if (same(turn, told)) return [];
  if (told?.status !== 'answering' || turn.parts.length < told.parts.length) return [{ type: 'turn', turn }];
  const changes = turn.parts.flatMap((part, index): TurnChange[] => {
    const before = told.parts[index];
    if (same(part, before)) return [];
    if (part.type !== 'text') return [{ type: 'part', index, part }];
    // Text goes on at the end of the last part if that is text, and otherwise begins a part.
    if (!before && turn.parts[index - 1]?.type !== 'text') return [{ type: 'text', text: part.text }];
    const grew = before?.type === 'text' && index === told.parts.length - 1 && part.text.startsWith(before.text);
    return [grew ? { type: 'text', text: part.text.slice(before.text.length) } : { type: 'part', index, part }];
  });
  return turn.status === 'answering' ? changes : [...changes, { type: 'turn', turn }];
}
