import { LIMITS, PtylineError, sshFields, type ConfigHost, type SshOffer } from '@ptyline/protocol';
import { and, eq, isNull, ne } from 'drizzle-orm';
import { lookUpHost } from '../hosts/directory.ts';
import { hosts } from '../store/schema.ts';
import { sshProfiles } from '../store/ssh-schema.ts';
import { byRef, type Db } from '../store/store.ts';
import type { ProfileRow } from './directory.ts';

/** Leaves room for a suffix. An IPv6 address would be left as bare digits, such as `1`, so it says what it is. */
export function nameAfter(target: string): string {
  return target
    .normalize('NFC')
    .replace(/^::1$/, 'localhost')
    .replace(/^(?=.*:.*:)/, 'ipv6:')
    .replace(/[:+]+/g, '-')
    .replace(/^-|(?<=^ipv6.*)-$/g, '')
    .slice(0, LIMITS.nameLength - 12)
    .replace(/^$/, 'server');
}

export async function mustBeFree(db: Db, { id, name, workspaceId }: ProfileRow): Promise<void> {
  if (await lookUpHost(db, name))
    throw new PtylineError(
      'conflict',
      `There is a host named ${name}, and ${name}:PATH could mean either. Give the profile another name.`,
    );
  const [taken] = await db
    .select()
    .from(sshProfiles)
    .where(and(eq(sshProfiles.workspaceId, workspaceId), byRef(sshProfiles, name), ne(sshProfiles.id, id)));
  if (taken)
    throw new PtylineError(
      'conflict',
      `This workspace has a profile named ${taken.name}. Choose another name, or change it with: ptyline ssh edit ${taken.name}`,
    );
}

/** Says of each server in a host's config whether the workspace has it, and finds a free name for the others. */
export async function offersOf(db: Db, workspaceId: string, hostId: string, listed: ConfigHost[]): Promise<SshOffer[]> {
  const profiles = await db.select().from(sshProfiles).where(eq(sshProfiles.workspaceId, workspaceId));
  const machines = await db.select().from(hosts).where(isNull(hosts.removedAt));
  const taken = new Set([...profiles, ...machines].flatMap(({ id, name }) => [id, name.toLowerCase()]));
  const imported = new Map(profiles.filter((each) => each.hostId === hostId).map(({ target, name }) => [target, name]));
  return listed.map((entry) => {
    const existing = imported.get(entry.alias);
    if (existing) return { ...entry, name: existing, state: 'imported' };
    if (!sshFields.target.safeParse(entry.alias).success) return { ...entry, name: null, state: 'unusable' };
    const base = nameAfter(entry.alias);
    let name = base;
    for (let count = 1; taken.has(name.toLowerCase()); count++) name = `${base}-ssh${count > 1 ? count : ''}`;
    taken.add(name.toLowerCase());
    return { ...entry, name, state: 'new' };
  });
}
