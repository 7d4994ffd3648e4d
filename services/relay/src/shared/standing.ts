import { sessionReport } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import type { Relay } from '../relay.ts';
import { sessions } from '../store/schema.ts';

/** Undefined for a session that was stopped. */
export type Standing = { workspaceId: string; alive: boolean } | undefined;

/** Milliseconds after which to judge again what was `unsure`. */
export const SETTLING = 500;

/**
 * Whether a session is `over`, for a decision that cannot be taken back. A node's own list may be behind another node's,
 * and the database behind that of the host's node, so with several nodes the two must agree.
 */
export async function isOver(
  { registry, cluster, db }: Relay,
  id: string,
  over: (standing: Standing) => boolean,
): Promise<boolean | 'unsure'> {
  const placed = registry.get(id);
  if (!over(placed && { workspaceId: placed.workspace.id, alive: placed.report.alive })) return false;
  if (!cluster.shared) return true;
  const [row] = await db.select().from(sessions).where(eq(sessions.id, id));
  if (!row?.report) return over(undefined) || 'unsure';
  return over({ workspaceId: row.workspaceId, alive: sessionReport.parse(JSON.parse(row.report)).alive }) || 'unsure';
}
