import { isAuthError, toPtylineError } from '@ptyline/protocol';
import { and, eq, isNull } from 'drizzle-orm';
import { loadAgent } from '../agents/directory.ts';
import { isIdleAssistant } from '../assistant/turns/recovery.ts';
import { topic } from '../cluster/topic.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import { credentials, members } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { isGuestId, loadGuest } from './guest.ts';
import { atLeast } from './rights.ts';

const RIGHTS = topic<string[]>('rights');

/**
 * After these users' rights or tokens have changed, or their agents': cuts what they may no longer see, and frees what
 * they may no longer hold, on every node.
 */
export async function rightsChanged(relay: Relay, userIds: string[]): Promise<void> {
  relay.alerts.rightsChanged();
  await relay.bulletins.post(RIGHTS, userIds);
  relay.connections.listChanged(
    'sessions',
    'hosts',
    'workspaces',
    'users',
    'tokens',
    'agents',
    'approvals',
    'conversations',
  );
}

export function followRights(relay: Relay): void {
  relay.bulletins.on(RIGHTS, (userIds) => enforceRights(relay, (id) => userIds.includes(id)));
  relay.bulletins.onRecheck(() => enforceRights(relay, () => true));
}

async function enforceRights(relay: Relay, changed: (userId: string) => boolean): Promise<void> {
  await relay.connections.reload(changed);
  await relay.invites.review();
  relay.notes.audience.recheck();
  await relay.assistant.rightsChanged(changed);
  await Promise.all([enforceLeases(relay, changed), relay.approvals.review()]);
}

/** Wherever an agent has a claim, or a user whose rights have `changed`. */
export async function enforceLeases(relay: Relay, changed: (userId: string) => boolean): Promise<void> {
  const affected = relay.registry.all.filter(({ report }) =>
    report.claims.some(({ id }) => changed(id) || isAgentId(id)),
  );
  await Promise.all(affected.map((session) => enforceLease(relay, session)));
}

/** A host that is offline is checked when it comes back. */
export async function enforceLease(relay: Relay, session: Placed): Promise<void> {
  const { db } = relay;
  for (const { id, credential } of session.report.claims) {
    const guestId = [credential, id].find(isGuestId);
    const may = guestId
      ? await isAdmitted(db, guestId)
      : (await isValid(db, credential)) && (await operates(db, id, session.workspace.id));
    if (!may || (isAgentId(id) && (await isIdleAssistant(db, id)))) await revokeLease(relay, session, id);
  }
}

async function isValid(db: Db, credential: string | undefined): Promise<boolean> {
  if (!credential) return true;
  return (await db.$count(credentials, and(eq(credentials.id, credential), isNull(credentials.revokedAt)))) > 0;
}

async function isAdmitted(db: Db, guestId: string): Promise<boolean> {
  try {
    return (await loadGuest(db, guestId, Infinity)).guest?.admission === 'admitted';
  } catch (error) {
    if (isAuthError(error)) return false;
    throw error;
  }
}

export async function revokeLease({ links, logger }: Relay, session: Placed, id: string): Promise<void> {
  await links
    .get(session.host.id)
    ?.call('lease.revoke', { session: session.id, id }, { timeout: 1000 })
    .catch((error: unknown) => {
      logger.warn(
        { reason: toPtylineError(error).message, session: session.id },
        'a host has not confirmed a revoked lease',
      );
    });
}

/** True if this user or agent may have control in the workspace. */
export async function operates(db: Db, id: string, workspaceId: string): Promise<boolean> {
  if (isAgentId(id)) return atLeast((await loadAgent(db, id))?.roles.get(workspaceId), 'operator');
  const [member] = await db
    .select()
    .from(members)
    .where(and(eq(members.workspaceId, workspaceId), eq(members.userId, id)));
  return atLeast(member?.role, 'operator');
}

function isAgentId(id: string): boolean {
  return id.startsWith('a_');
}
