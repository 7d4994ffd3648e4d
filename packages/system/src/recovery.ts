import type { RelayLaunch } from './services.ts';

/** What the relay's bundle does with a home's keyring alone, whether or not a relay runs there. */
export interface RelayRecovery {
  /** The code of a link that lets `user`, or the owner, back in, and the address that the relay last had. */
  recoveryCode(
    where: Pick<RelayLaunch, 'home' | 'env'>,
    user: string | undefined,
  ): Promise<{ code: string; expiresAt: string; url: string }>;
}
