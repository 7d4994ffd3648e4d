import { eq } from 'drizzle-orm';
import { userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { recoveryCodes } from '../store/sign-in-schema.ts';
import { deviceHandlers } from './device-handlers.ts';
import { loginHandlers } from './login-handlers.ts';
import { pairingHandlers } from './pairing-handlers.ts';
import { PasswordCheck } from './passwords.ts';
import { ssoHandlers } from './sso/handlers.ts';
import { connectedIdentities } from './sso/identities.ts';
import { totpHandlers } from './totp-handlers.ts';
import { TotpCheck, totpOf } from './totp.ts';
import { reportUse } from './use.ts';

/** Every way to sign in. They share the counts of wrong passwords and codes. */
export function signInHandlers(relay: Relay): Handlers<'auth' | 'account' | 'device' | 'pairing' | 'totp' | 'sso'> {
  const { db, settings } = relay;
  const checks = { passwords: new PasswordCheck(relay), totp: new TotpCheck(relay) };
  reportUse(relay);
  return {
    ...loginHandlers(relay, checks),
    ...totpHandlers(relay, checks),
    ...deviceHandlers(relay),
    ...pairingHandlers(relay),
    ...ssoHandlers(relay),

    async 'account.describe'(_input, context) {
      const { id } = userOf(context).user;
      const totp = await totpOf(db, id);
      const recoveryCodesLeft = await db.$count(recoveryCodes, eq(recoveryCodes.userId, id));
      const [identity] = await connectedIdentities(db, id);
      return {
        totp: totp ? { since: totp.confirmedAt.toISOString(), recoveryCodesLeft } : null,
        sso: settings.sso
          ? { provider: settings.sso.name, url: relay.url, connectedAs: identity?.label ?? null }
          : null,
      };
    },
  };
}
