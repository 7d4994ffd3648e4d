import { hostname } from 'node:os';
import type { TerminalContext } from '@ptyline/protocol';
import { momentAfter } from '@ptyline/recording';
import { Masks } from '@ptyline/recording/masking';
import { Turn } from '@ptyline/system';
import { firstLines } from '@ptyline/terminal/plain-text';
import type { Handlers, SessionContext } from '../calls/handlers.ts';
import { hasFailed } from '../glance/activity.ts';
import type { Stretch } from '../recording/stretches.ts';
import type { StoredCommand } from '../runs/ledger.ts';
import { plain } from '../session/control-report.ts';
import { directoryOf } from '../session/foreground.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';
import { outside, readExcerpt } from './excerpt.ts';
import { outputIn } from './output.ts';
import { redrawn, rowsOf, screenText } from './screen.ts';
import { operatingSystem } from './system.ts';

const KiB = 1024;
const COMMANDS = 10;
/** Bytes of output that are read: of the command in focus, of the latest, of any other, and to draw a screen again. */
const TAIL = { focus: 32 * KiB, latest: 12 * KiB, other: 3 * KiB, screen: 32 * KiB };
/** Characters of a command. The ledger cuts one before it is masked, so this must stay well short of that cut. */
const LONGEST_COMMAND = 4000;
/** Milliseconds of work before other sessions get a turn. */
const TURN = 2;

export function contextCalls(sessions: Sessions): Handlers<'session.context'> {
  return { 'session.context': ({ session, command }, caller) => contextOf(sessions.find(session), command, caller) };
}

async function contextOf(
  session: Session,
  asked: number | undefined,
  { floor, patterns }: SessionContext,
): Promise<TerminalContext> {
  const { stream, spool, ledger, alive } = session;
  await stream.caughtUp();
  const machine = {
    ...(session.remote?.machine ?? { host: hostname(), os: operatingSystem() }),
    shell: session.shell.report().shell?.name ?? null,
    alive,
  };
  if (spool.state === 'paused')
    return { ...machine, paused: true, directory: null, screen: null, commands: [], focus: null };

  // All of this is of one moment, since a pause may begin while the log is read.
  const tip = stream.position;
  const hidden = spool.keeping.stretches.filter(({ cause }) => cause === 'paused' || cause === 'erased');
  const pause = hidden.findLast(({ cause }) => cause === 'paused')?.to;
  const live = stream.screenAbove(floor);
  const [{ size }, fullScreen, liveRows] = [live, live.inputModes.alternateScreen, pause ? null : rowsOf(live)];
  const readable = [...ledger.commands.values()].filter(({ id, withheld }) => !withheld && id >= (floor?.cursor ?? 0));
  const directory = directoryAfter(session, pause, readable);
  const recent = readable.slice(-COMMANDS);
  const focus = readable.findLast(({ offset }) => offset === asked) ?? recent.findLast(hasFailed);
  const wanted = (focus && !recent.includes(focus) ? [focus, ...recent] : recent).map((command) => {
    const until = command.endOffset ?? tip.offset;
    const most = command === focus ? TAIL.focus : command === recent.at(-1) ? TAIL.latest : TAIL.other;
    return { command: { ...command }, since: Math.max(command.offset, until - most), until };
  });

  const [masks, turn] = [new Masks(patterns), new Turn(TURN)];
  const drawn = { since: Math.max(0, tip.offset - TAIL.screen), until: Infinity };
  const excerpt = await readExcerpt(stream.log, [...wanted, drawn], tip, masks, turn);
  const entries = [...outside(excerpt.entries, hidden)];

  const commands: TerminalContext['commands'] = [];
  for (const { command: stored, ...span } of wanted) {
    const { command, cwd, actor, runId, startedAt, endedAt, exitCode, offset, endOffset } = stored;
    const text = masks.apply(command);
    commands.push({
      command: text.length > LONGEST_COMMAND ? `${firstLines(text, LONGEST_COMMAND)}[… cut]` : text,
      cwd: masks.apply(cwd),
      ...{ actor: plain(actor), runId, startedAt, endedAt, exitCode, offset, endOffset },
      ...(await outputIn(entries, offset, span, size, masks)),
    });
    if (turn.over) await turn.next();
  }

  // No cell says when it was drawn, or that it is what remains of a secret. So the screen is drawn again without them.
  const first = entries.find((entry) => momentAfter(entry).offset >= drawn.since) ?? tip;
  const from = Math.max(floor?.cursor ?? 0, first.cursor + Math.max(0, drawn.since - first.offset));
  const rows =
    liveRows && !excerpt.secrets.some((offset) => offset > drawn.since)
      ? liveRows
      : await redrawn(entries, from, tip.cursor, size, fullScreen, turn);
  return {
    ...machine,
    paused: false,
    directory: directory && masks.apply(directory),
    screen: { ...size, text: screenText(rows, size.cols, masks), fullScreen },
    commands,
    focus: focus?.offset ?? null,
  };
}

/** After a pause, only a directory that a command outside it was given in: any other may have been entered within it. */
function directoryAfter(session: Session, pause: Stretch['to'] | undefined, readable: StoredCommand[]): string | null {
  const { alive, stored, shell, ownPid } = session;
  const directory = shell.report().shell?.cwd ?? (alive && ownPid ? directoryOf(ownPid) : null) ?? stored.cwd;
  if (!pause || directory === stored.cwd) return directory;
  return readable.some(({ id, cwd }) => id >= pause.cursor || cwd === directory) ? directory : null;
}
