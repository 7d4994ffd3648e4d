import { isAuthError, PtylineError, type Agent } from '@ptyline/protocol';
import { and, asc, eq, exists, inArray, isNull, or, sql, type SQL } from 'drizzle-orm';
import { loadPrincipal, type AgentRow, type Principal } from '../access/principal.ts';
import { Concealed } from '../access/rights.ts';
import { agents, credentials, policies, users, workspaces } from '../store/schema.ts';
import { byRef, type Db } from '../store/store.ts';

/** The caller's own agents and those in their workspaces; for a relay admin, all. */
function visibleTo(db: Db, { user, roles }: Principal): SQL | undefined {
  const shared = db
    .select()
    .from(policies)
    .where(and(eq(policies.agentId, agents.id), inArray(policies.workspaceId, [...roles.keys()])));
  return and(isNull(agents.revokedAt), user.admin ? undefined : or(eq(agents.ownerId, user.id), exists(shared)));
}

/** By id, name or `user/name`. Of several with one name, the caller's own is meant, and so is one's own assistant. */
export async function lookUpAgent(db: Db, principal: Principal, ref: string): Promise<AgentRow | undefined> {
  const [name = '', owner] = ref.split('/').reverse();
  const whose =
    owner === undefined
      ? or(eq(agents.assistant, false), eq(agents.ownerId, principal.user.id), eq(agents.id, name))
      : byRef(users, owner);
  const named = await db
    .select({ agent: agents, owner: users.name })
    .from(agents)
    .innerJoin(users, eq(users.id, agents.ownerId))
    .where(and(visibleTo(db, principal), byRef(agents, name), whose));
  const own = named.find(({ agent }) => agent.ownerId === principal.user.id);
  if (own || named.length < 2) return (own ?? named[0])?.agent;
  const candidates = named.map(({ agent, owner: user }) => `${user}/${agent.name}`).join(', ');
  throw new PtylineError('ambiguous', `"${ref}" could be any of: ${candidates}. Name one of these.`);
}

export async function findAgent(db: Db, principal: Principal, ref: string): Promise<AgentRow> {
  const agent = await lookUpAgent(db, principal, ref);
  if (!agent) throw new Concealed(`There is no agent "${ref}" that you can see. List them with: ptyline agent list`);
  return agent;
}

/** An agent as its present token would sign it in; null if that would not. */
export async function loadAgent(db: Db, id: string): Promise<Principal | null> {
  const [credential] = await db
    .select()
    .from(credentials)
    .where(and(eq(credentials.agentId, id), isNull(credentials.revokedAt)));
  if (!credential) return null;
  return loadPrincipal(db, credential.id, credential.expiresAt.getTime()).catch((error: unknown) => {
    if (isAuthError(error)) return null;
    throw error;
  });
}

/** Of another's agent, the caller sees only the policies in their own workspaces. */
export async function listAgents(db: Db, principal: Principal, only?: string): Promise<Agent[]> {
  const rows = await db
    .select({ agent: agents, owner: users.name, expiresAt: credentials.expiresAt })
    .from(agents)
    .innerJoin(users, eq(users.id, agents.ownerId))
    .leftJoin(credentials, and(eq(credentials.agentId, agents.id), isNull(credentials.revokedAt)))
    .where(only === undefined ? visibleTo(db, principal) : eq(agents.id, only))
    .orderBy(asc(sql`lower(${agents.name})`), asc(users.name));
  const given = await db
    .select({ agentId: policies.agentId, id: workspaces.id, workspace: workspaces.name, policy: policies.policy })
    .from(policies)
    .innerJoin(workspaces, eq(workspaces.id, policies.workspaceId))
    .where(inArray(workspaces.id, [...principal.roles.keys()]))
    .orderBy(asc(workspaces.name));
  return rows.map(({ agent, owner, expiresAt }) => {
    const own = given.filter(({ agentId }) => agentId === agent.id);
    const home = own.find(({ id }) => id === agent.homeId);
    return {
      id: agent.id,
      name: agent.name,
      owner,
      workspace: home?.workspace ?? null,
      policy: home?.policy ?? null,
      policies: own.map(({ workspace, policy }) => ({ workspace, policy })),
      createdAt: agent.createdAt.toISOString(),
      expiresAt: expiresAt?.toISOString() ?? null,
      mine: agent.ownerId === principal.user.id,
      ...(agent.assistant && { assistant: true }),
    };
  });
}
