import { newId, PtylineError, type User } from '@ptyline/protocol';
import { and, asc, eq, isNull } from 'drizzle-orm';
import type { UserRow } from '../access/principal.ts';
import { agents, members, users, workspaces } from '../store/schema.ts';
import { byRef, type Db } from '../store/store.ts';

export async function lookUpUser(db: Db, ref: string): Promise<UserRow | undefined> {
  return (
    await db
      .select()
      .from(users)
      .where(and(byRef(users, ref), isNull(users.removedAt)))
  )[0];
}

export async function findUser(db: Db, ref: string): Promise<UserRow> {
  const user = await lookUpUser(db, ref);
  if (!user) throw new PtylineError('not_found', `There is no user "${ref}". List them with: ptyline user list`);
  return user;
}

/** The longest-standing relay admin. */
export async function findOwner(db: Db): Promise<UserRow | undefined> {
  const [owner] = await db
    .select()
    .from(users)
    .where(and(eq(users.admin, true), isNull(users.removedAt)))
    .orderBy(asc(users.createdAt))
    .limit(1);
  return owner;
}

/** With their private workspace. */
export async function createUser(tx: Db, name: string, admin: boolean): Promise<UserRow> {
  if (await lookUpUser(tx, name))
    throw new PtylineError(
      'conflict',
      `There is already a user named ${name}. For a new link, run: ptyline user invite ${name}`,
    );
  if (await tx.$count(agents, and(byRef(agents, name), isNull(agents.revokedAt))))
    throw new PtylineError('conflict', `An agent is named ${name}. Choose another name.`);
  const user = { id: newId('u'), name, admin, passwordHash: null, createdAt: new Date(), removedAt: null };
  const workspaceId = newId('w');
  await tx.insert(users).values(user);
  await tx.insert(workspaces).values({ id: workspaceId, name: `@${name}`, privateTo: user.id });
  await tx.insert(members).values({ workspaceId, userId: user.id, role: 'admin' });
  return user;
}

export function describeUser({ id, name, admin, passwordHash, createdAt }: UserRow): User {
  return { id, name, admin, hasPassword: passwordHash !== null, createdAt: createdAt.toISOString() };
}
