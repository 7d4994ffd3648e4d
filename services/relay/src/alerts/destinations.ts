/** Devices and webhooks as they are stored, and as one caller sees them. */
import { NOTIFICATION_KINDS, type Destination } from '@ptyline/protocol';
import { and, asc, eq, gt, inArray, isNotNull, isNull, lte, or, type SQL } from 'drizzle-orm';
import type { Principal } from '../access/principal.ts';
import type { Named } from '../audit/log.ts';
import type { Keyring } from '../keyring.ts';
import { destinations } from '../store/alerts-schema.ts';
import { credentials, members, users, workspaces } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import type { Reach } from './audience.ts';
import type { Subscription } from './push.ts';
import type { Webhook } from './webhook.ts';

export type StoredDestination = typeof destinations.$inferSelect & {
  user: string;
  login: string | null;
  workspace: Named | null;
  suspended: boolean;
};

/** Those of a removed user, and of a login that has ended, are left out. */
export async function selectDestinations(db: Db, ...where: (SQL | undefined)[]): Promise<StoredDestination[]> {
  const signedIn = and(isNull(credentials.revokedAt), gt(credentials.expiresAt, new Date()));
  const rows = await db
    .select({
      row: destinations,
      user: users.name,
      login: credentials.label,
      workspace: { id: workspaces.id, name: workspaces.name },
      role: members.role,
    })
    .from(destinations)
    .innerJoin(users, eq(users.id, destinations.userId))
    .leftJoin(credentials, eq(credentials.id, destinations.credentialId))
    .leftJoin(workspaces, eq(workspaces.id, destinations.workspaceId))
    .leftJoin(members, and(eq(members.workspaceId, destinations.workspaceId), eq(members.userId, destinations.userId)))
    .where(and(isNull(users.removedAt), or(isNull(destinations.credentialId), signedIn), ...where))
    .orderBy(asc(destinations.createdAt));
  return rows.map(({ row, role, ...names }) => ({
    ...row,
    ...names,
    suspended: row.workspaceId !== null && role !== 'admin',
  }));
}

/** Deletes what `selectDestinations` leaves out. */
export async function dropEnded(db: Db): Promise<void> {
  const removed = db.select({ id: users.id }).from(users).where(isNotNull(users.removedAt));
  const ended = db
    .select({ id: credentials.id })
    .from(credentials)
    .where(or(isNotNull(credentials.revokedAt), lte(credentials.expiresAt, new Date())));
  await db
    .delete(destinations)
    .where(or(inArray(destinations.userId, removed), inArray(destinations.credentialId, ended)));
}

export function within({ people, workspaces: places }: Reach): SQL | undefined {
  return or(
    and(isNull(destinations.workspaceId), inArray(destinations.userId, people)),
    inArray(destinations.workspaceId, places),
  );
}

/** One's own, and the webhooks of the workspaces that one administers. */
export function managedBy({ user, roles }: Principal): SQL | undefined {
  const administered = [...roles].flatMap(([id, role]) => (role === 'admin' ? [id] : []));
  return or(eq(destinations.userId, user.id), inArray(destinations.workspaceId, administered));
}

/** It has `keys` for a device, and `secret` for a webhook. */
export function addressOf(keyring: Keyring, { sealed }: StoredDestination): Subscription & Webhook {
  return JSON.parse(keyring.unseal(sealed)) as Subscription & Webhook;
}

export function describeDestination(keyring: Keyring, caller: Principal, stored: StoredDestination): Destination {
  const { id, type, user, login, workspace, suspended, terminalText, longCommandMs, lastAt, lastOk, lastText } = stored;
  return {
    id,
    type,
    label: type === 'push' ? login || 'A device' : new URL(addressOf(keyring, stored).url).host,
    user,
    workspace: workspace?.name ?? null,
    current: stored.credentialId === caller.credential.id,
    suspended,
    kinds: NOTIFICATION_KINDS.filter((kind) => stored.kinds.includes(kind)),
    terminalText,
    longCommandMs,
    createdAt: stored.createdAt.toISOString(),
    last: lastAt && { at: lastAt.toISOString(), ok: lastOk === true, text: lastText ?? '' },
  };
}
