/** Approvals and rules as they are stored, and as one caller sees them. */
import type { Approval, MethodName, Role, Rule } from '@ptyline/protocol';
import { and, asc, eq, inArray, isNull, type SQL } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Principal } from '../access/principal.ts';
import { atLeast } from '../access/rights.ts';
import type { Named, Scope } from '../audit/log.ts';
import type { Keyring } from '../keyring.ts';
import { agents, approvals, hosts, members, rules, users, workspaces } from '../store/schema.ts';
import type { Db } from '../store/store.ts';

interface Names {
  agent: Named;
  owner: Named;
  host: Named;
  workspace: Named;
}

export type StoredApproval = typeof approvals.$inferSelect & Names & { decider: Named | null };
export type StoredRule = typeof rules.$inferSelect & Names & { decider: Named };

type Exact = Pick<StoredApproval, 'command' | 'cwd'>;

export interface SealedCall {
  /** Null for an act on files, whose call the agent repeats. */
  method: MethodName | null;
  input: { command?: string; cwd?: string; env?: Record<string, string>; content?: string };
  /** What the approver is shown. The row has these masked. */
  exact?: Exact;
}

const deciders = alias(users, 'deciders');
const NAMES = {
  agent: { id: agents.id, name: agents.name },
  owner: { id: users.id, name: users.name },
  host: { id: hosts.id, name: hosts.name },
  workspace: { id: workspaces.id, name: workspaces.name },
  decider: { id: deciders.id, name: deciders.name },
};

export async function selectApprovals(db: Db, ...where: (SQL | undefined)[]): Promise<StoredApproval[]> {
  const rows = await db
    .select({ row: approvals, ...NAMES })
    .from(approvals)
    .innerJoin(agents, eq(agents.id, approvals.agentId))
    .innerJoin(users, eq(users.id, agents.ownerId))
    .innerJoin(hosts, eq(hosts.id, approvals.hostId))
    .innerJoin(workspaces, eq(workspaces.id, approvals.workspaceId))
    .leftJoin(deciders, eq(deciders.id, approvals.decidedBy))
    .where(and(...where))
    .orderBy(asc(approvals.createdAt));
  return rows.map(({ row, ...names }) => ({ ...row, ...names }));
}

/** A rule counts for as long as its approver could do the act themselves. */
export async function selectRules(db: Db, ...where: SQL[]): Promise<StoredRule[]> {
  const rows = await db
    .select({ row: rules, ...NAMES })
    .from(rules)
    .innerJoin(agents, eq(agents.id, rules.agentId))
    .innerJoin(users, eq(users.id, agents.ownerId))
    .innerJoin(hosts, eq(hosts.id, rules.hostId))
    .innerJoin(workspaces, eq(workspaces.id, rules.workspaceId))
    .innerJoin(deciders, eq(deciders.id, rules.approvedBy))
    .innerJoin(members, and(eq(members.userId, rules.approvedBy), eq(members.workspaceId, rules.workspaceId)))
    .where(
      and(inArray(members.role, ['operator', 'admin']), isNull(agents.revokedAt), isNull(hosts.removedAt), ...where),
    )
    .orderBy(asc(rules.createdAt));
  return rows.map(({ row, ...names }) => ({ ...row, ...names }));
}

export function isOnFiles(kind: StoredRule['kind']): kind is 'read' | 'write' {
  return kind === 'read' || kind === 'write';
}

export function callOf(keyring: Keyring, { sealedCall }: Pick<StoredApproval, 'sealedCall'>): SealedCall | null {
  return sealedCall === null ? null : (JSON.parse(keyring.unseal(sealedCall)) as SealedCall);
}

/** Its command and directory without masks, for as long as its call is yet to be made. */
export function exactOf(keyring: Keyring, approval: typeof approvals.$inferSelect): Exact {
  return callOf(keyring, approval)?.exact ?? { command: approval.command, cwd: approval.cwd };
}

export function directoryOf(keyring: Keyring, { cwd, sealedCwd }: typeof rules.$inferSelect): string {
  return sealedCwd === null ? cwd : keyring.unseal(sealedCwd);
}

export function scopeOfApproval({ host, workspace, sessionId, sessionName }: StoredApproval): Scope {
  return { host, workspace, session: sessionId === null ? undefined : { id: sessionId, name: sessionName ?? '' } };
}

export function sees({ agent, roles }: Principal, approval: StoredApproval): boolean {
  return agent ? agent.id === approval.agentId : roles.has(approval.workspaceId);
}

/** An approver is a person who could do the act themselves. */
export function mayAnswer({ agent, user, roles }: Principal, act: StoredApproval | StoredRule): boolean {
  return !agent && atLeast(roles.get(act.workspaceId), roleToAnswer(user.id, act));
}

/** Only an agent's own sessions are its to end. */
export function roleToAnswer(userId: string, { kind, owner }: StoredApproval | StoredRule): Role {
  return (kind === 'restart' || kind === 'replace') && owner.id !== userId ? 'admin' : 'operator';
}

/** Such an act is stored with its servers' homes as its directory. A start's directory is the agent's word. */
function serverOf(kind: StoredRule['kind'], cwd: string): { server?: string } {
  const onServer = (kind === 'run' || isOnFiles(kind)) && /^[^/~].*\):~$/s.test(cwd);
  return onServer ? { server: cwd.replaceAll('):~', ')') } : {};
}

function describeAct({
  id,
  kind,
  agent,
  owner,
  command,
  host,
  cwd,
  workspace,
  createdAt,
}: StoredApproval | StoredRule): Omit<Rule, 'envNames' | 'approvedBy'> {
  return {
    id,
    ...(isOnFiles(kind) ? { kind: 'run', files: kind } : { kind }),
    agent: agent.name,
    agentId: agent.id,
    owner: owner.name,
    command,
    host: host.name,
    cwd,
    ...serverOf(kind, cwd),
    workspace: workspace.name,
    createdAt: createdAt.toISOString(),
  };
}

export function describeApproval(keyring: Keyring, principal: Principal, approval: StoredApproval): Approval {
  const { status, envNames, sessionName, sessionId, runId, expiresAt, decider, reason } = approval;
  const canAnswer = status === 'pending' && mayAnswer(principal, approval);
  const { env: values, content } = (canAnswer ? callOf(keyring, approval)?.input : undefined) ?? {};
  return {
    ...describeAct({ ...approval, ...exactOf(keyring, approval) }),
    status,
    env: values ?? Object.fromEntries(envNames.map((name) => [name, '…'])),
    ...(content !== undefined && { content }),
    session: sessionName,
    sessionId,
    runId,
    expiresAt: expiresAt.toISOString(),
    decidedBy: decider?.name ?? null,
    reason,
    canAnswer,
  };
}

export function describeRule(rule: StoredRule): Rule {
  return { ...describeAct(rule), envNames: rule.envNames, approvedBy: rule.decider.name };
}
