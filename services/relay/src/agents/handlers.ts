import { newId, PtylineError, type Output, type Policy } from '@ptyline/protocol';
import { and, eq, isNull } from 'drizzle-orm';
import { revokeLease, rightsChanged } from '../access/enforce.ts';
import type { AgentRow } from '../access/principal.ts';
import { ASSISTANT_NAME, ensureAssistant, freeName, placeAssistant } from '../assistant/identity.ts';
import { lookUpUser } from '../auth/directory.ts';
import { issueToken, revokeCredentials } from '../auth/logins.ts';
import { userOf, type Handlers, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { agents, credentials, policies, rules } from '../store/schema.ts';
import { byRef, change, type Db } from '../store/store.ts';
import { findWorkspace } from '../workspaces/directory.ts';
import { findAgent, listAgents, lookUpAgent } from './directory.ts';

/** A token in a client's configuration has nobody to renew it. */
const DEFAULT_TTL = 366 * 86_400_000;
/** From the least that an agent may do to the most. */
const FREEDOM: (Policy | null)[] = [null, 'observe', 'ask', 'auto'];

export function agentHandlers(relay: Relay): Handlers<'agent'> {
  const { db, registry } = relay;

  async function issue(
    tx: Db,
    context: Handling,
    { id, name, ownerId }: Pick<AgentRow, 'id' | 'name' | 'ownerId'>,
    ttlMs = DEFAULT_TTL,
  ): Promise<Output<'agent.create'>> {
    const row = { userId: ownerId, agentId: id, label: name, renews: false };
    const { token, expiresAt } = await issueToken(relay, tx, userOf(context), ttlMs, row);
    return { id, name, token, expiresAt, url: relay.url };
  }

  async function find(context: Handling, ref: string): Promise<AgentRow & { own: boolean }> {
    const agent = await findAgent(db, userOf(context), ref);
    context.scope.subjectId = agent.ownerId;
    return { ...agent, own: agent.ownerId === userOf(context).user.id };
  }

  return {
    async 'agent.create'({ name, workspace: ref, policy, ttlMs }, context) {
      const { user } = userOf(context);
      const workspace = await findWorkspace(db, userOf(context), ref, context.scope);
      let displaced = false;
      const created = await context.commit(async (tx) => {
        const [taken] = await tx
          .select()
          .from(agents)
          .where(and(byRef(agents, name), eq(agents.ownerId, user.id), isNull(agents.revokedAt)));
        // The built-in assistant gives up its name.
        displaced = taken?.assistant ?? false;
        if (taken?.assistant)
          await tx
            .update(agents)
            .set({ name: await freeName(tx, name) })
            .where(eq(agents.id, taken.id));
        else if (taken)
          throw new PtylineError(
            'conflict',
            `You already have an agent named ${name}. For a new token, run: ptyline agent rotate ${name}`,
          );
        if (await lookUpUser(tx, name))
          throw new PtylineError('conflict', `${name} is a user's name, which an agent cannot have. Choose another.`);
        const agent = { id: newId('a'), name, ownerId: user.id, homeId: workspace.id };
        await tx.insert(agents).values(agent);
        await tx.insert(policies).values({ agentId: agent.id, workspaceId: workspace.id, policy });
        return issue(tx, context, agent, ttlMs);
      });
      if (displaced) await rightsChanged(relay, [user.id]);
      else relay.connections.listChanged('agents');
      return created;
    },

    'agent.list': (_input, context) => listAgents(db, userOf(context)),

    async 'agent.policy'({ agent: ref, workspace: where, policy }, context) {
      const principal = userOf(context);
      const workspace = await findWorkspace(db, principal, where, context.scope);
      // One's assistant can be given a policy before its first question.
      if (ref.toLowerCase() === ASSISTANT_NAME && !(await lookUpAgent(db, principal, ref)))
        ref = (await change(db, (tx) => ensureAssistant(tx, relay.audit, principal.user))).id;
      const agent = await find(context, ref);
      const pair = { agentId: agent.id, workspaceId: workspace.id };
      const here = (table: typeof policies | typeof rules) =>
        and(eq(table.agentId, agent.id), eq(table.workspaceId, workspace.id));
      let looser = 0;
      const output = await context.commit(async (tx) => {
        if (agent.assistant) await placeAssistant(tx, agent, workspace.id);
        const [before] = await tx.delete(policies).where(here(policies)).returning();
        looser = FREEDOM.indexOf(policy) - FREEDOM.indexOf(before?.policy ?? null);
        if (!agent.own && (looser > 0 || principal.roles.get(workspace.id) !== 'admin'))
          throw new PtylineError(
            'forbidden',
            `Only its user sets the policy of ${agent.name}, though an admin of ${workspace.name} can tighten it.`,
          );
        if (policy) await tx.insert(policies).values({ ...pair, policy });
        if (policy === null || policy === 'observe') await tx.delete(rules).where(here(rules));
        return { name: agent.name };
      });
      await rightsChanged(relay, [agent.ownerId]);
      // What it took for itself under `auto` is not what a person gave it.
      const claimed = registry.all.filter(
        (session) => session.workspace.id === workspace.id && session.report.claims.some(({ id }) => id === agent.id),
      );
      if (looser < 0) await Promise.all(claimed.map((session) => revokeLease(relay, session, agent.id)));
      return output;
    },

    async 'agent.rotate'({ agent: ref, ttlMs }, context) {
      const agent = await find(context, ref);
      if (agent.assistant)
        throw new PtylineError(
          'forbidden',
          `${agent.name} is built in, and has no token. For an agent that has one, run: ptyline agent create NAME`,
        );
      if (!agent.own) throw new PtylineError('forbidden', `Only its user can issue a token for ${agent.name}.`);
      const issued = await context.commit(async (tx) => {
        // It may have been revoked while this call waited for the lock.
        await findAgent(tx, userOf(context), agent.id);
        await revokeCredentials(tx, eq(credentials.agentId, agent.id));
        return issue(tx, context, agent, ttlMs);
      });
      await rightsChanged(relay, [agent.ownerId]);
      return issued;
    },

    async 'agent.revoke'({ agent: ref }, context) {
      const { id, name, ownerId, own } = await find(context, ref);
      if (!own && !userOf(context).user.admin)
        throw new PtylineError(
          'forbidden',
          `Only its user or a relay admin can revoke ${name}. A workspace admin can take it out with: ptyline agent policy ${name} none --workspace W`,
        );
      const revoked = await context.commit(async (tx) => {
        await tx.update(agents).set({ revokedAt: new Date() }).where(eq(agents.id, id));
        await tx.delete(rules).where(eq(rules.agentId, id));
        await revokeCredentials(tx, eq(credentials.agentId, id));
        return { id, name };
      });
      await rightsChanged(relay, [ownerId]);
      return revoked;
    },
  };
}
