import type { RelayLaunch } from './services.ts';

/** How the relay's bundle changes a home's keyring, whether or not a relay runs there. */
export interface KeyRotation {
  /** Adds a signing key and an encryption key, which come into use after `delay` milliseconds. */
  rotateKeys(where: Pick<RelayLaunch, 'home' | 'env'>, delay: number): { path: string; id: string; from: string };
  /** Deletes every signing key but the newest. */
  retireKeys(where: Pick<RelayLaunch, 'home' | 'env'>): { path: string; retired: number };
}
