import { PtylineError, type Actor } from '@ptyline/protocol';
import { operates } from '../access/enforce.ts';
import { actorOf, agentActor, type Principal } from '../access/principal.ts';
import { lookUpAgent } from '../agents/directory.ts';
import { lookUpUser } from '../auth/directory.ts';
import type { Db } from '../store/store.ts';
import type { Placed } from './registry.ts';

/** Whom a grant names. Two users' agents may share a name, and then the one that is asking is meant. */
export async function findGrantee(
  db: Db,
  granter: Principal,
  { report, workspace }: Placed,
  ref: string,
): Promise<Actor> {
  const user = await lookUpUser(db, ref);
  const asking = report.requests.filter(({ name }) => name.toLowerCase() === ref.toLowerCase());
  const agent = user ? undefined : await lookUpAgent(db, granter, (asking.length === 1 && asking[0]?.id) || ref);
  const grantee = user ? actorOf(user) : agent && agentActor(agent);
  if (!grantee)
    throw new PtylineError(
      'not_found',
      `There is no user or agent "${ref}". List them with: ptyline user list, ptyline agent list`,
    );
  if (await operates(db, grantee.id, workspace.id)) return grantee;
  throw new PtylineError(
    'forbidden',
    `${grantee.name} ${user ? 'is not an operator' : 'may not act'} in ${workspace.name}, and so cannot have control.`,
  );
}
