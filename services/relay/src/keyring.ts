import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createPrivateKey,
  createPublicKey,
  randomBytes,
  type KeyObject,
} from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { PtylineError } from '@ptyline/protocol';
import { readIfPresent, writeJson } from '@ptyline/system';
import { newKeyringFile, readKeyringFile, type KeyringFile } from './keyring-file.ts';

/** Milliseconds for which the file is not read again, unless something names a key that it did not have. */
const FRESH = 1000;

/** The keys that the first run or one rotation made. */
interface Generation {
  id: string;
  /** Unix milliseconds. */
  from: number;
  signing: { privateKey: KeyObject; publicKey: KeyObject } | null;
  encryption: Buffer;
}

function generationsOf(file: KeyringFile): [Generation, ...Generation[]] {
  const generation = (
    { id, signing, encryption }: Pick<KeyringFile, 'id' | 'signing' | 'encryption'>,
    from: number,
  ): Generation => ({
    id,
    from,
    signing: signing === null ? null : { privateKey: createPrivateKey(signing), publicKey: createPublicKey(signing) },
    encryption: Buffer.from(encryption, 'base64'),
  });
  return [generation(file, 0), ...(file.later ?? []).map((keys) => generation(keys, Date.parse(keys.from)))];
}

/** For a command on the relay's machine, which must not create one. */
export function findKeyring(path: string): Keyring {
  if (existsSync(path)) return Keyring.open(path, undefined);
  throw new PtylineError(
    'not_found',
    `There is no keyring at ${path}. Run this on the relay's machine, as its OS user and with its PTYLINE_HOME, or set PTYLINE_KEYRING.`,
  );
}

/** The relay's keys. They live outside the database, so that a copy of the database can forge nothing. */
export class Keyring {
  readonly id: string;
  readonly #path: string;
  readonly #chain: Buffer;
  #generations: [Generation, ...Generation[]];
  #text: string;
  #readAt = performance.now();

  private constructor(path: string, text: string) {
    const file = readKeyringFile(text);
    this.id = file.id;
    this.#path = path;
    this.#text = text;
    this.#chain = Buffer.from(file.chain, 'base64');
    this.#generations = generationsOf(file);
  }

  /** `expectedId` is the keyring that the database was made with. With none, a missing file is created. */
  static open(
    path: string,
    expectedId: string | undefined,
    fix = 'Restore it, or name the right one in PTYLINE_KEYRING.',
  ): Keyring {
    if (expectedId === undefined && !existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeJson(path, newKeyringFile());
    }
    // Docker mounts a directory in place of a file that is not there.
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
      throw new PtylineError('conflict', `The keyring ${path} is a directory. PTYLINE_KEYRING must name a file.`);
    const stored = readIfPresent(path);
    const keyring = stored && Keyring.#parse(path, stored.toString());
    if (keyring && (expectedId ?? keyring.id) === keyring.id) return keyring;
    const problem = stored === null ? 'is missing' : keyring ? "is not this database's" : 'is damaged';
    throw new PtylineError('conflict', `The keyring ${path} ${problem}. ${fix}`);
  }

  static #parse(path: string, text: string): Keyring | null {
    try {
      return new Keyring(path, text);
    } catch {
      return null;
    }
  }

  /** What signs now. A token names it by its id. */
  get signer(): { id: string; key: KeyObject } {
    const { id, signing } = this.#inUse();
    if (!signing) throw new Error('The keyring has no signing key.');
    return { id, key: signing.privateKey };
  }

  /** It throws for a key that is unknown or retired. With no id, it is the first. */
  verifier(id: string | undefined): KeyObject {
    const signing = this.#named(id ?? this.id)?.signing;
    if (!signing) throw new PtylineError('unauthenticated', 'The relay has no such signing key.');
    return signing.publicKey;
  }

  /** A keyed digest. `purpose` keeps one made for one use from passing for another. */
  mac(
    purpose:
      | 'audit row'
      | 'audit details'
      | 'audit erasure'
      | 'warrant'
      | 'idempotency'
      | 'notes draft'
      | 'approval'
      | 'attempt'
      | 'pairing'
      | 'push key'
      | 'push endpoint'
      | 'chunk'
      | 'recording'
      | 'cluster'
      | 'backup',
    ...parts: unknown[]
  ): Buffer {
    return createHmac('sha256', this.#chain)
      .update(JSON.stringify([purpose, ...parts]))
      .digest();
  }

  /** AES-256-GCM, as its nonce, tag and text in base64, with dots between. The id of any key but the first follows. */
  seal(text: string): string {
    const [{ id, encryption }, nonce] = [this.#inUse(), randomBytes(12)];
    const cipher = createCipheriv('aes-256-gcm', encryption, nonce);
    const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
    const parts = [nonce, cipher.getAuthTag(), sealed].map((part) => part.toString('base64'));
    return (id === this.id ? parts : [...parts, id]).join('.');
  }

  unseal(sealed: string): string {
    const [nonce = '', tag = '', text = '', id = this.id] = sealed.split('.');
    const key = this.#named(id)?.encryption;
    if (!key)
      throw new PtylineError(
        'conflict',
        `The relay's keyring lacks the key ${id}, which a rotation added. An admin must give it the newest keyring.`,
      );
    const cipher = createDecipheriv('aes-256-gcm', key, Buffer.from(nonce, 'base64'), { authTagLength: 16 });
    cipher.setAuthTag(Buffer.from(tag, 'base64'));
    return Buffer.concat([cipher.update(text, 'base64'), cipher.final()]).toString();
  }

  #inUse(): Generation {
    if (performance.now() - this.#readAt > FRESH) this.#reread();
    const usable = this.#generations.filter(({ signing }) => signing);
    // On a clock that is behind, the keys before the newest may be retired already.
    return usable.findLast(({ from }) => from <= Date.now()) ?? usable[0] ?? this.#generations[0];
  }

  #named(id: string): Generation | undefined {
    const find = (): Generation | undefined => this.#generations.find((each) => each.id === id);
    if (performance.now() - this.#readAt > FRESH || !find()) this.#reread();
    return find();
  }

  /** A file that is away, half copied or older leaves the keys as they are. */
  #reread(): void {
    this.#readAt = performance.now();
    try {
      const text = readFileSync(this.#path, 'utf8');
      if (text === this.#text) return;
      const generations = generationsOf(readKeyringFile(text));
      if (this.#generations.every(({ id }, index) => generations[index]?.id === id))
        [this.#generations, this.#text] = [generations, text];
    } catch {
      // The next start says what is wrong with it.
    }
  }
}
