import type { RunOutput } from '@ptyline/protocol';
import { firstLines, lastLines, plainText, unfinishedBytes } from '@ptyline/terminal/plain-text';
import { mustBeWritten } from '../driving/rereading.ts';
import type { Session } from '../session/session.ts';
import type { StoredRun } from './ledger.ts';

/** Output up to twice this is rendered whole. Of more, only this much of each end is. */
const WINDOW = 2 * 1024 * 1024;
const NEWLINE = 0x0a;

/** A run's output from `since` on, as text of at most `maxChars`. */
export async function readOutput(
  session: Session,
  run: StoredRun,
  since: number,
  maxChars: number,
): Promise<Pick<RunOutput, 'output' | 'truncated' | 'next'>> {
  const { position, screen } = session.stream;
  mustBeWritten(session.stream, since);
  if (run.offset === null) return { output: '', truncated: false, next: since };
  const from = Math.max(since, run.offset);
  const until = Math.max(from, run.endOffset ?? position.offset);
  const first = stretch(session, from, Math.min(until, from + (until - from > 2 * WINDOW ? WINDOW : Infinity)));
  const head = first.offset === from ? first.data : Buffer.alloc(0);
  const whole = from + head.length === until;
  const tail = whole ? head : lastStretch(session, Math.max(from + head.length, until - WINDOW), until);
  // The rest of a character or an escape sequence comes with the next read.
  const next = until - (run.status === 'running' ? unfinishedBytes(tail) : 0);
  const ending = await plainText(tail.subarray(0, tail.length - (until - next)), screen.size);
  if (whole && ending.length <= maxChars) return { output: ending, truncated: false, next };

  const notice = (offset: number): string =>
    head.length > 0
      ? `[… cut. Read on with: ptyline run-wait ${run.runId} --since ${offset}]\n`
      : `[… the output before offset ${until - tail.length} is no longer kept]\n`;
  const room = Math.floor((maxChars - notice(until).length - 1) / 2);
  const opening = firstLines(whole ? ending : await plainText(head, screen.size), room);
  const closing = lastLines(
    whole ? ending : ending.slice(ending.indexOf('\n') + 1) || ending,
    2 * room - opening.length,
  );
  const gap = opening && !opening.endsWith('\n') ? '\n' : '';
  return { output: opening + gap + notice(from + bytesBehind(opening, head)) + closing, truncated: true, next };
}

/** The first unbroken stretch that is still kept between two offsets. */
function stretch({ shell, stream, closed }: Session, since: number, until: number): { offset: number; data: Buffer } {
  const parts = [shell.recent.read(since, until)];
  let [offset, end] = [since, since + (parts[0]?.length ?? 0)];
  while (end < until && !closed) {
    const page = stream.log.output(end, until);
    if (end === offset) offset = end = page.offset;
    if (page.offset > end || page.data.length === 0) break;
    parts.push(page.data);
    end += page.data.length;
  }
  return { offset, data: Buffer.concat(parts) };
}

/** What is kept, unbroken, up to `until`. */
function lastStretch(session: Session, since: number, until: number): Buffer {
  const { offset, data } = stretch(session, since, until);
  return data.length === 0 || offset + data.length === until ? data : lastStretch(session, offset + data.length, until);
}

/** How many of the bytes it took to draw the text. Redrawn lines make this too few, which repeats output and loses none. */
function bytesBehind(text: string, bytes: Buffer): number {
  const lines = text.split('\n');
  const partial = Buffer.byteLength(lines.pop() ?? '');
  return Math.min(bytes.length, lines.reduce((at) => bytes.indexOf(NEWLINE, at) + 1 || at, 0) + partial);
}
