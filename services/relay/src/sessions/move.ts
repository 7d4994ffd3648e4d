import { hasCode, PtylineError, type Parsed, type Session } from '@ptyline/protocol';
import { eq, max } from 'drizzle-orm';
import { floorFor, NO_FLOOR, type Floor } from '../access/floor.ts';
import { found, userOf, type Handling } from '../context.ts';
import { mustBeOpen } from '../hosts/directory.ts';
import { fetchLatest } from '../recordings/latest.ts';
import type { Relay } from '../relay.ts';
import { audit, sessions, workspaces } from '../store/schema.ts';
import { findWorkspace, mustHaveRole } from '../workspaces/directory.ts';
import { describeSession } from './describe.ts';
import { readerOf } from './forward.ts';
import { sessionsMoved } from './placement.ts';
import { layFloor } from './present.ts';

export async function moveSession(
  relay: Relay,
  { workspace: ref, history }: Parsed<'session.move'>,
  context: Handling,
): Promise<Session> {
  const [principal, session] = [userOf(context), found(context, 'session')];
  const workspace = await findWorkspace(relay.db, principal, ref, {});
  mustHaveRole(principal, workspace, 'operator');
  if (history === false && workspace.id === session.workspace.id)
    throw new PtylineError('conflict', `It is in ${workspace.name} already, so its history cannot be hidden there.`);
  if (history && floorFor(principal, session).cursor > 0)
    throw new PtylineError('forbidden', `Only its owner, ${session.owner.name}, can show its history again.`);
  const floor = history === false ? await presentOf(relay, context) : history ? NO_FLOOR : session.floor;
  // Where it goes, its output so far may not be taken, or not be masked as here. Otherwise a move need not wait.
  const [left] = await relay.db.select().from(workspaces).where(eq(workspaces.id, session.workspace.id));
  if (left?.sealedPatterns || (await relay.terms.atStart(workspace)).state !== 'on')
    await fetchLatest(relay, [session]);
  const moved = { ...session, workspace };
  const output = await context.commit(async (tx) => {
    await mustBeOpen(tx, session.host, workspace);
    const { cursor: floorCursor, offset: floorOffset, time: floorTime, row: floorRow } = floor;
    await tx
      .update(sessions)
      .set({ workspaceId: workspace.id, floorCursor, floorOffset, floorTime, floorRow })
      .where(eq(sessions.id, session.id));
    return describeSession(relay, moved, readerOf(context));
  });
  session.floor = floor;
  await sessionsMoved(relay, [session.id], workspace);
  return output;
}

/** Where a session is now. Only its host can say, and has to hand over its events first, so that they are below it. */
async function presentOf(relay: Relay, context: Handling): Promise<Floor> {
  const session = found(context, 'session');
  const present = await layFloor(relay, context);
  // A host that lacks this call also ignores a floor.
  await relay.links
    .to(session.host)
    .call('recording.flush', { sessions: [], stopped: false, whole: false })
    .catch((error: unknown) => {
      if (!hasCode(error, 'unknown_method')) throw error;
      throw new PtylineError('conflict', `${session.host.name} is too old to hide history. Upgrade ptyline there.`);
    });
  const [last] = await relay.db.select({ id: max(audit.id) }).from(audit);
  return { ...present, time: Date.now(), row: (last?.id ?? 0) + 1 };
}
