import { timingSafeEqual } from 'node:crypto';
import type { Actor, Command, JournalEvent, Session, Vouched } from '@ptyline/protocol';
import { z } from 'zod';
import type { Keyring } from '../keyring.ts';

/**
 * A warrant is the relay's word that a user reached one session on one host, with some rights. A host can name a user in
 * the audit log only by returning one, and only for what those rights cover.
 */
const LEVELS = ['watch', 'control', 'manage'] as const;
type Level = (typeof LEVELS)[number];

const NEEDED: Record<string, Level> = {
  'session.attach': 'watch',
  'session.detach': 'watch',
  // A view that leaves withdraws its request, under the warrant that it attached with.
  'lease.withdraw': 'watch',
  'session.input': 'control',
  'session.resize': 'control',
  'session.signal': 'control',
};

const claimedCredit = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.literal('agent'),
  warrant: z.string(),
  edited: z.boolean(),
});

function warrantFor(
  keyring: Keyring,
  level: Level,
  hostId: string,
  sessionId: string,
  { id, name, kind }: Actor,
): string {
  return `${level}.${keyring.mac('warrant', level, hostId, sessionId, id, name, kind).toString('base64url')}`;
}

export function vouch(keyring: Keyring, hostId: string, sessionId: string, actor: Actor, can: Session['can']): Vouched {
  return {
    ...actor,
    warrant: warrantFor(keyring, can.manage ? 'manage' : can.control ? 'control' : 'watch', hostId, sessionId, actor),
  };
}

export function isWarranted(
  keyring: Keyring,
  hostId: string,
  { actor, action, outcome, session }: JournalEvent,
): boolean {
  const needed =
    outcome === 'refused'
      ? 'watch'
      : (NEEDED[action] ?? (/^(lease|run|command)\./.test(action) && action !== 'lease.force' ? 'control' : 'manage'));
  return session !== null && reaches(keyring, needed, hostId, session.id, actor);
}

export function mayControl(keyring: Keyring, hostId: string, sessionId: string, actor: Vouched): boolean {
  return reaches(keyring, 'control', hostId, sessionId, actor);
}

/** Its first half says that this assistant suggested something in this session, and its second half what. */
export function vouchForSuggestion(
  keyring: Keyring,
  session: { id: string; host: { id: string } },
  { id, name, kind }: Actor,
  command: string,
): Vouched {
  const mac = (...more: string[]): string =>
    keyring.mac('warrant', 'suggestion', session.host.id, session.id, id, name, kind, ...more).toString('base64url');
  return { id, name, kind, warrant: `${mac()}.${mac(command.trim())}` };
}

/**
 * Who suggested a host's command, or null if the relay never vouched for that. The host is believed that it is unedited
 * only if its text was withheld.
 */
export function creditIn(
  keyring: Keyring,
  hostId: string,
  { session, details }: JournalEvent,
): Command['suggestedBy'] | null {
  const claim = claimedCredit.safeParse(details.suggestedBy).data;
  if (!claim || !session) return null;
  const { id, name, kind, warrant } = claim;
  const right =
    vouchForSuggestion(keyring, { id: session.id, host: { id: hostId } }, claim, String(details.command)).warrant ?? '';
  if (!same(right.split('.')[0] ?? '', warrant.split('.')[0])) return null;
  return { id, name, kind, edited: claim.edited || (!details.withheld && !same(right, warrant)) };
}

function reaches(keyring: Keyring, needed: Level, hostId: string, sessionId: string, actor: Vouched): boolean {
  return LEVELS.slice(LEVELS.indexOf(needed)).some((level) =>
    same(warrantFor(keyring, level, hostId, sessionId, actor), actor.warrant),
  );
}

function same(right: string, given = ''): boolean {
  return (
    Buffer.byteLength(right) === Buffer.byteLength(given) && timingSafeEqual(Buffer.from(right), Buffer.from(given))
  );
}
