import { isLocal, type Actor } from '@ptyline/protocol';
import { and, eq, isNull } from 'drizzle-orm';
import { atLeast } from '../access/rights.ts';
import { roleToAnswer } from '../approvals/records.ts';
import { lookUpHost } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import { agents, members, openings, sessions } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import type { Audience } from './notice.ts';

export interface Reach {
  /** User ids. */
  people: string[];
  /** The workspaces whose own webhooks get it. */
  workspaces: string[];
  /** False once there is nothing left to act on. Null while only a host that is offline could say. */
  stands: boolean | null;
}

type Member = typeof members.$inferSelect;

const NOBODY: Reach = { people: [], workspaces: [], stands: false };

/** Who is in an audience now. */
export async function reachOf(relay: Relay, audience: Audience): Promise<Reach> {
  const { db, registry, links, approvals } = relay;
  switch (audience.to) {
    case 'approvers': {
      const approval = await approvals.lookUp(audience.approvalId);
      if (approval?.status !== 'pending') return NOBODY;
      return among(db, approval.workspaceId, ({ userId, role }) => atLeast(role, roleToAnswer(userId, approval)));
    }
    case 'deciders': {
      const session = registry.get(audience.sessionId);
      if (!session) return NOBODY;
      const reach = await among(db, session.workspace.id, await deciding(relay, session, audience.askerId));
      const open = session.report.requests.some(({ id }) => id === audience.askerId);
      return { ...reach, stands: links.get(session.host.id) ? open : null };
    }
    case 'managers': {
      const session = registry.get(audience.sessionId);
      return session?.report.alive ? among(db, session.workspace.id, (member) => manages(member, session)) : NOBODY;
    }
    case 'person': {
      const { userId, sessionId, shared } = audience;
      if (!sessionId) return { people: [userId], workspaces: [], stands: true };
      const [session] = await db.select().from(sessions).where(eq(sessions.id, sessionId));
      if (!session) return NOBODY;
      const reach = await among(db, session.workspaceId, (member) => member.userId === userId);
      return shared ? reach : { ...reach, workspaces: [] };
    }
    case 'members':
      return among(db, audience.workspaceId, () => true);
    case 'keepers': {
      const host = await lookUpHost(db, audience.hostId);
      if (!host || links.get(host.id)) return NOBODY;
      const open = await db.select().from(openings).where(eq(openings.hostId, host.id));
      return { people: [host.ownerId], workspaces: open.map(({ workspaceId }) => workspaceId), stands: true };
    }
  }
}

/** The user behind someone in a session: an agent's user, the host's owner for its local socket, or else the session's owner. */
export async function userBehind({ db }: Relay, session: Placed, actor: Actor | undefined): Promise<string> {
  if (actor?.kind === 'user') return actor.id;
  if (actor && isLocal(actor)) return (await lookUpHost(db, session.host.id))?.ownerId ?? session.owner.id;
  const [agent] = await db
    .select()
    .from(agents)
    .where(and(eq(agents.id, actor?.id ?? ''), isNull(agents.revokedAt)));
  return agent?.ownerId ?? session.owner.id;
}

async function among(db: Db, workspaceId: string, wanted: (member: Member) => boolean): Promise<Reach> {
  const all = await db.select().from(members).where(eq(members.workspaceId, workspaceId));
  return { people: all.filter(wanted).map(({ userId }) => userId), workspaces: [workspaceId], stands: true };
}

function manages({ userId, role }: Member, { owner }: Placed): boolean {
  return role === 'admin' || (role === 'operator' && userId === owner.id);
}

/** As in the web app, a person's request is put to the holder alone, and an agent's to all who can decide it. */
async function deciding(relay: Relay, session: Placed, askerId: string): Promise<(member: Member) => boolean> {
  const { controller } = session.report;
  const held = controller?.kind === 'user' || controller?.kind === 'local';
  const holderId = held ? await userBehind(relay, session, controller) : null;
  const forAgent = /^(a_|local:)/.test(askerId);
  return (member) => {
    if (member.userId === askerId || !atLeast(member.role, 'operator')) return false;
    if (!controller || controller.kind === 'agent' || member.userId === holderId) return true;
    return (forAgent || !held) && manages(member, session);
  };
}
