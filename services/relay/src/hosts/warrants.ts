import { timingSafeEqual } from 'node:crypto';
import type { Actor, JournalEvent, Session, Vouched } from '@ptyline/protocol';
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
  const given = Buffer.from(actor.warrant ?? '');
  return (
    session !== null &&
    LEVELS.slice(LEVELS.indexOf(needed)).some((level) => {
      const right = Buffer.from(warrantFor(keyring, level, hostId, session.id, actor));
      return right.length === given.length && timingSafeEqual(right, given);
    })
  );
}
