import { createCipheriv, createDecipheriv, createHmac } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';

/** A message is its sender's id, a nonce that counts that sender's messages, a tag, and the sealed text. */
const [SENDER, NONCE, TAG] = [18, 12, 16];
const COUNT = 6;

/**
 * AES-256-GCM between nodes, so that Redis can neither read, forge, redirect nor repeat a message. Each process has a
 * key of its own, and so never uses a nonce twice.
 */
export class Sealing {
  readonly #secret: Buffer;
  readonly #id: Buffer;
  readonly #key: Buffer;
  readonly #senders = new Map<string, { key: Buffer; count: number }>();
  #count = 0;

  constructor(secret: Buffer, id: string) {
    this.#secret = secret;
    this.#id = Buffer.from(id, 'latin1');
    this.#key = this.#keyOf(id);
  }

  seal(channel: Buffer, value: unknown): Buffer {
    const nonce = Buffer.alloc(NONCE);
    nonce.writeUIntBE(++this.#count, 0, COUNT);
    const cipher = createCipheriv('aes-256-gcm', this.#key, nonce).setAAD(channel);
    const text = [cipher.update(serialize(value)), cipher.final()];
    return Buffer.concat([this.#id, nonce, cipher.getAuthTag(), ...text]);
  }

  /** Null for anything but the next message of a node that has this keyring. */
  open(channel: Buffer, sealed: Buffer): { from: string; value: unknown } | null {
    const from = sealed.toString('latin1', 0, SENDER);
    const { key, count } = this.#senders.get(from) ?? { key: this.#keyOf(from), count: 0 };
    try {
      const nonce = sealed.subarray(SENDER, SENDER + NONCE);
      if (nonce.readUIntBE(0, COUNT) <= count) return null;
      const cipher = createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: TAG }).setAAD(channel);
      cipher.setAuthTag(sealed.subarray(SENDER + NONCE, SENDER + NONCE + TAG));
      const text = cipher.update(sealed.subarray(SENDER + NONCE + TAG));
      cipher.final();
      this.#senders.set(from, { key, count: nonce.readUIntBE(0, COUNT) });
      return { from, value: deserialize(text) };
    } catch {
      return null;
    }
  }

  #keyOf(node: string): Buffer {
    return createHmac('sha256', this.#secret).update(node).digest();
  }
}
