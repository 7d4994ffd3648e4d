import { labelOf, PtylineError, type Actor } from '@ptyline/protocol';
import { operates } from '../access/enforce.ts';
import { guestActor } from '../access/guest.ts';
import { actorOf, agentActor, type Principal } from '../access/principal.ts';
import { lookUpAgent } from '../agents/directory.ts';
import { lookUpUser } from '../auth/directory.ts';
import type { Relay } from '../relay.ts';
import { findVisitor } from '../sharing/admission.ts';
import type { Placed } from './registry.ts';

/**
 * Whom a grant names. Two users' agents may share a name, and then the one that is asking is meant. A user's or an
 * agent's name never means a guest who has taken it.
 */
export async function findGrantee(relay: Relay, granter: Principal, session: Placed, ref: string): Promise<Actor> {
  const { db } = relay;
  const { report, workspace } = session;
  const user = await lookUpUser(db, ref);
  const asking = report.requests.filter(({ name }) => name.toLowerCase() === ref.toLowerCase());
  const agent = user ? undefined : await lookUpAgent(db, granter, (asking.length === 1 && asking[0]?.id) || ref);
  const known = user ? actorOf(user) : agent && agentActor(agent);
  if (known && (await operates(db, known.id, workspace.id))) return known;

  const visitor = await findVisitor(relay, [session], known?.id ?? ref);
  if (visitor) {
    const actor = guestActor(visitor.rows[0]);
    if (visitor.rows.some(({ admission }) => admission === 'admitted')) return actor;
    throw new PtylineError(
      'forbidden',
      visitor.rows.some(({ invite }) => invite.control)
        ? `${labelOf(actor)} has not been admitted. First run: ptyline admit ${actor.id}`
        : `${labelOf(actor)} came by a read-only link, and so cannot have control.`,
    );
  }
  if (!known)
    throw new PtylineError(
      'not_found',
      `There is no user or agent "${ref}". List them with: ptyline user list, ptyline agent list`,
    );
  throw new PtylineError(
    'forbidden',
    `${known.name} ${user ? 'is not an operator' : 'may not act'} in ${workspace.name}, and so cannot have control.`,
  );
}
