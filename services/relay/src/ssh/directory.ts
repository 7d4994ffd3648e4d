import { PtylineError, type SshDial } from '@ptyline/protocol';
import { and, asc, eq, inArray, sql, type SQL } from 'drizzle-orm';
import type { Principal } from '../access/principal.ts';
import { atLeast, Concealed } from '../access/rights.ts';
import type { Scope } from '../audit/log.ts';
import { mustBeOpen, type HostRow } from '../hosts/directory.ts';
import type { Keyring } from '../keyring.ts';
import { hosts, openings, workspaces } from '../store/schema.ts';
import { sshProfiles } from '../store/ssh-schema.ts';
import { byRef, type Db } from '../store/store.ts';
import { findWorkspace, mustHaveRole, type WorkspaceRow } from '../workspaces/directory.ts';

export type ProfileRow = typeof sshProfiles.$inferSelect;

export interface FoundProfile {
  profile: ProfileRow;
  host: HostRow;
  workspace: WorkspaceRow;
  /** Whether the host is open to the workspace. If not, the profile can be edited and removed, and not used. */
  open: boolean;
}

export async function profilesWhere(db: Db, which: SQL | undefined): Promise<FoundProfile[]> {
  const rows = await db
    .select({ profile: sshProfiles, host: hosts, workspace: workspaces, opening: openings.hostId })
    .from(sshProfiles)
    .innerJoin(hosts, eq(hosts.id, sshProfiles.hostId))
    .innerJoin(workspaces, eq(workspaces.id, sshProfiles.workspaceId))
    .leftJoin(openings, and(eq(openings.hostId, hosts.id), eq(openings.workspaceId, workspaces.id)))
    .where(which)
    .orderBy(sql`lower(${sshProfiles.name})`, asc(workspaces.name));
  return rows.map(({ opening, ...found }) => ({ ...found, open: opening !== null }));
}

/** Those with this name or id in the caller's workspaces, whatever their role there, and whether `open` or not. */
export function lookUpProfiles(db: Db, { roles }: Principal, ref: string): Promise<FoundProfile[]> {
  return profilesWhere(db, and(byRef(sshProfiles, ref), inArray(sshProfiles.workspaceId, [...roles.keys()])));
}

export interface ProfileRef {
  profile: string;
  workspace?: string | undefined;
}

/** The one profile that an operator means. It may not be `open`. */
export async function findProfile(db: Db, principal: Principal, ref: ProfileRef, scope: Scope): Promise<FoundProfile> {
  const within = ref.workspace === undefined ? null : await findWorkspace(db, principal, ref.workspace, scope);
  const named = (await lookUpProfiles(db, principal, ref.profile)).filter(
    ({ workspace }) => !within || workspace.id === within.id,
  );
  const operated = named.filter(({ workspace }) => atLeast(principal.roles.get(workspace.id), 'operator'));
  if (operated.length > 1)
    throw new PtylineError(
      'ambiguous',
      `There is a profile ${ref.profile} in each of ${operated.map(({ workspace }) => workspace.name).join(', ')}. Choose one with --workspace.`,
    );
  const found = operated[0] ?? named[0];
  if (!found)
    throw new Concealed(
      `You have no SSH profile "${ref.profile}"${within ? ` in ${within.name}` : ''}. List yours with: ptyline ssh list`,
    );
  Object.assign(scope, { workspace: found.workspace, host: found.host });
  mustHaveRole(principal, found.workspace, 'operator');
  return found;
}

/** Like `findProfile`, for dialling. */
export async function findUsableProfile(...args: Parameters<typeof findProfile>): Promise<FoundProfile> {
  const found = await findProfile(...args);
  await mustBeOpen(args[0], found.host, found.workspace);
  return found;
}

/** It holds the secret in the clear: it goes to the profile's host, and nowhere else. */
export function dialOf(keyring: Keyring, profile: ProfileRow): SshDial {
  const { id, name, revision, target, user, port, jump, identity, secret, secretKind } = profile;
  const unsealed = secret && secretKind ? { kind: secretKind, text: keyring.unseal(secret) } : null;
  return { id, name, revision, target, user, port, jump, identity, secret: unsealed };
}
