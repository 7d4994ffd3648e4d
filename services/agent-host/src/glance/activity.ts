import { constants } from 'node:os';
import type { Activity } from '@ptyline/protocol';
import { directoryOf, foregroundNames } from '../session/foreground.ts';
import type { Session } from '../session/session.ts';

/** A command that someone interrupts or suspends has not failed. */
const BY_KEY = [128 + constants.signals.SIGINT, 128 + constants.signals.SIGTSTP];

/** `floor` is the cursor before which the reader may see no command. */
export function activitiesOf(wanted: { session: Session; floor: number }[]): Activity[] {
  const known = wanted.map((each) => ({ ...each, shell: each.session.shell.report().shell }));
  const names = foregroundNames(
    known.flatMap(({ session: { alive, ownPid }, shell }) => (alive && ownPid && !shell?.atPrompt ? ownPid : [])),
  );
  return known.map(({ session, floor, shell }) => {
    const pid = session.alive ? session.ownPid : null;
    const program = shell?.atPrompt ? shell.name : pid ? names.get(pid) : undefined;
    return {
      sessionId: session.id,
      directory: (shell?.cwd ?? (pid ? directoryOf(pid) : null) ?? session.stored.cwd).slice(0, 4096),
      program: program?.slice(0, 256) ?? null,
      failure: lastFailure(session, floor),
    };
  });
}

export function hasFailed({ exitCode }: { exitCode: number | null }): boolean {
  return !!exitCode && !BY_KEY.includes(exitCode);
}

function lastFailure({ ledger, spool }: Session, floor: number): Activity['failure'] {
  for (const { id, command, exitCode, endedAt, withheld } of [...ledger.commands.values()].reverse()) {
    if (id < floor) break;
    if (exitCode && endedAt && hasFailed({ exitCode }) && !withheld && !spool.pausedAt(id))
      return { command: command.slice(0, 8192), exitCode, endedAt };
  }
  return null;
}
