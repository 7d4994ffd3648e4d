import { z } from 'zod';
import * as s from '../schemas.ts';
import { sshFields as fields } from '../ssh-address.ts';
import { configHost, fingerprint, secretKind, SSH, sshSecret } from '../ssh.ts';
import type { MethodTable } from './method.ts';

const profile = z.object({
  id: s.id,
  name: z.string(),
  workspace: z.string(),
  /** The host that dials it. */
  host: z.string(),
  online: z.boolean(),
  /** False while the host is closed to the workspace, and the profile cannot be used. */
  open: z.boolean(),
  target: z.string(),
  /** These four are null where the host's ssh config decides. */
  user: z.string().nullable(),
  port: z.int().nullable(),
  jump: z.string().nullable(),
  identity: z.string().nullable(),
  /** What is stored. Nothing gives it back. */
  secret: secretKind.nullable(),
});
export type SshProfile = z.infer<typeof profile>;

const offer = configHost.extend({
  /** The profile that has it already, or the name that a new one gets. Null if it cannot be imported. */
  name: z.string().nullable(),
  state: z.enum(['new', 'imported', 'unusable']),
});
export type SshOffer = z.infer<typeof offer>;

export function describeOffer({ alias, hostName, user, port, name, state }: SshOffer): {
  server: string;
  state: string;
} {
  return {
    server: `${user ? `${user}@` : ''}${hostName ?? alias}${port ? `:${port}` : ''}`,
    state: state === 'unusable' ? 'needs a plainer alias' : name === alias ? state : `${state}, as ${name}`,
  };
}

const settings = z.object({
  target: s.text(600).describe('[user@]server[:port], an ssh:// URL, or a Host of the ssh config'),
  user: fields.user.nullish(),
  port: fields.port.nullish(),
  jump: fields.jump.nullish(),
  identity: fields.identity.nullish(),
  password: sshSecret.optional(),
  passphrase: sshSecret.optional(),
});

/** `workspace` tells apart profiles of one name. */
const one = z.object({ profile: s.ref, workspace: s.ref.optional() });
const where = z.object({ host: s.ref, workspace: s.ref.default('private') });
const audit = ['name', 'target', 'user', 'port', 'jump', 'identity', 'secret'] as const;
const inWorkspace = { permission: 'workspace:operator', servedBy: 'relay' } as const;
/** The handler finds the profile, among those of workspaces where the caller is an operator. */
const onProfile = { permission: 'user', servedBy: 'relay' } as const;

/** Servers that a host reaches with its own ssh. */
export const sshMethods = {
  'ssh.list': {
    description: 'List the SSH profiles of the workspaces where you are an operator.',
    input: z.object({ workspace: s.ref.optional() }),
    output: z.array(profile),
    ...onProfile,
    agents: true,
    changes: false,
    rest: ['GET', '/ssh/profiles'],
  },
  'ssh.add': {
    description: "Add an SSH profile: a server, and the host that dials it. Without `name`, it takes the server's.",
    input: settings.extend({ name: s.name.optional(), ...where.shape }),
    output: profile,
    ...inWorkspace,
    changes: true,
    audit,
    rest: ['POST', '/ssh/profiles'],
  },
  'ssh.edit': {
    description:
      'Change an SSH profile; null clears a field. Its secret is forgotten if it would go elsewhere, unless given again.',
    input: one.extend({
      name: s.name.optional(),
      host: s.ref.optional(),
      ...settings.partial().shape,
      forgetSecret: z.boolean().default(false),
    }),
    output: profile,
    ...onProfile,
    changes: true,
    audit,
    rest: ['PUT', '/ssh/profiles/:profile'],
  },
  'ssh.remove': {
    description: 'Remove an SSH profile and its secret, and cut its runs and transfers. Its sessions go on.',
    input: one,
    output: profile,
    ...onProfile,
    changes: true,
    audit: ['name', 'target'],
    rest: ['DELETE', '/ssh/profiles/:profile'],
  },
  'ssh.test': {
    description: "Log in to a profile's server afresh, or fail with the cause.",
    input: one,
    output: profile,
    ...onProfile,
    changes: true,
    audit: ['name', 'target'],
    rest: ['POST', '/ssh/profiles/:profile/test'],
  },
  'ssh.trust': {
    description: "Trust the first key of a profile's server or jump host, by the fingerprint in `host_key_unknown`.",
    input: one.extend({ fingerprint }),
    output: z.object({ name: z.string(), added: z.boolean() }),
    ...onProfile,
    changes: true,
    audit: ['name', 'fingerprint', 'added'],
    rest: ['POST', '/ssh/profiles/:profile/trust'],
  },
  'ssh.offers': {
    description: "List the servers in a host's ssh config, to import.",
    input: where,
    output: z.object({ file: z.string(), offers: z.array(offer) }),
    ...inWorkspace,
    changes: false,
    rest: ['GET', '/ssh/offers'],
  },
  'ssh.import': {
    description: "Add a profile for each of these servers of a host's ssh config, or for all, that has none yet.",
    input: where.extend({ aliases: z.array(s.text(255)).max(SSH.profiles).optional() }),
    output: z.object({ names: z.array(z.string()), profiles: z.array(profile) }),
    ...inWorkspace,
    changes: true,
    audit: ['names'],
    rest: ['POST', '/ssh/import'],
  },
} as const satisfies MethodTable;

export type SshProfileMethod = keyof typeof sshMethods;
