import { z } from 'zod';
import { hasCode } from './errors.ts';
import * as s from './schemas.ts';
import { sshFields as fields } from './ssh-address.ts';

export const SSH = {
  /** In a workspace. */
  profiles: 2000,
  /** ssh reads one line of at most 1023 bytes from the program that answers its prompts. */
  secretBytes: 1000,
} as const;

export const secretKind = z.enum(['password', 'passphrase']);

export const sshSecret = z
  .string()
  .min(1, 'it cannot be empty')
  .regex(/^[^\0\r\n]*$/, 'it must be one line')
  .refine(
    (text) => new TextEncoder().encode(text).length <= SSH.secretBytes,
    `it has at most ${SSH.secretBytes} bytes`,
  );

export const fingerprint = z
  .string()
  .trim()
  .overwrite((text) => text.replace(/^(sha256:)?/i, 'SHA256:').replace(/[=.]+$/, ''))
  .regex(/^SHA256:[A-Za-z\d+/]{43}$/, 'a fingerprint is SHA256: and 43 characters, as ssh-keygen -l prints it');

/** All that a host needs to reach a profile's server. A null field is left to the host's ssh config. */
export const sshDial = z.object({
  id: s.id,
  name: s.name,
  /** It grows with each edit, so that no connection outlives the settings that it was made with. */
  revision: s.count,
  target: fields.target,
  user: fields.user.nullable(),
  port: fields.port.nullable(),
  jump: fields.jump.nullable(),
  identity: fields.identity.nullable(),
  /** Never to be stored or logged. */
  secret: z.object({ kind: secretKind, text: sshSecret }).nullable(),
});
export type SshDial = z.infer<typeof sshDial>;

/** A `Host` of an ssh config, with what its own block says. */
export const configHost = z.object({
  alias: s.text(255),
  hostName: s.text(255).nullable(),
  user: s.text(255).nullable(),
  port: s.text(255).nullable(),
});
export type ConfigHost = z.infer<typeof configHost>;

/** What a relay asks of a host about profiles. */
export const SSH_CALLS = {
  /** Logs in afresh. */
  'ssh.test': { input: z.object({ ssh: sshDial }), output: s.empty },
  /** Adds the key to the known hosts, if it is the first unknown one on the way. */
  'ssh.trust': { input: z.object({ ssh: sshDial, fingerprint }), output: z.object({ added: z.boolean() }) },
  /** Ends these profiles' shared connections: at once with `cut`, and otherwise when their work is done. */
  'ssh.drop': { input: z.object({ profiles: z.array(s.id), cut: z.boolean() }), output: s.empty },
  'ssh.hosts': { input: s.empty, output: z.object({ file: s.text(4096), hosts: z.array(configHost) }) },
} as const;

/** The input of `ssh.trust` for a `host_key_unknown` error, whose handle is `PROFILE FINGERPRINT`. */
export function unknownKeyIn(error: unknown): { profile: string; fingerprint: string; account: string } | null {
  if (!hasCode(error, 'host_key_unknown')) return null;
  const [profile, key] = error.handle?.split(' ') ?? [];
  // The first line says whose key it is, and the second how to trust it from a terminal.
  return profile && key ? { profile, fingerprint: key, account: error.message.split('\n')[0] ?? '' } : null;
}
