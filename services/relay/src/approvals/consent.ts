import { newId, newRunId, PtylineError, type Approval, type SessionReport } from '@ptyline/protocol';
import { and, arrayContains, eq, gt, isNotNull } from 'drizzle-orm';
import { actorOf } from '../access/principal.ts';
import type { Named } from '../audit/log.ts';
import type { Consent, Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { approvals, rules } from '../store/schema.ts';
import { change, type Db } from '../store/store.ts';
import { selectRules, type SealedCall, type StoredRule } from './records.ts';

/** Past this an agent is burying the request that matters. */
const MOST_PENDING = 20;
const MOST_KEYS = 100;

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

/** What an approval and the calls that repeat it have in common. */
type Digests = Pick<typeof approvals.$inferSelect, 'agentId' | 'digest' | 'inputDigest' | 'keys'>;

/** A person's word for an agent's act, given just now or remembered; or else the approval that asks for it. */
export async function consentTo(relay: Relay, context: Handling, act: Act): Promise<Consent | { id: string }> {
  if (context.consent) return context.consent;
  const { actor, scope } = context;
  const { kind, command, cwd } = act;
  const digests = digestsOf(relay, context, act);
  const answer = await change(relay.db, async (tx): Promise<Consent | { id: string; fresh?: true }> => {
    const audit = (action: string, details: object): Promise<void> =>
      relay.audit.append(tx, [{ actor, action, details: { ...details, kind, command, cwd }, ...scope }]);
    const joined = await join(relay, tx, act, digests);
    if (joined) return { id: joined };

    const report = kind === 'run' ? relay.registry.get(act.session.id ?? '')?.report : undefined;
    const remembered = await selectRules(tx, eq(rules.digest, digests.digest));
    // Where the directory is not known, the host refuses unless it is the rule's, or the call is a repeat.
    const rule = remembered.find(
      (each) => (typeof cwd !== 'string' || each.cwd === cwd) && (!report || reaches(each, report)),
    );
    if (rule && typeof cwd === 'string') await audit('approval.reuse', { id: rule.id, approvedBy: rule.decider.name });
    if (rule) return { by: actorOf(rule.decider), cwd: rule.cwd, runId: null, remembered: true };

    if (typeof cwd !== 'string') throw cwd;
    const { id, runId, envNames } = await ask(relay, tx, { ...act, cwd }, digests);
    await audit('approval.request', { id, runId, ...(envNames.length > 0 && { variables: envNames }) });
    return { id, fresh: true };
  });
  if ('fresh' in answer) await relay.approvals.announce(answer.id);
  return answer;
}

function digestsOf({ keyring }: Relay, { actor, call }: Handling, act: Act): Digests {
  const { kind, host, workspace, session, command } = act;
  const mac = (...parts: unknown[]): string => keyring.mac('approval', actor.id, kind, ...parts).toString('base64url');
  const env = Object.entries(act.env).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    agentId: actor.id,
    // A restart brings back the variables that its session was started with, so it is the same act only there.
    digest: mac(host.id, workspace.id, command, env, kind === 'restart' && session.id),
    inputDigest: mac({ ...act.input, env }),
    keys: call.key === undefined ? [] : [mac('key', call.key)],
  };
}

/** The approval that a call repeats: one under its key, one that is pending, or a start that its agent has not heard of. */
async function join(
  { registry }: Relay,
  tx: Db,
  { kind, cwd }: Act,
  { agentId, inputDigest, keys }: Digests,
): Promise<string | undefined> {
  const own = eq(approvals.agentId, agentId);
  const [keyed] =
    keys.length > 0
      ? await tx
          .select()
          .from(approvals)
          .where(and(own, arrayContains(approvals.keys, keys)))
      : [];
  if (keyed && keyed.inputDigest !== inputDigest)
    throw new PtylineError('conflict', 'This idempotency key was used with other input.');
  if (keyed) return keyed.id;

  const alike = await tx
    .select()
    .from(approvals)
    .where(and(own, eq(approvals.inputDigest, inputDigest), gt(approvals.expiresAt, new Date())));
  const joined = alike.find(({ status, sealedCall, collected, sessionId, cwd: shown }) => {
    const unheardOf = kind === 'start' && status === 'approved' && !collected && registry.get(sessionId ?? '');
    return (sealedCall ?? unheardOf) && (typeof cwd !== 'string' || cwd === shown);
  });
  if (joined)
    await tx
      .update(approvals)
      .set({ keys: [...joined.keys, ...keys].slice(-MOST_KEYS) })
      .where(eq(approvals.id, joined.id));
  return joined?.id;
}

async function ask(
  { keyring, settings }: Relay,
  tx: Db,
  act: Act & { cwd: string },
  digests: Digests,
): Promise<typeof approvals.$inferInsert> {
  const { kind, host, workspace, session, command, cwd, env, input } = act;
  const open = await tx.$count(approvals, and(eq(approvals.agentId, digests.agentId), isNotNull(approvals.sealedCall)));
  if (open >= MOST_PENDING)
    throw new PtylineError(
      'busy',
      `An agent has at most ${MOST_PENDING} approvals waiting. Wait for an answer, or cancel one.`,
    );
  const call: SealedCall = { method: kind === 'run' ? 'run.start' : `session.${kind}`, input };
  const approval = {
    ...digests,
    id: newId('p'),
    status: 'pending' as const,
    workspaceId: workspace.id,
    hostId: host.id,
    kind,
    command,
    cwd,
    envNames: Object.keys(env),
    sealedCall: keyring.seal(JSON.stringify(call)),
    sessionId: session.id,
    sessionName: session.name,
    runId: kind === 'run' && session.id ? newRunId(session.id) : null,
    expiresAt: new Date(Date.now() + settings.approvalTtl),
  };
  await tx.insert(approvals).values(approval);
  return approval;
}

/** A rule lends only its approver's own lease, and does not bring back an agent that a person took over from. */
function reaches({ agentId, approvedBy }: StoredRule, { controller, takenOver }: SessionReport): boolean {
  return (
    [undefined, agentId, approvedBy].includes(controller?.id) && !takenOver.some(({ agent }) => agent.id === agentId)
  );
}
