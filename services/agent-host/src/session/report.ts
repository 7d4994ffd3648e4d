import type { SessionReport } from '@ptyline/protocol';
import { reportControl } from './control-report.ts';
import type { Session } from './session.ts';

/** Why a session's log or its state cannot be stored. */
export type Problems = Record<'log' | 'state', string | null>;

export function reportSession(session: Session, { log, state }: Problems): SessionReport {
  const { id, name, command, cwd, pid, createdAt, endedAt, restarts, leaseCursor } = session.stored;
  const { screen, position, exit } = session.stream;
  const held = session.stored.strict && session.alive;
  return {
    id,
    name,
    command,
    cwd,
    ssh: session.remote?.report(),
    pid,
    createdAt,
    endedAt,
    restarts,
    ...reportControl(session.control, leaseCursor),
    ...session.shell.report(),
    step: session.steps.last,
    ...screen.size,
    state: !exit ? 'running' : exit.exitCode === null && exit.signal === null ? 'lost' : 'exited',
    alive: !exit,
    ending: session.ending,
    exitCode: exit?.exitCode ?? null,
    signal: exit?.signal ?? null,
    cursor: screen.cursor,
    title: screen.title,
    recording: session.spool.state,
    outputBytes: position.offset,
    logCursor: session.stream.fanout.cursor,
    warning:
      (log && `${held ? 'Its program is held until its output can be' : 'Its output is not being'} logged: ${log}.`) ??
      (state && `Its state cannot be stored. ${state}`.slice(0, 1024)) ??
      session.stream.warning ??
      session.stored.damage ??
      null,
  };
}
