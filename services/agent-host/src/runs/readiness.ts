/** The checks before a run. None of them types anything. */
import { basename, resolve } from 'node:path';
import { labelOf, PtylineError } from '@ptyline/protocol';
import { problemWith } from '../launch.ts';
import type { Caller } from '../session/control.ts';
import { isAsleep, nestedShell, programsInForeground, terminalModes } from '../session/foreground.ts';
import { held, isAgent } from '../session/lease-state.ts';
import { stayOut } from '../session/lease-agents.ts';
import type { Session } from '../session/session.ts';
import type { Injection } from '../shell/injection.ts';
import { checkNames, isWhole, lineFor } from '../shell/line.ts';
import type { Request } from './runs.ts';

/** How long to wait for a prompt: while rc files or prompt hooks run, and for a command that may be about to end. */
const PATIENCE = { shell: 10_000, command: 1000 };
/** After typing, the screen is believed once all has been quiet for this long. An Enter may set more going. */
const QUIET = { typed: 40, entered: 300 };
const POLL = 10;
const WAIT = 'Wait for it with "ptyline wait --prompt", or answer it with "ptyline write".';
const OTHER_WAY = 'Type with "ptyline write", and read with "ptyline wait" or "ptyline view".';

export interface Prepared {
  /** What goes into the shell's editor, and the directory that it runs in. */
  line: string;
  cwd: string;
}

/** Calls `use` at a moment when the shell is at an empty prompt. Without a `caller`, the lease is left aside. */
export async function prepare<T>(
  session: Session,
  request: Request & Pick<Caller, 'floor'>,
  caller: Caller | null,
  use: (prepared: Prepared) => T,
): Promise<T> {
  const { command, env } = request;
  const shell = shellOf(session);
  checkNames(env);
  const whole = await isWhole(shell, command, session.directory);
  return atEmptyPrompt(session, caller ?? request, caller, () => {
    const cwd = directoryFor(session, request.cwd);
    if (caller?.approval && caller.approval.cwd !== cwd) throw movedSinceApproval(caller.approval.cwd, cwd);
    const names = Object.keys(env);
    return use({
      cwd,
      line: lineFor(shell.name, { command, whole, names, cwd: request.cwd === undefined ? null : cwd }),
    });
  });
}

/** A refusal tells of nothing below the reader's floor. */
export async function atEmptyPrompt<T>(
  session: Session,
  { floor }: Pick<Caller, 'floor'>,
  caller: Caller | null,
  use: () => T,
): Promise<T> {
  shellOf(session);
  for (const began = performance.now(); ;) {
    session.mustBeAlive();
    if (caller) mustHaveAWayIn(session, caller);
    if (isReady(session)) return use();
    const { phase } = session.shell.state;
    const patience =
      phase === 'starting' || phase === 'between' || phase === 'drawing' ? PATIENCE.shell : PATIENCE.command;
    if (phase === 'off' || performance.now() - began > patience) throw await whyNot(session, floor?.cursor ?? 0);
    await session.stream.until(() => session.shell.state.phase !== phase, POLL);
  }
}

function shellOf(session: Session): Injection['shell'] {
  const { shell, name, command, ssh } = session.stored;
  session.mustBeAlive();
  if (shell) return shell;
  throw noShell(
    `${name} runs ${basename(command[0] ?? ssh?.login ?? 'a plain terminal')}, and not a bash, zsh or fish with ptyline's shell integration`,
  );
}

export function movedSinceApproval(approved: string, now: string): PtylineError {
  return new PtylineError(
    'conflict',
    `It was approved for ${approved}, and would now run in ${now}. Nothing ran. Ask again.`,
  );
}

export function halfTyped(session: Session): PtylineError {
  return busy(session, 'A half-typed line is at the prompt', 'Finish it, or clear it with: ptyline send-key Ctrl-C');
}

/** That a person has the terminal matters more than what they are doing with it. */
function mustHaveAWayIn({ control }: Session, { actor, approval }: Caller): void {
  const { holder } = control.lease;
  if (approval || holder?.actor.id === actor.id) return;
  if (control.takenOverBy(actor)) throw stayOut(control.lease, actor);
  if (holder && !isAgent(holder)) throw held(holder);
}

function isReady({ shell, runs, stream, ownPid }: Session): boolean {
  const { phase, typed, column } = shell.state;
  if (phase !== 'prompt' || runs.active) return false;
  // The shell looks at its line too, before it takes a run. The rest only spares sending it the key.
  if (!typed) return true;
  // A key may have started a picker such as fzf, which writes at the prompt too.
  if (shell.overwritten && !shell.authors.entered)
    return programsInForeground(ownPid).every(({ pid }) => pid === ownPid);
  if (performance.now() - shell.activeAt < QUIET[shell.authors.entered ? 'entered' : 'typed']) return false;
  return stream.screen.cursor.col === column && isAsleep(ownPid);
}

async function whyNot(session: Session, floor: number): Promise<PtylineError> {
  const { shell, runs, stored } = session;
  const { phase } = shell.state;
  if (phase === 'off') return noShell(`The shell in ${stored.name} does not report its commands`);
  if (phase === 'prompt' && !runs.active) return halfTyped(session);
  if (phase === 'entered' && !runs.active)
    return busy(
      session,
      'A half-typed command is at a continuation prompt',
      'Finish it, or clear it with: ptyline send-key Ctrl-C',
    );

  const programs = programsInForeground(session.ownPid);
  const nested = nestedShell(programs, stored);
  if (nested) return noShell(`${nested} has the terminal, and commands inside it are not reported`);
  const modes = session.remote ? null : await terminalModes(session.tty);
  const names = [...new Set(programs.filter(({ pid }) => pid !== stored.pid).map(({ name }) => name))]
    .slice(0, 3)
    .join(', ');
  const command = runs.active ?? shell.current;
  if (shell.current && shell.current.id < floor)
    return busy(session, 'A command from before the part that you may read has the terminal', WAIT);
  const what = command
    ? `${labelOf(command.actor)}'s command ${JSON.stringify(command.command.slice(0, 200))}`
    : "the shell's start-up files or prompt";
  const password = session.remote?.asksForPassword ?? (modes?.lines && !modes.echo);
  const subject = password ? 'A password prompt' : names || 'A command';
  return busy(
    session,
    `${subject} has the terminal, from ${what}`,
    runs.active ? `Wait for that run with: ptyline run-wait ${runs.active.runId}` : WAIT,
  );
}

function directoryFor({ shell, remote }: Session, given: string | undefined): string {
  const { cwd, home } = shell.state;
  if (given === undefined) return cwd;
  const directory = resolve(cwd, home ? given.replace(/^~(?=\/|$)/, () => home) : given);
  const problem = !remote && problemWith(directory, 'directory');
  if (problem) throw new PtylineError('cannot_execute', `Cannot run in ${directory}: ${problem}. Nothing was typed.`);
  return directory;
}

function busy({ stored }: Session, what: string, advice: string): PtylineError {
  return new PtylineError('terminal_busy', `${what}, so nothing was typed into ${stored.name}. ${advice}`);
}

function noShell(why: string): PtylineError {
  return new PtylineError('no_shell', `${why}, so nothing was typed. ${OTHER_WAY}`);
}
