import {
  comparePlaces,
  PtylineError,
  readPage,
  writePage,
  type ListedCommand,
  type Output,
  type Parsed,
  type Place,
} from '@ptyline/protocol';
import type { Host } from './host.ts';
import { plainCommand } from './session/control-report.ts';

/** With no relay, the commands of the sessions that this host still has. */
export function localHistory(
  { sessions, name: host }: Host,
  { session, workspace, actor, since, failed, page, limit }: Parsed<'command.history'>,
): Output<'command.history'> {
  if (workspace !== undefined)
    throw new PtylineError('needs_relay', 'Workspaces need a relay. Run this without --local.');
  const before = page === undefined ? undefined : readPage(page);
  const all = (session === undefined ? sessions.all : [sessions.find(session)]).flatMap(({ ledger, stored }) =>
    [...ledger.commands.values()].map((command): ListedCommand => ({
      ...plainCommand(command),
      ...{ session: stored.name, sessionId: stored.id, host, workspace: null },
      ...{ cursor: command.id, endCursor: null, withheld: false },
    })),
  );
  const matching = all
    .filter(
      (command) =>
        (!actor || command.actor.name.toLowerCase() === actor.toLowerCase() || command.actor.id === actor) &&
        (!since || Date.parse(command.startedAt) >= Date.parse(since)) &&
        (!failed || Boolean(command.exitCode)) &&
        (!before || comparePlaces(placeOf(command), before) < 0),
    )
    .sort((a, b) => comparePlaces(placeOf(a), placeOf(b)));
  const commands = matching.slice(-limit);
  return { commands, next: commands[0] && matching.length > limit ? writePage(placeOf(commands[0])) : null };
}

function placeOf({ startedAt, sessionId, cursor }: ListedCommand): Place {
  return { time: Date.parse(startedAt), group: sessionId, number: cursor };
}
