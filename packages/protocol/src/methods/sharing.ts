import { z } from 'zod';
import * as s from '../schemas.ts';
import { SHARING } from '../sharing.ts';
import type { MethodTable } from './method.ts';

/** What follows the `#` in a link. */
const bySecret = z.object({ secret: s.secret });

const guestName = z
  .string()
  .max(1024)
  .normalize('NFC')
  // Joiners stay, since some scripts and emoji need them.
  .overwrite((name) => name.replace(/\s+/g, ' ').replace(/(?![\u200c\u200d])\p{C}|^ | $/gu, ''))
  .trim()
  .max(SHARING.nameLength, `a name has at most ${SHARING.nameLength} characters`)
  .regex(/[\p{L}\p{N}\p{S}]/u, 'give the name that the others know you by');

const guest = s.actor.extend({
  /** Null where the link is read-only. */
  admission: s.admission.nullable(),
  attached: z.boolean(),
});

const terms = { session: z.string(), by: z.string(), control: z.boolean(), history: z.boolean(), expiresAt: s.time };
const invite = z.object({
  id: s.id,
  ...terms,
  sessionId: s.id,
  attended: z.boolean(),
  createdAt: s.time,
  guests: z.array(guest),
});

const decision = {
  input: z.object({ who: s.text(256).trim().min(1).normalize('NFC'), session: s.ref.optional() }),
  output: z.object({ guest: z.string(), id: s.id, session: z.string() }),
  permission: 'user',
  servedBy: 'relay',
  changes: true,
  audit: ['guest', 'id'],
} as const;

/** Links to one session, and the guests who come by them. */
export const sharingMethods = {
  'invite.create': {
    description: 'Make a link with which anyone can watch one session. It is given only this once.',
    input: z.object({
      session: s.ref,
      /** Its guests may ask for the lease, once admitted. */
      control: z.boolean().default(false),
      history: z.boolean().default(false),
      ttlMs: z
        .int()
        .min(1000, 'a link lasts at least 1s')
        .max(SHARING.longestTtl, 'a link lasts at most 30d')
        .default(SHARING.defaultTtl),
      /** It is a share's: it ends with the program, and its issuer revokes it on leaving. */
      attended: z.boolean().default(false),
    }),
    /** `warning` says why others may be unable to open it. */
    output: invite.extend({ link: z.string(), warning: z.string().nullable() }),
    permission: 'session:manager',
    servedBy: 'relay',
    changes: true,
    audit: ['id', 'control', 'history', 'expiresAt'],
    secret: true,
    rest: ['POST', '/sessions/:session/invites'],
  },
  'invite.list': {
    description: 'List the live links to the sessions that the caller manages, with their guests.',
    input: z.object({ session: s.ref.optional() }),
    output: z.array(invite),
    permission: 'user',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/invites'],
  },
  'invite.revoke': {
    description: 'End a link to a session that the caller manages, and cut its guests off.',
    /** `left` tells its guests that the share is over, and not that they were shut out. */
    input: z.object({ id: s.id, left: z.boolean().default(false) }),
    output: z.object({ id: s.id }),
    permission: 'user',
    servedBy: 'relay',
    changes: true,
    audit: ['id', 'left'],
    rest: ['DELETE', '/invites/:id'],
  },
  'invite.inspect': {
    description: 'Say what a link opens. This does not use it.',
    input: bySecret,
    /** `you` is the caller's name, if they are signed in. */
    output: z.object({ id: s.id, ...terms, you: z.string().nullable() }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: false,
    rest: ['POST', '/invites/inspect'],
  },
  'invite.join': {
    description:
      'Exchange a link for a token to its session: as a guest with a `name`, or as the caller if signed in. `token` is null where their own login already gives all that the link does.',
    input: bySecret.extend({ name: guestName.optional() }),
    output: z.object({ invite: s.id, sessionId: s.id, actor: s.actor, token: z.string().nullable() }),
    permission: 'anyone',
    servedBy: 'relay',
    changes: true,
    audit: ['invite'],
    secret: true,
    rest: ['POST', '/invites/join'],
  },
  'guest.admit': {
    description: 'Let a guest whose link allows control ask for the lease.',
    ...decision,
    rest: ['POST', '/guests/admit'],
  },
  'guest.decline': {
    description: 'Keep a guest to watching. One who was admitted loses that, and the lease.',
    ...decision,
    rest: ['POST', '/guests/decline'],
  },
} as const satisfies MethodTable;
