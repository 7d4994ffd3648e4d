import { z } from 'zod';
import * as s from '../schemas.ts';
import { delivery, guess, login, secondStep } from './identity.ts';
import type { MethodTable } from './method.ts';

const recoveryCodes = z.object({ recoveryCodes: z.array(z.string()) });
/** `flow` is from `sso.begin`, and `query` is what the provider added to the redirect address. */
const providerAnswer = { flow: s.secret, query: s.text(16_384) };
const pairingCode = s.text(64);
const requester = { label: z.string(), address: z.string() };

const device = z.object({
  id: s.id,
  name: z.string(),
  createdAt: s.time,
  lastUsedAt: s.time,
  /** It has a socket open. */
  online: z.boolean(),
  current: z.boolean(),
});

export const signInMethods = {
  'account.describe': {
    description: 'Say how the caller signs in.',
    input: s.empty,
    output: z.object({
      /** Null while two-step sign-in is off. */
      totp: z.object({ since: s.time, recoveryCodesLeft: s.count }).nullable(),
      /** Null if the relay has no provider. `connectedAs` is the provider's name for the caller. */
      sso: z.object({ provider: z.string(), url: z.string(), connectedAs: z.string().nullable() }).nullable(),
    }),
    permission: 'user',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/account'],
  },

  'device.list': {
    description: 'List the browsers and CLIs that are signed in as the caller, the last used first.',
    input: s.empty,
    output: z.array(device),
    permission: 'user',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/devices'],
  },
  'device.signOut': {
    description: "Sign out one of the caller's devices, by id or name, and cut its sockets.",
    input: z.object({ device: s.ref }),
    output: z.object({ id: s.id, name: z.string() }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: ['id', 'name'],
    rest: ['DELETE', '/devices/:device'],
  },
  'device.signOutOthers': {
    description: "Sign out all the caller's devices but the one that calls, and cut their sockets.",
    input: s.empty,
    output: z.object({ count: s.count }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: ['count'],
    rest: ['POST', '/devices/sign-out-others'],
  },

  'pairing.begin': {
    description: 'Ask to be signed in by someone in a browser, who compares `code`. `secret` is for `pairing.wait`.',
    input: z.object({ label: delivery.label }),
    output: z.object({ code: z.string(), secret: z.string(), link: z.string(), expiresAt: s.time }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: false,
    secret: true,
    rest: ['POST', '/auth/pairing/begin'],
  },
  'pairing.describe': {
    description: 'Say what is asking to be signed in under a code.',
    input: z.object({ code: pairingCode }),
    output: z.object({ code: z.string(), ...requester, sameAddress: z.boolean(), createdAt: s.time }),
    permission: 'user',
    servedBy: 'relay',
    changes: false,
    rest: ['POST', '/auth/pairing/describe'],
  },
  'pairing.answer': {
    description: 'Let what is asking under a code sign in as the caller, or decline.',
    input: z.object({ code: pairingCode, approve: z.boolean() }),
    output: z.object(requester),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: ['approve', 'label', 'address'],
    rest: ['POST', '/auth/pairing/answer'],
  },
  'pairing.wait': {
    description: 'Wait up to 10 s for the answer to a pairing. `login` is null until then, and is given once.',
    input: z.object({ secret: s.secret }),
    output: z.object({ login: login.nullable(), label: z.string() }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['label'],
    rest: ['POST', '/auth/pairing/wait'],
  },

  'totp.begin': {
    description: 'Make a secret for an authenticator app. It counts only after `totp.confirm`.',
    input: s.empty,
    output: z.object({ secret: z.string(), uri: z.string() }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: [],
    rest: ['POST', '/auth/totp/begin'],
  },
  'totp.confirm': {
    description: 'Turn on two-step sign-in, with a code from the app and the `current` password if there is one.',
    input: z.object({ totp: secondStep, current: guess.optional() }),
    output: recoveryCodes,
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: [],
    rest: ['POST', '/auth/totp/confirm'],
  },
  'totp.renew': {
    description: "Replace the caller's recovery codes.",
    input: z.object({ totp: secondStep }),
    output: recoveryCodes,
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: [],
    rest: ['POST', '/auth/totp/renew'],
  },
  'totp.disable': {
    description: "Turn off the caller's two-step sign-in.",
    input: z.object({ totp: secondStep }),
    output: s.empty,
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: [],
    rest: ['POST', '/auth/totp/disable'],
  },
  'totp.reset': {
    description: "Turn off another user's two-step sign-in.",
    input: z.object({ user: s.ref }),
    output: z.object({ name: z.string() }),
    permission: 'relay:admin',
    servedBy: 'relay',
    changes: true,
    audit: ['name'],
    rest: ['DELETE', '/users/:user/totp'],
  },

  'sso.describe': {
    description: 'Name the single sign-on provider, if there is one, and the address that it sends people back to.',
    input: s.empty,
    output: z.object({ provider: z.string().nullable(), url: z.string() }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: false,
    rest: ['POST', '/auth/sso/describe'],
  },
  'sso.begin': {
    description: "Give the provider's address to go to, and a `flow` for the browser to keep until it comes back.",
    /** `afresh` asks the provider not to reuse its own login, so that another account can be chosen. */
    input: z.object({ afresh: z.boolean().default(false) }),
    output: z.object({ url: z.string(), flow: z.string() }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: false,
    secret: true,
    rest: ['POST', '/auth/sso/begin'],
  },
  'sso.finish': {
    description: "Sign in with the provider's answer. With two-step sign-in on, it gives a `code` for `auth.redeem`.",
    input: z.object({ ...providerAnswer, ...delivery }),
    output: z.object({ login: login.optional(), code: z.string().optional(), identity: z.string() }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['identity', 'label'],
    rest: ['POST', '/auth/sso/finish'],
  },
  'sso.connect': {
    description: "Let the identity in the provider's answer sign in as the caller from now on.",
    input: z.object(providerAnswer),
    output: z.object({ identity: z.string() }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: ['identity'],
    rest: ['POST', '/auth/sso/connect'],
  },
  'sso.disconnect': {
    description: 'Stop single sign-on from opening the account of the caller, who must have a password.',
    input: s.empty,
    output: s.empty,
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: [],
    rest: ['POST', '/auth/sso/disconnect'],
  },
} as const satisfies MethodTable;
