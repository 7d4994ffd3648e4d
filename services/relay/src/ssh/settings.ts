import { parseSshAddress, PtylineError, type Parsed } from '@ptyline/protocol';
import type { Keyring } from '../keyring.ts';
import type { ProfileRow } from './directory.ts';

type Changes = Partial<Omit<Parsed<'ssh.edit'>, 'profile' | 'workspace' | 'host'>> & { hostId?: string | undefined };

/** What decides who is given the secret. */
const ROUTE = ['hostId', 'target', 'user', 'port', 'jump'] as const;

function either<T>(field: string, inAddress: T | null | undefined, apart: T | null | undefined): T | null | undefined {
  if (inAddress && apart && inAddress !== apart)
    throw new PtylineError('invalid_input', `The ${field} is given twice, and differently. Give it once.`);
  return inAddress ?? apart;
}

/** A profile with the changes made. Otherwise an operator could have its secret sent to a server of their own. */
export function changed(keyring: Keyring, before: ProfileRow, changes: Changes): ProfileRow {
  const { password, passphrase } = changes;
  if (password && passphrase)
    throw new PtylineError('invalid_input', 'A profile stores a password or a passphrase, not both.');
  const address = changes.target === undefined ? null : parseSshAddress(changes.target);
  const given = {
    name: changes.name,
    hostId: changes.hostId,
    target: address?.target,
    user: either('user', address?.user, changes.user),
    port: either('port', address?.port, changes.port),
    jump: changes.jump,
    identity: changes.identity,
  };
  const after: ProfileRow = {
    ...before,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    revision: before.revision + 1,
  };
  const secret = password ?? passphrase;
  if (secret) return { ...after, secret: keyring.seal(secret), secretKind: password ? 'password' : 'passphrase' };
  const moved =
    ROUTE.some((field) => after[field] !== before[field]) ||
    (before.secretKind === 'passphrase' && after.identity !== before.identity);
  return moved || changes.forgetSecret ? { ...after, secret: null, secretKind: null } : after;
}
