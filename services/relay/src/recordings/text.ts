import type { Output } from '@ptyline/protocol';
import { describeGap, momentAfter, slice, type Entry } from '@ptyline/recording';
import type { Size } from '@ptyline/terminal';
import { firstLines, lastLines, plainText } from '@ptyline/terminal/plain-text';
import type { Reading } from './reading.ts';

/** Output up to twice this is rendered whole. Of more, only this much of each end is. */
const WINDOW = 1024 * 1024;
const CUT = '[… cut. The text export has all of it.]\n';

/** The output between two offsets as a person would read it, in at most `maxChars`. Longer text is cut in the middle. */
export async function textBetween(
  reading: Reading,
  since: number,
  until: number,
  maxChars: number,
): Promise<Output<'recording.text'>> {
  const whole = until - since <= 2 * WINDOW;
  const opening = await render(reading, since, whole ? until : since + WINDOW);
  if (whole && opening.length <= maxChars) return { text: opening, truncated: false };
  const ending = whole ? opening : (await render(reading, until - WINDOW, until)).replace(/^.*\n(?=.)/, '');
  const room = maxChars - CUT.length - 1;
  const start = firstLines(opening, Math.floor(room / 2)).replace(/[^\n]$/, '$&\n');
  return { text: start + CUT + lastLines(ending, room - start.length), truncated: true };
}

async function render(reading: Reading, since: number, until: number): Promise<string> {
  const start = since < until ? await reading.chunkAt(since) : undefined;
  if (!start) return '';
  let size: Size = start;
  let text = '';
  const run: Uint8Array[] = [];
  let lastGap: string | null = null;
  const endRun = async (): Promise<void> => void (text += await plainText(Buffer.concat(run.splice(0)), size));
  for await (const entry of upTo(reading, start.cursor, until)) {
    const within = momentAfter(entry).offset > since;
    if (within && entry.type === 'output') {
      const { cursor, offset } = entry;
      run.push((slice(entry, cursor + since - offset, cursor + until - offset) as typeof entry).data);
      lastGap = null;
    } else if (within && entry.type === 'gap' && entry.cause !== lastGap) {
      await endRun();
      text = `${text.replace(/[^\n]$/, '$&\n')}[${describeGap(entry)}]\n`;
      lastGap = entry.cause;
    }
    if ('cols' in entry && run.length === 0) size = entry;
  }
  await endRun();
  return text;
}

async function* upTo(reading: Reading, cursor: number, offset: number): AsyncGenerator<Entry> {
  for await (const entries of reading.entries(cursor)) {
    for (const entry of entries) {
      if (entry.offset >= offset) return;
      yield entry;
    }
  }
}
