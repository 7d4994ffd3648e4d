/** The way back in for someone who can read the keyring. Making a link needs no database, and so no running relay. */
import { newId, PtylineError } from '@ptyline/protocol';
import { readOwnRelay, type RelayRecovery } from '@ptyline/system';
import { eq } from 'drizzle-orm';
import { jwtVerify, SignJWT } from 'jose';
import type { UserRow } from '../access/principal.ts';
import { findKeyring, type Keyring } from '../keyring.ts';
import { readSettings } from '../settings.ts';
import { codes } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { hashOf } from './codes.ts';
import { findOwner, lookUpUser } from './directory.ts';

const AUDIENCE = 'ptyline:recovery';
const LIFETIME = 15 * 60_000;

export const recoveryCode: RelayRecovery['recoveryCode'] = async ({ home, env }, user) => {
  const settings = readSettings({ home, env, port: undefined, listen: undefined, publicUrl: undefined });
  const { id, key } = findKeyring(settings.keyring).signer;
  const url = settings.publicUrl ?? readOwnRelay(home)?.url;
  if (!url)
    throw new PtylineError(
      'not_found',
      `The relay's address is not recorded in ${home.root}. Start the relay and run this again, or set PTYLINE_PUBLIC_URL.`,
    );
  const expiresAt = new Date(Date.now() + LIFETIME);
  const code = await new SignJWT(user === undefined ? {} : { sub: user })
    .setProtectedHeader({ alg: 'EdDSA', kid: id })
    .setAudience(AUDIENCE)
    .setJti(newId('x'))
    .setExpirationTime(expiresAt)
    .sign(key);
  return { code, expiresAt: expiresAt.toISOString(), url };
};

/** Every other code is hex. */
export const isRecoveryCode = (code: string): boolean => code.includes('.');

/** The row is what marks it as used, once it is stored. */
export async function findRecovery(
  db: Db,
  keyring: Keyring,
  code: string,
): Promise<{ user: UserRow; spent: typeof codes.$inferInsert }> {
  const refusal = (why: string): PtylineError =>
    new PtylineError('unauthenticated', `This recovery link ${why}. Run "ptyline recover" on the relay's machine.`);
  const { payload } = await jwtVerify(code, ({ kid }) => keyring.verifier(kid), {
    algorithms: ['EdDSA'],
    audience: AUDIENCE,
    requiredClaims: ['jti', 'exp'],
  }).catch((error: { code?: string }) => {
    throw refusal(
      error.code === 'ERR_JWT_EXPIRED' ? 'has expired' : "is cut short, or is from another relay's keyring",
    );
  });
  const hash = hashOf(String(payload.jti));
  if (await db.$count(codes, eq(codes.hash, hash))) throw refusal('has been used');
  const user = await (payload.sub === undefined ? findOwner(db) : lookUpUser(db, payload.sub));
  if (!user)
    throw new PtylineError('not_found', `There is no user "${payload.sub}". Leave the name out for the owner.`);
  return { user, spent: { hash, kind: 'spent', userId: user.id, expiresAt: new Date(Number(payload.exp) * 1000) } };
}
