import { createECDH } from 'node:crypto';
import { generateRequestDetails } from 'web-push';
import type { Keyring } from '../keyring.ts';
import type { Relay } from '../relay.ts';
import { LIFETIME, type Message } from './notice.ts';
import type { Posting } from './post.ts';
import { shown } from './text.ts';

export interface Subscription {
  url: string;
  keys: { p256dh: string; auth: string };
}

/** UTF-16 units, of three bytes at most. With the rest they stay under the 3,993 bytes that every push service takes. */
const LONGEST = { title: 160, body: 700, terminalText: 250 };
/** Push services want a way to reach the sender, and take only https: and mailto: for it. */
const NO_CONTACT = 'mailto:relay@ptyline.invalid';

/** They are derived, so that a keyring of any age has them, and every node and restored copy has the same. */
export function vapidKeys(keyring: Keyring): { publicKey: string; privateKey: string } {
  const [secret, curve] = [keyring.mac('push key'), createECDH('prime256v1')];
  curve.setPrivateKey(secret);
  return { publicKey: curve.getPublicKey('base64url'), privateKey: secret.toString('base64url') };
}

/** It throws if the subscription's keys are no good. */
export function pushPosting(
  { keyring, url: home }: Pick<Relay, 'keyring' | 'url'>,
  { url, keys }: Subscription,
  { kind, topic, title, body, terminalText, path, at }: Message,
): Posting {
  const payload = JSON.stringify({
    kind,
    title: shown(title, LONGEST.title),
    body: [shown(body, LONGEST.body), ...(terminalText ? [shown(terminalText, LONGEST.terminalText)] : [])].join('\n'),
    path,
    tag: topic,
    at: at.getTime(),
  });
  const subject = home.startsWith('https:') && new URL(home).hostname !== 'localhost' ? home : NO_CONTACT;
  const details = generateRequestDetails({ endpoint: url, keys }, payload, {
    vapidDetails: { subject, ...vapidKeys(keyring) },
    TTL: LIFETIME / 1000,
    urgency: kind === 'command' || kind === 'host' ? 'normal' : 'high',
  });
  return { url, headers: details.headers, body: details.body };
}
