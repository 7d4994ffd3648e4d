import { createHmac, randomBytes } from 'node:crypto';
import type { Message } from './notice.ts';
import type { Posting } from './post.ts';
import { shown } from './text.ts';

export interface Webhook {
  url: string;
  secret: string;
}

const SECRET_PREFIX = 'whsec_';
const LONGEST_TERMINAL_TEXT = 1000;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
/** Where a chat program would see a mention, a channel, a Markdown link, a scheme or a domain begin. */
const TRIGGERS = /[@#~\]]|:(?=[^\s\d])|[.。](?=\p{L})/gu;

export function newSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString('base64');
}

/** Signed as Standard Webhooks has it. `home` is the relay's URL. */
export function webhookPosting(
  home: string,
  type: 'json' | 'slack',
  { url, secret }: Webhook,
  message: Message,
): Posting {
  const body = JSON.stringify((type === 'slack' ? forSlack : asJson)(message, home + message.path));
  const timestamp = Math.floor(Date.now() / 1000);
  const signature = createHmac('sha256', Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64'))
    .update(`${message.id}.${timestamp}.${body}`)
    .digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': message.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
  return { url, headers, body };
}

/** Text that Slack and its imitators show as it reads. A zero-width space breaks what they would otherwise link. */
function defused(text: string): string {
  return text.replace(TRIGGERS, '$&\u200b').replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
}

function asJson({ kind, at, title, body, terminalText, facts }: Message, link: string): object {
  const data = {
    ...facts,
    title: shown(title),
    body: shown(body),
    url: link,
    ...(terminalText && { terminalText: shown(terminalText, LONGEST_TERMINAL_TEXT) }),
  };
  return { type: kind, timestamp: at.toISOString(), data };
}

function forSlack({ title, body, terminalText = '' }: Message, link: string): object {
  const lines = [shown(title), shown(body), shown(terminalText, LONGEST_TERMINAL_TEXT)].filter(Boolean).map(defused);
  return { text: [...lines, `<${link}|Open in ptyline>`].join('\n'), unfurl_links: false, unfurl_media: false };
}
