import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

/** With `cookie`, the refresh token goes into an HttpOnly cookie and is left out of the answer. */
export const delivery = { cookie: z.boolean().default(false), label: s.text(128).default('') };
const access = { token: z.string(), expiresAt: s.time };
export const login = z.object({ ...access, refreshToken: z.string().optional(), user: s.user });
/** `secondStep` says which kind of code was used. */
const checked = login.extend({ secondStep: z.enum(['app', 'recovery code']).optional() });
const link = { link: z.string(), expiresAt: s.time };
/** A password to check, which may be of any length that a wrong one could be. */
export const guess = z.string().max(LIMITS.passwordLength.max);
/** Six digits from an authenticator app, or a recovery code. */
export const secondStep = s.text(64);
const YEAR = 366 * 86_400_000;

export const identityMethods = {
  'auth.login': {
    description: 'Sign in with a name and password and, where two-step sign-in is on, `totp`.',
    input: z.object({ name: s.ref, password: guess, totp: secondStep.optional(), ...delivery }),
    output: checked,
    permission: 'anyone',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['label', 'secondStep'],
    rest: ['POST', '/auth/login'],
  },
  'auth.inspect': {
    description: 'Say what a login or invitation code is for, without using it up.',
    input: z.object({ code: s.secret }),
    output: z.object({
      kind: z.enum(['login', 'invitation']),
      name: z.string(),
      /** Redeeming it takes `totp`. */
      totp: z.boolean().optional(),
      /** It is from `ptyline recover`, and turns two-step sign-in off. */
      recovery: z.boolean().optional(),
    }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: false,
    rest: ['POST', '/auth/inspect'],
  },
  'auth.redeem': {
    description: 'Sign in with the one-time code of a login link, or accept an invitation and choose a password.',
    input: z.object({ code: s.secret, password: s.password.optional(), totp: secondStep.optional(), ...delivery }),
    output: checked,
    permission: 'anyone',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['kind', 'label', 'secondStep'],
    rest: ['POST', '/auth/redeem'],
  },
  'auth.refresh': {
    description: 'Exchange a refresh token, given here or as a cookie, for a new access token.',
    input: z.object({ refreshToken: s.secret.optional() }),
    output: login,
    permission: 'anyone',
    servedBy: 'relay',
    changes: false,
    secret: true,
    rest: ['POST', '/auth/refresh'],
  },
  'auth.renew': {
    description:
      "Keep this socket open past its token's expiry, with a fresh token or, for an attached view, a successor.",
    input: z.object({ token: s.secret.optional() }),
    output: z.object(access),
    permission: 'user',
    servedBy: 'relay',
    changes: false,
    secret: true,
  },
  'auth.logout': {
    description: 'Revoke the login or token that makes this call.',
    input: s.empty,
    output: s.empty,
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: [],
    rest: ['POST', '/auth/logout'],
  },
  'auth.whoami': {
    description: 'Say who the caller is.',
    input: s.empty,
    output: s.actor.extend({
      admin: z.boolean(),
      hasPassword: z.boolean(),
      url: z.string().nullable(),
      /** For an agent that a relay knows. */
      agent: s.agent.optional(),
    }),
    permission: 'user',
    agents: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/auth/whoami'],
  },
  'auth.link': {
    description: 'Make a one-time link that signs a browser in as the caller. One for a `phone` lasts 5 minutes.',
    input: z.object({ phone: z.boolean().optional() }),
    output: z.object({
      ...link,
      name: z.string(),
      /** Why a phone could not open it. */
      warning: z.string().optional(),
    }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['expiresAt', 'phone'],
    rest: ['POST', '/auth/link'],
  },
  'auth.password': {
    description: "Set the caller's password. Changing one needs `current`, and signs out their other logins.",
    input: z.object({ password: s.password, current: guess.optional() }),
    output: s.empty,
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: [],
    rest: ['PUT', '/auth/password'],
  },

  'user.add': {
    description: 'Create a user and their invitation link. Adding them to a workspace needs its admin role too.',
    input: z.object({
      name: s.name,
      admin: z.boolean().default(false),
      workspace: s.ref.optional(),
      role: s.role.default('observer'),
    }),
    output: z.object({ id: s.id, name: z.string(), ...link }),
    permission: 'relay:admin',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['name', 'admin'],
    rest: ['POST', '/users'],
  },
  'user.invite': {
    description: 'Make a new invitation link for a user, with which they choose a new password.',
    input: z.object({ user: s.ref }),
    output: z.object({ id: s.id, name: z.string(), ...link }),
    permission: 'relay:admin',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['name'],
    rest: ['POST', '/users/:user/invitation'],
  },
  'user.list': {
    description: "List the relay's users.",
    input: s.empty,
    output: z.array(s.user),
    permission: 'user',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/users'],
  },
  'user.remove': {
    description: 'Remove a user, with their tokens, memberships and hosts. Their live views are cut.',
    input: z.object({ user: s.ref }),
    output: z.object({ name: z.string() }),
    permission: 'relay:admin',
    servedBy: 'relay',
    changes: true,
    audit: ['name'],
    rest: ['DELETE', '/users/:user'],
  },

  'token.create': {
    description: 'Issue a token for the caller or, as a relay admin, for another user.',
    input: z.object({
      user: s.ref.optional(),
      ttlMs: z.int().min(1000, 'a token lasts at least 1s').max(YEAR, 'a token lasts at most 366d').optional(),
      label: s.text(128).default(''),
      renews: z.boolean().default(true),
    }),
    output: z.object({ id: s.id, user: z.string(), ...access }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    secret: true,
    audit: ['id', 'user', 'label', 'expiresAt'],
    rest: ['POST', '/tokens'],
  },
  'token.list': {
    description: "List the caller's logins and tokens; for a relay admin, everyone's.",
    input: s.empty,
    output: z.array(s.token),
    permission: 'user',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/tokens'],
  },
  'token.revoke': {
    description: 'Revoke a login or token and cut its live views.',
    input: z.object({ id: s.ref }),
    output: z.object({ id: s.id, user: z.string() }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: ['id', 'user'],
    rest: ['DELETE', '/tokens/:id'],
  },
} as const satisfies MethodTable;
