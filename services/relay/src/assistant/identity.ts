/** Each user's assistant is an agent of theirs, whose credential has no token. */
import { newId, type Actor } from '@ptyline/protocol';
import { and, desc, eq, isNull } from 'drizzle-orm';
import { actorOf, type AgentRow, type Principal, type UserRow } from '../access/principal.ts';
import type { AuditLog, Named } from '../audit/log.ts';
import { lookUpUser } from '../auth/directory.ts';
import { LAST_TIME } from '../store/columns.ts';
import { assistantPlaces } from '../store/conversation-schema.ts';
import { agents, credentials, policies } from '../store/schema.ts';
import { byRef, type Db } from '../store/store.ts';
import { privateWorkspace } from '../workspaces/directory.ts';

export const ASSISTANT_NAME = 'assistant';

/** The user's latest, which may have been revoked. */
export async function lookUpAssistant(db: Db, userId: string): Promise<AgentRow | undefined> {
  const [agent] = await db
    .select()
    .from(agents)
    .where(and(eq(agents.ownerId, userId), eq(agents.assistant, true)))
    .orderBy(desc(agents.revokedAt))
    .limit(1);
  return agent;
}

/** One that follows a revoked one keeps its policies, but for `auto`. `tx` must come from `change`. */
export async function ensureAssistant(tx: Db, audit: AuditLog, user: UserRow): Promise<AgentRow> {
  const last = await lookUpAssistant(tx, user.id);
  if (last && !last.revokedAt) return last;
  const [id, name, home] = [newId('a'), await freeName(tx), await privateWorkspace(tx, user.id)];
  const agent = {
    id,
    name,
    ownerId: user.id,
    homeId: home.id,
    assistant: true,
    createdAt: new Date(),
    revokedAt: null,
  };
  await tx.insert(agents).values(agent);
  await tx.insert(credentials).values({
    id: newId('t'),
    kind: 'agent',
    userId: user.id,
    agentId: id,
    label: name,
    issuedBy: user.name,
    renews: false,
    expiresAt: new Date(LAST_TIME),
  });
  const kept = last ? await tx.select().from(policies).where(eq(policies.agentId, last.id)) : [];
  for (const { workspaceId, policy } of kept)
    await tx.insert(policies).values({ agentId: id, workspaceId, policy: policy === 'auto' ? 'ask' : policy });
  const actor: Actor = actorOf(user);
  await audit.append(tx, [{ actor, action: 'agent.create', details: { id, name }, subjectId: user.id }]);
  return agent;
}

/** Gives it the policy `ask` in a workspace, only ever once. */
export async function placeAssistant(tx: Db, { id, ownerId }: AgentRow, workspaceId: string): Promise<void> {
  const fresh = await tx.insert(assistantPlaces).values({ ownerId, workspaceId }).onConflictDoNothing().returning();
  if (fresh.length > 0) await tx.insert(policies).values({ agentId: id, workspaceId, policy: 'ask' });
}

/** A name that no user or ordinary agent has, and that is not `wanted` for one. */
export async function freeName(tx: Db, wanted = ''): Promise<string> {
  for (let tries = 0; ; tries++) {
    const name = tries === 0 ? ASSISTANT_NAME : `ptyline-${ASSISTANT_NAME}${tries > 1 ? `-${tries}` : ''}`;
    const ordinary = and(byRef(agents, name), isNull(agents.revokedAt), eq(agents.assistant, false));
    const taken = name === wanted.toLowerCase() || (await lookUpUser(tx, name)) || (await tx.$count(agents, ordinary));
    if (!taken) return name;
  }
}

/** An assistant with its rights in one workspace and no other; with `sessionId`, on no other session there either. */
export function confine(principal: Principal, workspace: Named, sessionId: string | null): Principal {
  const here = <T>(all: ReadonlyMap<string, T>): Map<string, T> =>
    new Map([...all].filter(([id]) => id === workspace.id));
  const { agent, roles } = principal;
  return {
    ...principal,
    agent: agent && { ...agent, homeId: workspace.id, policies: here(agent.policies) },
    roles: here(roles),
    ...(sessionId && { onlySession: sessionId }),
  };
}
