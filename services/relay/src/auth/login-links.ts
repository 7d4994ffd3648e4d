import type { UserRow } from '../access/principal.ts';
import type { Relay } from '../relay.ts';
import { codes } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { findCode, SIGN_IN_CODES, useCode, type Kind } from './codes.ts';
import { findRecovery, isRecoveryCode } from './recovery.ts';

interface LoginLink {
  kind: string;
  user: UserRow;
  setsPassword: boolean;
  /** Only a device that is signed in, or the keyring, stands in for the second step. */
  asksTotp: boolean;
  useUp: () => Promise<unknown>;
}

const KINDS: Kind[] = [...SIGN_IN_CODES, 'invitation'];

/** What the code in any link that signs someone in does. */
export async function readLink({ keyring }: Relay, db: Db, code: string): Promise<LoginLink> {
  if (isRecoveryCode(code)) {
    const { user, spent } = await findRecovery(db, keyring, code);
    return { kind: 'recovery', user, setsPassword: true, asksTotp: false, useUp: () => db.insert(codes).values(spent) };
  }
  const { kind, user } = await findCode(db, code, KINDS);
  return {
    kind,
    user,
    setsPassword: kind === 'invitation',
    asksTotp: kind !== 'login' && kind !== 'phone',
    useUp: () => useCode(db, code, KINDS),
  };
}
