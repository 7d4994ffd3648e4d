import { newId, PtylineError, type Approval } from '@ptyline/protocol';
import { and, eq, gt, inArray } from 'drizzle-orm';
import { floorFor } from '../access/floor.ts';
import { Concealed } from '../access/rights.ts';
import { userOf, type Handlers, type Handling } from '../context.ts';
import { masksIn } from '../recordings/masks.ts';
import type { Relay } from '../relay.ts';
import { approvals, rules } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import {
  callOf,
  describeApproval,
  describeRule,
  directoryOf,
  exactOf,
  mayAnswer,
  scopeOfApproval,
  sees,
  selectApprovals,
  selectRules,
  type StoredApproval,
} from './records.ts';

export function approvalHandlers(relay: Relay): Handlers<'approval'> {
  const { db, keyring, registry, links } = relay;
  const describe = (context: Handling, approval: StoredApproval): Approval =>
    describeApproval(keyring, userOf(context), approval);

  async function find(context: Handling, id: string): Promise<StoredApproval> {
    const approval = await relay.approvals.lookUp(id);
    if (approval) Object.assign(context.scope, scopeOfApproval(approval));
    if (approval && sees(userOf(context), approval)) return approval;
    throw new Concealed(`There is no approval "${id}" that you can see. List them with: ptyline approvals`);
  }

  async function findToAnswer(context: Handling, id: string): Promise<StoredApproval> {
    const approval = await find(context, id);
    if (!mayAnswer(userOf(context), approval))
      throw new PtylineError(
        'forbidden',
        `Only someone who could do this themselves in ${approval.workspace.name} can answer it.`,
      );
    if (approval.status !== 'pending') throw answered(approval);
    return approval;
  }

  /** Of two answers at once, one gets here first. */
  async function decide(
    tx: Db,
    context: Handling,
    id: string,
    answer: Partial<typeof approvals.$inferInsert>,
  ): Promise<Approval> {
    const decided = await tx
      .update(approvals)
      .set({ ...answer, decidedBy: userOf(context).user.id })
      .where(and(eq(approvals.id, id), eq(approvals.status, 'pending'), gt(approvals.expiresAt, new Date())))
      .returning({ id: approvals.id });
    const [approval] = await selectApprovals(tx, eq(approvals.id, id));
    if (!approval || decided.length === 0) throw answered(approval);
    return describe(context, approval);
  }

  /** What a person can put right is refused before they have approved, so that the request stays. */
  async function mustBePossible(context: Handling, approval: StoredApproval): Promise<void> {
    const link = links.to(approval.host);
    const session = approval.runId ? registry.get(approval.sessionId ?? '') : undefined;
    if (!session) return;
    const { controller, name } = session.report;
    if (controller && controller.kind !== 'agent' && controller.id !== context.actor.id)
      throw new PtylineError(
        'lease_held',
        `${controller.name} has control of ${name}, so you cannot lend it. The request is still waiting.`,
      );
    const { cwd: wanted, env = {} } = callOf(keyring, approval)?.input ?? {};
    const asked = exactOf(keyring, approval);
    const { cwd } = await link
      .call('run.check', {
        session: session.id,
        command: asked.command,
        cwd: wanted,
        env,
        floor: floorFor(userOf(context), session),
      })
      .catch((error: PtylineError) => {
        throw new PtylineError(error.code, `${error.message} The request is still waiting.`);
      });
    if (cwd !== asked.cwd)
      throw new PtylineError(
        'conflict',
        `It was asked for in ${asked.cwd}, and would now run in ${cwd}. Go back there, or deny it.`,
      );
  }

  return {
    async 'approval.list'(_input, context) {
      const principal = userOf(context);
      const pending = await selectApprovals(
        db,
        eq(approvals.status, 'pending'),
        inArray(approvals.workspaceId, [...principal.roles.keys()]),
      );
      return pending.filter((approval) => sees(principal, approval)).map((approval) => describe(context, approval));
    },

    async 'approval.wait'({ id, timeoutMs }, context) {
      const approval = await relay.approvals.until((await find(context, id)).id, timeoutMs, context.call);
      const refused = !['pending', 'approved'].includes(approval.status);
      if (refused && context.actor.id === approval.agentId) await relay.approvals.heard(approval.id);
      return describe(context, approval);
    },

    async 'approval.approve'({ id: ref, remember }, context) {
      const approval = await findToAnswer(context, ref);
      const { id, agentId, workspaceId, hostId, kind, command, cwd, envNames, digest } = approval;
      await mustBePossible(context, approval);
      await context.commit(async (tx) => {
        const approved = await decide(tx, context, id, { status: 'approved' });
        if (!remember) return approved;
        const approvedBy = context.actor.id;
        const exact = exactOf(keyring, approval).cwd;
        for (const rule of await tx
          .select()
          .from(rules)
          .where(and(eq(rules.digest, digest), eq(rules.approvedBy, approvedBy))))
          if (directoryOf(keyring, rule) === exact) await tx.delete(rules).where(eq(rules.id, rule.id));
        const act = { agentId, workspaceId, hostId, kind, command, cwd, envNames, digest };
        await tx
          .insert(rules)
          .values({ id: newId('m'), ...act, approvedBy, sealedCwd: exact === cwd ? null : keyring.seal(exact) });
        return approved;
      });
      await relay.approvals.announce(id);
      await relay.approvals.begin(id).catch((error: PtylineError) => {
        const kept = remember ? ' It stays remembered. See: ptyline approvals remembered' : '';
        throw new PtylineError(error.code, `It was approved, and could not begin. ${error.message}${kept}`);
      });
      return describe(context, await relay.approvals.get(id));
    },

    async 'approval.deny'({ id: ref, reason }, context) {
      const { id, workspaceId } = await findToAnswer(context, ref);
      const masks = await masksIn(db, keyring, workspaceId);
      const denied = await context.commit((tx) =>
        decide(tx, context, id, {
          status: 'denied',
          reason: masks.apply(reason?.trim() ?? '') || null,
          sealedCall: null,
        }),
      );
      await relay.approvals.announce(id);
      return denied;
    },

    'approval.rules': async (_input, context) =>
      (await selectRules(db, inArray(rules.workspaceId, [...userOf(context).roles.keys()]))).map(describeRule),

    async 'approval.forget'({ id }, context) {
      const principal = userOf(context);
      const [rule] = await selectRules(db, eq(rules.id, id));
      Object.assign(context.scope, { workspace: rule?.workspace, host: rule?.host });
      if (!rule || !principal.roles.has(rule.workspaceId))
        throw new Concealed(
          `There is no remembered approval "${id}" that you can see. List them with: ptyline approvals remembered`,
        );
      if (!mayAnswer(principal, rule) && rule.owner.id !== principal.user.id)
        throw new PtylineError(
          'forbidden',
          "Only the agent's user, or someone who could have approved it, can withdraw that.",
        );
      const forgotten = await context.commit(
        async (tx) => (await tx.delete(rules).where(eq(rules.id, id)), describeRule(rule)),
      );
      relay.connections.listChanged('approvals');
      return forgotten;
    },
  };
}

function answered(approval: StoredApproval | undefined): PtylineError {
  const { status = 'pending', decider, reason } = approval ?? {};
  const how =
    status === 'pending' || status === 'expired'
      ? 'has expired. The agent can ask again.'
      : status === 'withdrawn'
        ? `was withdrawn. ${reason}`
        : `was ${status} by ${decider?.name} already.`;
  return new PtylineError('conflict', `That request ${how}`);
}
