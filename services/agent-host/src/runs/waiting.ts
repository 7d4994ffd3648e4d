import type { Call, Vouched } from '@ptyline/protocol';
import { blockedIn, nestedShell, programsInForeground, terminalModes } from '../session/foreground.ts';
import type { Session } from '../session/session.ts';
import type { StoredRun } from './ledger.ts';
import { readOutput } from './output.ts';

/** A command is looked at once it has been quiet for this long, and less often the longer it stays so. */
const LOOK = { quiet: 300, longest: 2000 };
const PROGRESS_INTERVAL = 1000;
const LONGEST_PROGRESS = 200;
/** Bytes that may all be a shell's own escape sequences, such as a title. */
const SHORT_OUTPUT = 1024;
const QUESTION = /[:?>\])$#]$/;

/** Waits until the run ends, its agent is taken over, or the time is up. Gives whether it seems to wait for input. */
export async function waitFor(
  session: Session,
  run: StoredRun,
  { timeoutMs, untilInput }: { timeoutMs: number; untilInput: boolean },
  actor: Vouched,
  { signal, progress }: Call,
): Promise<boolean> {
  const { stream, control } = session;
  const began = performance.now();
  // An agent that knows of the takeover may go on waiting.
  const takenOver = (): boolean => control.takenOverBy(actor) !== null && !run.read[actor.id]?.told;
  const over = (): boolean => run.status !== 'running' || session.closed || Boolean(signal?.aborted) || takenOver();
  let shown = { at: began, line: '' };
  let lookedAt = began;
  let waiting = false;
  progress?.({ runId: run.runId, status: run.status });
  for (;;) {
    const left = began + timeoutMs - performance.now();
    if (await stream.until(over, Math.max(0, Math.min(left, LOOK.quiet / 2)))) return false;
    const now = performance.now();
    const timeIsUp = now >= began + timeoutMs;
    if (timeIsUp || now - lookedAt > Math.min(LOOK.longest, (now - Math.max(began, session.shell.activeAt)) / 2)) {
      lookedAt = now;
      waiting = await seemsToWait(session, run);
      if (timeIsUp || (waiting && untilInput)) return waiting;
    }
    if (!progress || now - shown.at < PROGRESS_INTERVAL) continue;
    const line = `${await latestLine(session, run)}${waiting ? ' (it seems to wait for input)' : ''}`.trim();
    if (line !== shown.line)
      progress({ runId: run.runId, status: run.status, message: line, elapsedMs: Math.round(now - began) });
    shown = { at: now, line };
  }
}

/** It also notices when the run has replaced the shell with another, and so will never be seen to end. */
export async function seemsToWait(session: Session, run: StoredRun): Promise<boolean> {
  const { shell, stored, stream, tty } = session;
  const { activeAt } = shell;
  if (run.status !== 'running' || !run.accepted || !tty || performance.now() - activeAt < LOOK.quiet) return false;
  if (session.remote) return session.remote.seemsToWait;
  const programs = programsInForeground(stored.pid);
  const successor = nestedShell(
    programs.filter(({ pid }) => pid === stored.pid),
    stored,
  );
  if (successor?.endsWith('sh') && successor !== 'ssh') return (shell.replaced(successor), false);
  const blocks = programs.map(({ pid }) => blockedIn(pid, tty));
  if (blocks.includes('read')) return true;
  if (blocks.every((block) => block === 'other')) return false;
  const modes = await terminalModes(tty);
  if (run.status !== 'running' || shell.activeAt !== activeAt) return false;
  const { cursor, lines } = stream.screen;
  return (
    (modes && !(modes.lines && modes.echo)) || (cursor.col > 0 && QUESTION.test(lines[cursor.row]?.trimEnd() ?? ''))
  );
}

/** From the screen, once the run's own output has put text there. */
async function latestLine(session: Session, run: StoredRun): Promise<string> {
  const { position, veil } = session.stream;
  if (run.offset === null) return '';
  const short = position.offset - run.offset < SHORT_OUTPUT;
  if (short && (await readOutput(session, run, 0, SHORT_OUTPUT)).output.trim() === '') return '';
  const { cursor, lines } = veil.screen;
  return (lines[cursor.row]?.trim() || (lines[cursor.row - 1]?.trim() ?? '')).slice(0, LONGEST_PROGRESS);
}
