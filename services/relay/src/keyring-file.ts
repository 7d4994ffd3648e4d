import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { newId } from '@ptyline/protocol';
import { z } from 'zod';

const keys = z.object({
  id: z.string(),
  /** Ed25519, as PKCS #8 PEM. Null once it is retired. */
  signing: z.string().nullable(),
  encryption: z.base64(),
});

const schema = keys.extend({
  /** 2 once it has `later` keys, which an older release would pass over. */
  format: z.literal([1, 2]),
  chain: z.base64(),
  /** What each rotation added, in order, and when they come into use. */
  later: z.array(keys.extend({ from: z.iso.datetime() })).optional(),
});

export type KeyringFile = z.infer<typeof schema>;
export type Keys = z.infer<typeof keys>;

export function readKeyringFile(text: string): KeyringFile {
  return schema.parse(JSON.parse(text));
}

export function newKeys(): Keys {
  const signing = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  return { id: newId('k'), signing, encryption: randomBytes(32).toString('base64') };
}

export function newKeyringFile(): KeyringFile {
  return { format: 1, ...newKeys(), chain: randomBytes(32).toString('base64') };
}
