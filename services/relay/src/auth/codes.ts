import { createHash, randomBytes } from 'node:crypto';
import { PtylineError } from '@ptyline/protocol';
import { and, eq, gt, inArray, lt } from 'drizzle-orm';
import type { UserRow } from '../access/principal.ts';
import { codes, users } from '../store/schema.ts';
import type { Db } from '../store/store.ts';

type CodeRow = typeof codes.$inferSelect;
export type Kind = Exclude<CodeRow['kind'], 'spent'>;

const HOUR = 3_600_000;
const LIFETIME: Record<Kind, number> = {
  login: HOUR,
  phone: HOUR / 12,
  start: HOUR,
  sso: HOUR / 12,
  invitation: 7 * 24 * HOUR,
  enrolment: HOUR,
};
const PAGES = { login: 'login', start: 'login', phone: 'signin', invitation: 'invite' };

/** Made on a device that is signed in (`login`, `phone`), printed by a relay as it starts, or earned at a provider. */
export const SIGN_IN_CODES: Kind[] = ['login', 'phone', 'start', 'sso'];

export const hashOf = (code: string): string => createHash('sha256').update(code).digest('hex');

export async function issueCode(
  tx: Db,
  kind: Kind,
  userId: string,
  hostName?: string,
): Promise<{ code: string; expiresAt: string }> {
  // Hex, so that it never starts with a dash on a command line, and a double click selects all of it.
  const code = randomBytes(20).toString('hex');
  const expiresAt = new Date(Date.now() + LIFETIME[kind]);
  await tx.delete(codes).where(lt(codes.expiresAt, new Date()));
  await tx.insert(codes).values({ hash: hashOf(code), kind, userId, hostName, expiresAt });
  return { code, expiresAt: expiresAt.toISOString() };
}

/** The code is in the fragment, which a browser sends to no server, proxy or referrer. */
export async function issueLink(
  tx: Db,
  url: string,
  kind: keyof typeof PAGES,
  userId: string,
): Promise<{ link: string; expiresAt: string }> {
  const { code, expiresAt } = await issueCode(tx, kind, userId);
  return { link: `${url}/${PAGES[kind]}#${code}`, expiresAt };
}

export async function dropCodes(tx: Db, userId: string, kinds: Kind[]): Promise<void> {
  await tx.delete(codes).where(and(eq(codes.userId, userId), inArray(codes.kind, kinds)));
}

export async function findCode(db: Db, code: string, kinds: Kind[]): Promise<CodeRow & { user: UserRow }> {
  const [row] = await db
    .select()
    .from(codes)
    .innerJoin(users, eq(users.id, codes.userId))
    .where(and(eq(codes.hash, hashOf(code)), inArray(codes.kind, kinds), gt(codes.expiresAt, new Date())));
  if (row) return { ...row.codes, user: row.users };
  throw new PtylineError(
    'unauthenticated',
    kinds.includes('enrolment')
      ? 'The enrolment code is wrong, used or expired. Get a new one with: ptyline host enroll --name NAME'
      : 'This link has been used, or has expired. Ask for a new one.',
  );
}

export async function useCode(tx: Db, code: string, kinds: Kind[]): ReturnType<typeof findCode> {
  const row = await findCode(tx, code, kinds);
  await tx.delete(codes).where(eq(codes.hash, row.hash));
  return row;
}
