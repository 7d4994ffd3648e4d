import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const kind = z.enum(['approval', 'control', 'admission', 'command', 'host', 'message']);
export type NotificationKind = z.infer<typeof kind>;
export const NOTIFICATION_KINDS: readonly NotificationKind[] = kind.options;

const LONGEST_MESSAGE = 2000;
const THRESHOLD = 'must be from 1s to 24h';

const url = z.string().trim().min(1).max(2048);
const network = z.object({ network: s.text(64).trim().min(1) });
const networks = z.object({ allowed: z.array(z.string()) });
const result = z.object({ at: s.time, ok: z.boolean(), text: z.string() });

const wishes = z.object({
  kinds: z.array(kind).max(64),
  /** Also send the command that a notification is about, masked as in recordings. */
  terminalText: z.boolean(),
  /** How long a command must have run for its end to be told. */
  longCommandMs: z.int().min(1000, THRESHOLD).max(86_400_000, THRESHOLD),
});

/** A device that gets Web Push, or a webhook. */
const destination = wishes.extend({
  id: s.id,
  type: z.enum(['push', 'json', 'slack']),
  /** A device's login, or a webhook's host. The rest of a URL is never shown. */
  label: z.string(),
  user: z.string(),
  /** Set for a webhook that gets everything in a workspace. The others get what their user is told. */
  workspace: z.string().nullable(),
  /** It is the device of the caller's login. */
  current: z.boolean(),
  /** Its user is no longer an admin of its workspace, so it gets nothing. */
  suspended: z.boolean(),
  createdAt: s.time,
  last: result.nullable(),
});
export type Destination = z.infer<typeof destination>;

const own = { permission: 'user', servedBy: 'relay' } as const;
const allowing = { input: network, output: networks, permission: 'relay:admin', servedBy: 'relay' } as const;

/** Being told, by Web Push and webhooks. */
export const notificationMethods = {
  'notification.send': {
    description: "Send a message to your own devices and webhooks or, as an agent, to your user's.",
    input: z.object({
      text: s
        .text(64 * 1024)
        .trim()
        .min(1, 'is empty')
        .max(LONGEST_MESSAGE, `a message has at most ${LONGEST_MESSAGE} characters`),
      /** The session that tapping it opens. */
      session: s.ref.optional(),
      /** Tell every member of the session's workspace. */
      all: z.boolean().default(false),
      /** Tell every member of this workspace. */
      workspace: s.ref.optional(),
    }),
    /** How many of each it is queued for. */
    output: z.object({ devices: s.count, webhooks: s.count }),
    permission: 'user',
    agents: true,
    servedBy: 'both',
    changes: true,
    audit: ['devices', 'webhooks'],
    rest: ['POST', '/notifications'],
  },
  'notification.list': {
    description: 'List your devices and webhooks, and the webhooks of workspaces that you administer.',
    input: s.empty,
    output: z.array(destination),
    ...own,
    changes: false,
    rest: ['GET', '/notifications/destinations'],
  },
  'notification.key': {
    description: "Give the relay's VAPID public key, with which a browser subscribes.",
    input: s.empty,
    output: z.object({ key: z.string() }),
    ...own,
    changes: false,
    rest: ['GET', '/notifications/key'],
  },
  'notification.subscribe': {
    description: "Send Web Push to a browser's subscription for as long as the caller's login lasts.",
    input: wishes.partial().extend({
      endpoint: url,
      keys: z.object({ p256dh: z.string().max(128), auth: z.string().max(64) }),
    }),
    output: destination,
    ...own,
    changes: true,
    audit: ['id', 'terminalText'],
    rest: ['PUT', '/notifications/subscription'],
  },
  'notification.webhook': {
    description:
      'Add a webhook, for yourself or for a workspace that you administer. It gives the signing secret once.',
    input: wishes.partial().extend({
      url,
      /** `slack` for a URL of Slack's, and otherwise `json`. */
      type: z.enum(['json', 'slack']).optional(),
      workspace: s.ref.optional(),
    }),
    output: destination.extend({ secret: z.string() }),
    ...own,
    changes: true,
    audit: ['id', 'type', 'terminalText'],
    secret: true,
    rest: ['POST', '/notifications/webhooks'],
  },
  'notification.configure': {
    description: 'Change what a device or webhook is told. What is left out stays as it is.',
    input: wishes.partial().extend({ id: s.id }),
    output: destination,
    ...own,
    changes: true,
    audit: ['id', 'kinds', 'terminalText'],
    rest: ['PUT', '/notifications/destinations/:id'],
  },
  'notification.test': {
    description: 'Send a test to a device or webhook, once, and say how it went.',
    input: z.object({ id: s.id }),
    output: result,
    ...own,
    changes: true,
    audit: ['id', 'ok'],
    rest: ['POST', '/notifications/destinations/:id/test'],
  },
  'notification.remove': {
    description: 'Remove a device or webhook, and what is queued for it.',
    input: z.object({ id: s.id }),
    output: s.empty,
    ...own,
    changes: true,
    audit: ['id'],
    rest: ['DELETE', '/notifications/destinations/:id'],
  },
  'notification.allowed': {
    description: 'List the private addresses that notifications may go to.',
    ...allowing,
    input: s.empty,
    changes: false,
    rest: ['GET', '/notifications/allowed'],
  },
  'notification.allow': {
    description: "Let every user's notifications go to a private address, one port of it, or a network.",
    ...allowing,
    changes: true,
    audit: ['network'],
    rest: ['POST', '/notifications/allow'],
  },
  'notification.disallow': {
    description: 'Take an entry off the allowed private addresses.',
    ...allowing,
    changes: true,
    audit: ['network'],
    rest: ['POST', '/notifications/disallow'],
  },
} as const satisfies MethodTable;
