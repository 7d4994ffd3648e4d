import { xchacha20poly1305 } from '@noble/ciphers/chacha.js';
import { managedNonce } from '@noble/ciphers/utils.js';
import { newId } from '@ptyline/protocol';
import { keysFrom, recall, store } from '../state/stored.ts';
import { fromBase64, toBase64 } from './base64.ts';

// WebCrypto is missing on a plain http:// address, and could not finish before a tab closes.
const cipher = managedNonce(xchacha20poly1305);

/** One person's unsaved edits to one workspace's notes, kept in the browser under a key that the relay gives to them alone. */
export class Drafts {
  readonly #key: Uint8Array;
  readonly #prefix: string;
  /** Each tab has its own entry, so that none overwrites another's. */
  readonly #own: string;
  #taken: string[] = [];

  constructor(userId: string, workspaceId: string, key: string) {
    this.#key = fromBase64(key);
    this.#prefix = `notes.${userId}.${workspaceId}.`;
    this.#own = this.#prefix + newId('d');
  }

  /** The edits that earlier tabs left. Their entries go once `keep` has taken their place. */
  take(): Uint8Array[] {
    this.#taken = keysFrom('localStorage', this.#prefix);
    return this.#taken.flatMap((name) => {
      try {
        return cipher(this.#key).decrypt(fromBase64(recall('localStorage', name) ?? ''));
      } catch {
        return [];
      }
    });
  }

  /** False if the browser has no room for them, or stores nothing. */
  keep(update: Uint8Array | null): boolean {
    const sealed = update && toBase64(cipher(this.#key).encrypt(update));
    store('localStorage', this.#own, sealed);
    if (recall('localStorage', this.#own) !== sealed) return false;
    for (const name of this.#taken.splice(0)) store('localStorage', name, null);
    return true;
  }
}
