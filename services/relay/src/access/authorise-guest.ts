import { PtylineError, sessionNamedIn, type Call } from '@ptyline/protocol';
import type { Context } from '../context.ts';
import type { Relay } from '../relay.ts';
import { scopeOf } from '../sessions/registry.ts';
import { hostAway } from '../sharing/guest-session.ts';
import type { Guest } from './guest.ts';
import { Concealed } from './rights.ts';

/** A guest may call only what is flagged for guests, and only on the session of their link. */
export function authoriseGuest(
  { registry, links }: Relay,
  { name, method: { guests, permission }, input }: Call,
  { invite, admission }: Guest,
  context: Context,
): void {
  const session = registry.get(invite.sessionId);
  if (session) Object.assign(context.scope, scopeOf(session));
  if (!guests) throw new PtylineError('forbidden', `A guest cannot call ${name}. A link opens one session's terminal.`);
  if (permission === 'user') return;
  const ref = sessionNamedIn(input);
  if (!session || (ref !== session.id && ref !== session.report.name))
    throw new Concealed(`There is no session "${ref}" that your link opens.`);
  if (permission !== 'session:observer' && (permission !== 'session:operator' || admission !== 'admitted'))
    throw new PtylineError(
      'forbidden',
      admission === null
        ? 'Your link is read-only, so you can only watch.'
        : `You can only watch until ${invite.issuerName} admits you.`,
    );
  if (!links.get(session.host.id)) throw hostAway();
  context.found.session = session;
}
