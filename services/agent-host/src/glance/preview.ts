import { createHash } from 'node:crypto';
import { ROOM, type Preview } from '@ptyline/protocol';
import type { Span } from '@ptyline/terminal';
import type { Session } from '../session/session.ts';

/** Of a screen that is too large, it has the left columns and the rows that end at the cursor. */
export function previewOf({ id, stream }: Session, floored: boolean): Preview {
  const screen = floored ? stream.veil.screen : stream.screen;
  const most = ROOM.previewSize;
  const cols = Math.min(screen.size.cols, most.cols);
  const first = Math.max(0, screen.cursor.row + 1 - most.rows);
  const spans = screen
    .read(0, true)
    .slice(first, first + most.rows)
    .map((line) => cut(line.spans ?? [], cols));
  const version = createHash('sha256')
    .update(JSON.stringify([cols, spans]))
    .digest('base64url')
    .slice(0, 16);
  return { sessionId: id, version, cols, spans };
}

function cut(spans: Span[], cols: number): Span[] {
  const kept: Span[] = [];
  let left = cols;
  for (const span of spans) {
    const width = span.wide ? 2 : 1;
    if (left < width) break;
    const characters = (span.joined ? [span.text] : Array.from(span.text)).slice(0, Math.floor(left / width));
    kept.push({ ...span, text: characters.join('') });
    left -= characters.length * width;
  }
  return kept;
}
