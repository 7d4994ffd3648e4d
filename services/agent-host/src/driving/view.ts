import type { Output, Parsed } from '@ptyline/protocol';
import { unwrap, type Line, type Screen } from '@ptyline/terminal';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';
import { describeScreen } from './describe.ts';
import { whichMatch } from './patterns.ts';
import { mustBeWritten, Rereading } from './rereading.ts';

/** Bytes of output that one view renders. */
const MOST_REREAD = 4 * 1024 * 1024;

interface Reading {
  lines: Line[];
  truncated: boolean;
}

export async function view(
  session: Session,
  { color, scrollback, since, grep, context }: Parsed<'session.view'>,
  caller: Caller,
): Promise<Output<'session.view'>> {
  const described = describeScreen(session, caller);
  const screen = session.stream.screenAbove(caller.floor);
  if (!color && !scrollback && since === undefined && grep === undefined) return described;

  const { lines: all, truncated } =
    since === undefined
      ? shownLines(screen, scrollback, color)
      : await laterLines(session, caller, since, described.offset, color);
  const lines = grep === undefined ? all : await matching(all, grep, context);
  return {
    ...described,
    lines: lines.map(({ text }) => text.trimEnd()),
    ...((scrollback > 0 || grep !== undefined) && { lineRows: lines.map(({ row }) => row) }),
    ...((truncated || since !== undefined) && { truncated }),
    ...(color && { spans: lines.map(({ spans = [] }) => spans), look: screen.look(lines) }),
  };
}

function shownLines(screen: Screen, scrollback: number, styled: boolean): Reading {
  const lines = screen.read(scrollback, styled);
  return { lines, truncated: lines.length < screen.size.rows + Math.min(scrollback, screen.history) };
}

async function laterLines(
  { stream }: Session,
  { floor }: Caller,
  since: number,
  end: number,
  styled: boolean,
): Promise<Reading> {
  mustBeWritten(stream, since);
  const start = Math.max(since, end - MOST_REREAD);
  const reading = await Rereading.from(stream, start, 'read', floor);
  reading.transcript.begin();
  while (reading.offset < end) await reading.step(end);
  const { lines, truncated } = reading.transcript.read(styled);
  return { lines, truncated: truncated || start > since || reading.missed };
}

/** A line that wrapped is searched whole, and all of its rows are kept. */
async function matching(lines: Line[], pattern: string, context: number): Promise<Line[]> {
  const whole = unwrap(lines);
  const found = await whichMatch(
    pattern,
    whole.map(({ text }) => text),
  );
  const kept: Line[] = [];
  let next = 0;
  for (const [index, matches] of found.entries()) {
    if (!matches) continue;
    for (const { rows } of whole.slice(Math.max(next, index - context), index + context + 1)) kept.push(...rows);
    next = index + context + 1;
  }
  return kept;
}
