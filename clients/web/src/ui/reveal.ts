import { printable } from '@ptyline/terminal';

export interface Stretch {
  shown: string;
  /** It stands for characters that would not show. Marking it tells it from the same escape typed out. */
  hidden: boolean;
}

/** Text as alternating stretches of what shows by itself and what does not. */
export function reveal(text: string, lines: boolean): Stretch[] {
  const stretches: Stretch[] = [];
  const add = (shown: string, hidden: boolean): void => {
    const last = stretches.at(-1);
    if (last?.hidden === hidden) last.shown += shown;
    else stretches.push({ shown, hidden });
  };
  for (const [piece] of text.matchAll(/[ -~]+|[^]/gu)) {
    const breaks = lines && piece === '\n';
    const shown = breaks ? '↵' : printable(piece);
    add(shown, shown !== piece);
    if (breaks) add('\n', false);
  }
  return stretches;
}
