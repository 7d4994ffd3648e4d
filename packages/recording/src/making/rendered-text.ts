import { Turn } from '@ptyline/system';
import type { Size } from '@ptyline/terminal';
import type { Entry } from '../entries.ts';
import type { RenderedLine } from './given.ts';
import { Renderer } from './renderer.ts';

/**
 * The lines that search finds, as a text in pieces: what a keyframe shows, and the entries after it. Each gap is a line
 * that `labelOf` words.
 */
export async function* renderedText(
  keyframe: Size & { data: Uint8Array },
  batches: AsyncIterable<Entry[]> | Iterable<Entry[]>,
  labelOf: (gap: Entry & { type: 'gap' }) => string,
): AsyncGenerator<string> {
  const [renderer, turn] = [new Renderer(keyframe), new Turn()];
  let started = false;
  /** The label of the gap that the last entry was. A long gap is stored as several. */
  let lastGap: string | null = null;
  const join = (lines: Pick<RenderedLine, 'text' | 'after'>[]): string =>
    lines.map(({ text, after }) => (after || !started ? ((started = true), text) : `\n${text}`)).join('');
  for await (const entries of batches) {
    for (const entry of entries) {
      for (const steps = renderer.add(entry); !steps.next().done;) if (turn.over) await turn.next();
      const gap = entry.type === 'gap' ? labelOf(entry) : null;
      if (gap !== null && gap !== lastGap) yield join([...renderer.take(), { text: gap }]);
      lastGap = gap;
    }
    yield join(renderer.take());
  }
  const rest = join(renderer.end());
  if (started) yield `${rest}\n`;
}
