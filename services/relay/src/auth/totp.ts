import { PtylineError } from '@ptyline/protocol';
import { and, eq, isNotNull } from 'drizzle-orm';
import { Secret, TOTP } from 'otpauth';
import type { Keyring } from '../keyring.ts';
import type { Relay } from '../relay.ts';
import { Limit } from '../shared/limit.ts';
import { recoveryCodes, totps } from '../store/sign-in-schema.ts';
import type { Db } from '../store/store.ts';
import { hashOf } from './codes.ts';
import { newTypedCode, readTypedCode } from './typed-codes.ts';

type TotpRow = typeof totps.$inferSelect;

const RECOVERY_CODES = 10;

/** Undefined unless two-step sign-in is on. */
export async function totpOf(db: Db, userId: string): Promise<(TotpRow & { confirmedAt: Date }) | undefined> {
  const [row] = await db
    .select()
    .from(totps)
    .where(and(eq(totps.userId, userId), isNotNull(totps.confirmedAt)));
  return row?.confirmedAt ? { ...row, confirmedAt: row.confirmedAt } : undefined;
}

export function newSecret(label: string): { secret: string; uri: string } {
  const secret = new Secret({ size: 20 });
  return { secret: secret.base32, uri: new TOTP({ issuer: 'ptyline', label, secret }).toString() };
}

/** The time step whose code was typed: the present one or a neighbour. Null if it is none of them. */
export function stepOf(secret: string, typed: string, timestamp = Date.now()): number | null {
  const token = digitsOf(typed);
  const drift = token ? TOTP.validate({ token, secret: Secret.fromBase32(secret), timestamp, window: 1 }) : null;
  return drift === null ? null : TOTP.counter({ timestamp }) + drift;
}

/** Apps show a code as "123 456". */
function digitsOf(typed: string): string | undefined {
  return /^\d{6}$/.exec(typed.normalize('NFKC').replace(/[\s-]/g, ''))?.[0];
}

export async function issueRecoveryCodes(tx: Db, userId: string): Promise<string[]> {
  const issued = Array.from({ length: RECOVERY_CODES }, () => newTypedCode(16));
  await tx.delete(recoveryCodes).where(eq(recoveryCodes.userId, userId));
  await tx.insert(recoveryCodes).values(issued.map((code) => ({ userId, hash: hashOf(code) })));
  return issued;
}

/** True if two-step sign-in was on. */
export async function dropTotp(tx: Db, userId: string): Promise<boolean> {
  await tx.delete(recoveryCodes).where(eq(recoveryCodes.userId, userId));
  const [dropped] = await tx.delete(totps).where(eq(totps.userId, userId)).returning();
  return Boolean(dropped?.confirmedAt);
}

/** Checks the second step, and limits wrong codes for each user, from wherever they come. */
export class TotpCheck {
  readonly #keyring: Keyring;
  readonly #byMinute: Limit;
  readonly #byDay: Limit;

  constructor(relay: Relay) {
    this.#keyring = relay.keyring;
    this.#byMinute = new Limit(relay, 'codes by minute', { points: 5, duration: 60 });
    this.#byDay = new Limit(relay, 'codes by day', { points: 30, duration: 86_400 });
  }

  /**
   * Uses up a code, if the user has two-step sign-in on, and gives the kind that it was. `tx` must come from `change`,
   * whose lock keeps two calls from using the same one.
   */
  async pass(tx: Db, userId: string, typed: string | undefined): Promise<'app' | 'recovery code' | undefined> {
    const row = await totpOf(tx, userId);
    if (!row) return undefined;
    if (!typed?.trim())
      throw new PtylineError(
        'totp_required',
        'This account needs a code from its authenticator app, or a recovery code.',
      );
    const kind = digitsOf(typed) ? 'app' : 'recovery code';
    // Guesses at the app's codes do not shut out a recovery code, and a new secret starts afresh.
    const key = `${kind} ${row.sealedSecret}`;
    for (const limit of [this.#byMinute, this.#byDay]) await limit.admit(key, 'Too many wrong codes.');
    await (kind === 'app' ? this.#useAppCode(tx, row, typed) : useRecoveryCode(tx, userId, typed));
    await Promise.all([this.#byMinute.clear(key), this.#byDay.refund(key)]);
    return kind;
  }

  async #useAppCode(tx: Db, { userId, sealedSecret, lastStep }: TotpRow, typed: string): Promise<void> {
    const step = stepOf(this.#keyring.unseal(sealedSecret), typed);
    if (step === null) throw wrongCode();
    if (step <= lastStep) throw new PtylineError('forbidden', "That code has been used. Wait for the app's next one.");
    await tx.update(totps).set({ lastStep: step }).where(eq(totps.userId, userId));
  }
}

export function wrongCode(): PtylineError {
  return new PtylineError(
    'forbidden',
    "The code is wrong. Use the app's newest one, and check that its clock is right.",
  );
}

async function useRecoveryCode(tx: Db, userId: string, typed: string): Promise<void> {
  const used = await tx
    .delete(recoveryCodes)
    .where(and(eq(recoveryCodes.userId, userId), eq(recoveryCodes.hash, hashOf(readTypedCode(typed)))))
    .returning();
  if (used.length === 0)
    throw new PtylineError('forbidden', 'That is neither six digits from the app nor an unused recovery code.');
}
