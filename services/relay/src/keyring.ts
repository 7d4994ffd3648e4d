import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  type KeyObject,
} from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { newId, PtylineError } from '@ptyline/protocol';
import { readIfPresent, writeJson } from '@ptyline/system';
import { z } from 'zod';

const schema = z.object({
  format: z.literal(1),
  id: z.string(),
  /** Ed25519, as PKCS #8 PEM. */
  signing: z.string(),
  chain: z.base64(),
  encryption: z.base64(),
});

/** The relay's keys. They live outside the database, so that a copy of the database can forge nothing. */
export class Keyring {
  readonly id: string;
  readonly privateKey: KeyObject;
  readonly publicKey: KeyObject;
  readonly #chain: Buffer;
  readonly #encryption: Buffer;

  private constructor(file: z.infer<typeof schema>) {
    this.id = file.id;
    this.privateKey = createPrivateKey(file.signing);
    this.publicKey = createPublicKey(this.privateKey);
    this.#chain = Buffer.from(file.chain, 'base64');
    this.#encryption = Buffer.from(file.encryption, 'base64');
  }

  /** `expectedId` is the keyring that the database was made with. With none, a missing file is created. */
  static open(
    path: string,
    expectedId: string | undefined,
    fix = 'Restore it, or name the right one in PTYLINE_KEYRING.',
  ): Keyring {
    const stored = readIfPresent(path);
    if (stored === null && expectedId === undefined) return Keyring.#create(path);
    const keyring = stored && Keyring.#parse(stored.toString());
    if (keyring && (expectedId ?? keyring.id) === keyring.id) return keyring;
    const problem = stored === null ? 'is missing' : keyring ? "is not this database's" : 'is damaged';
    throw new PtylineError('conflict', `The keyring ${path} ${problem}. ${fix}`);
  }

  static #parse(text: string): Keyring | null {
    try {
      return new Keyring(schema.parse(JSON.parse(text)));
    } catch {
      return null;
    }
  }

  static #create(path: string): Keyring {
    const signing = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
    const file = {
      format: 1 as const,
      id: newId('k'),
      signing,
      chain: randomBytes(32).toString('base64'),
      encryption: randomBytes(32).toString('base64'),
    };
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeJson(path, file);
    return new Keyring(file);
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

  /** AES-256-GCM, as its nonce, tag and text in base64, with dots between. */
  seal(text: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv('aes-256-gcm', this.#encryption, nonce);
    const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
    return [nonce, cipher.getAuthTag(), sealed].map((part) => part.toString('base64')).join('.');
  }

  unseal(sealed: string): string {
    const [nonce = '', tag = '', text = ''] = sealed.split('.');
    const cipher = createDecipheriv('aes-256-gcm', this.#encryption, Buffer.from(nonce, 'base64'), {
      authTagLength: 16,
    });
    cipher.setAuthTag(Buffer.from(tag, 'base64'));
    return Buffer.concat([cipher.update(text, 'base64'), cipher.final()]).toString();
  }
}
