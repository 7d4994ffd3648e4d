import { newId, newRunId, PtylineError, type Approval, type SessionReport } from '@ptyline/protocol';
import { and, arrayContains, count, eq, gt, isNotNull, or } from 'drizzle-orm';
import { actorOf } from '../access/principal.ts';
import type { Named } from '../audit/log.ts';
import { userOf, type Consent, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { approvals, rules } from '../store/schema.ts';
import { change } from '../store/store.ts';
import { selectRules, type SealedCall, type StoredRule } from './records.ts';

/** Past this an agent is burying the request that matters. */
const MOST_PENDING = 20;

/** What an agent wants to do. */
export interface Act {
  kind: Approval['kind'];
  host: Named;
  workspace: Named;
  session: { id: string | null; name: string | null };
  command: string;
  /** The directory, or why the host would not run it now. An earlier request or run may be that very reason. */
  cwd: string | PtylineError;
  env: Record<string, string>;
  /** For the call that does it, with ids in place of names. */
  input: Record<string, unknown>;
}

/** A person's word for an agent's act, given just now or remembered; or else the approval that asks for it. */
export async function consentTo(relay: Relay, context: Handling, act: Act): Promise<Consent | { id: string }> {
  if (context.consent) return context.consent;
  const { db, keyring, audit, registry, settings } = relay;
  const { actor } = userOf(context);
  const { kind, host, workspace, session, command, cwd } = act;
  const mac = (...parts: unknown[]): string => keyring.mac('approval', actor.id, kind, ...parts).toString('base64url');
  const env = Object.entries(act.env).sort(([a], [b]) => (a < b ? -1 : 1));
  // A restart brings back the variables that its session was started with, so it is the same act only there.
  const digest = mac(host.id, workspace.id, command, env, kind === 'restart' && session.id);
  const inputDigest = mac({ ...act.input, env });
  const keys = context.call.key === undefined ? [] : [mac('key', context.call.key)];
  const own = eq(approvals.agentId, actor.id);

  const [keyed] =
    keys.length > 0
      ? await db
          .select()
          .from(approvals)
          .where(and(own, arrayContains(approvals.keys, keys)))
      : [];
  if (keyed && keyed.inputDigest !== inputDigest)
    throw new PtylineError('conflict', 'This idempotency key was used with other input.');
  if (keyed) return { id: keyed.id };

  // Where the directory is not known, the host refuses unless it is the rule's, or the call is a repeat.
  const report = kind === 'run' ? registry.get(session.id ?? '')?.report : undefined;
  const rule = (await selectRules(db, eq(rules.digest, digest))).find(
    (each) => (typeof cwd !== 'string' || each.cwd === cwd) && (!report || reaches(each, report)),
  );
  if (rule && typeof cwd === 'string') {
    const details = { id: rule.id, command, cwd, approvedBy: rule.decider.name };
    await audit.record({ actor, action: 'approval.reuse', details, ...context.scope });
  }
  if (rule) return { by: actorOf(rule.decider), cwd: rule.cwd, runId: null, remembered: true };

  const { id, fresh } = await change(db, async (tx) => {
    const pending = and(own, eq(approvals.status, 'pending'));
    const uncollected = and(
      own,
      eq(approvals.status, 'approved'),
      eq(approvals.collected, false),
      gt(approvals.expiresAt, new Date()),
    );
    const [joined] = await tx
      .select()
      .from(approvals)
      .where(
        and(
          kind === 'run' ? pending : or(pending, uncollected),
          eq(approvals.inputDigest, inputDigest),
          typeof cwd === 'string' ? eq(approvals.cwd, cwd) : undefined,
        ),
      );
    if (joined) {
      await tx
        .update(approvals)
        .set({ keys: [...joined.keys, ...keys].slice(-100) })
        .where(eq(approvals.id, joined.id));
      return { id: joined.id, fresh: false };
    }
    if (typeof cwd !== 'string') throw cwd;
    const [open] = await tx
      .select({ count: count() })
      .from(approvals)
      .where(and(own, isNotNull(approvals.sealedCall)));
    if ((open?.count ?? 0) >= MOST_PENDING)
      throw new PtylineError(
        'busy',
        `An agent has at most ${MOST_PENDING} approvals waiting. Wait for an answer, or cancel one.`,
      );
    const call: SealedCall = { method: kind === 'run' ? 'run.start' : `session.${kind}`, input: act.input };
    const row = {
      id: newId('p'),
      status: 'pending' as const,
      agentId: actor.id,
      workspaceId: workspace.id,
      hostId: host.id,
      kind,
      command,
      cwd,
      envNames: env.map(([name]) => name),
      digest,
      inputDigest,
      keys,
      sealedCall: keyring.seal(JSON.stringify(call)),
      sessionId: session.id,
      sessionName: session.name,
      runId: kind === 'run' && session.id ? newRunId(session.id) : null,
      expiresAt: new Date(Date.now() + settings.approvalTtl),
    };
    await tx.insert(approvals).values(row);
    const details = {
      id: row.id,
      kind,
      command,
      cwd,
      ...(env.length > 0 && { variables: row.envNames }),
      runId: row.runId,
    };
    await audit.append(tx, [{ actor, action: 'approval.request', details, ...context.scope }]);
    return { id: row.id, fresh: true };
  });
  if (fresh) await relay.approvals.announce(id);
  return { id };
}

/** A rule lends only its approver's own lease, and does not bring back an agent that a person took over from. */
function reaches({ agentId, approvedBy }: StoredRule, { controller, takenOver }: SessionReport): boolean {
  return (
    [undefined, agentId, approvedBy].includes(controller?.id) && !takenOver.some(({ agent }) => agent.id === agentId)
  );
}
