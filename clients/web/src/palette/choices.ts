import type { IconName } from '../ui/Icon.svelte';

export interface Choice {
  label: string;
  run: () => void;
  icon?: IconName;
  /** It is searched too. */
  detail?: string;
  keys?: string;
}

const fold = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/** Those that match every word of the query, best first, and otherwise in the order given. */
export function matching<Each extends Pick<Choice, 'label' | 'detail'>>(choices: Each[], query: string): Each[] {
  const words = fold(query).split(/\s+/).filter(Boolean);
  return choices
    .map((choice) => {
      const [label, detail] = [fold(choice.label), fold(choice.detail ?? '')];
      const whole = label === words.join(' ');
      return { choice, cost: whole ? -1 : words.reduce((sum, word) => sum + costOf(word, label, detail), 0) };
    })
    .filter(({ cost }) => cost < Infinity)
    .sort((a, b) => a.cost - b.cost)
    .map(({ choice }) => choice);
}

function costOf(word: string, label: string, detail: string): number {
  if (label.startsWith(word)) return 0;
  if (label.split(/[\s._-]+/).some((part) => part.startsWith(word))) return 1;
  if (label.includes(word)) return 2;
  if (detail.includes(word)) return 3;
  // Its letters in order, as "dblg" has those of "db-logs".
  let at = 0;
  return Array.from(word).every((letter) => (at = label.indexOf(letter, at) + 1) > 0) ? 4 : Infinity;
}
