import { newId, newRunId, PtylineError, type SessionReport } from '@ptyline/protocol';
import { and, arrayContains, eq, gt, isNotNull, isNull, lt, sql } from 'drizzle-orm';
import { actorOf } from '../access/principal.ts';
import type { Named } from '../audit/log.ts';
import type { Consent, Handling } from '../context.ts';
import { masksIn } from '../recordings/masks.ts';
import type { Relay } from '../relay.ts';
import { approvals, rules } from '../store/schema.ts';
import { change, type Db } from '../store/store.ts';
import { directoryOf, exactOf, isOnFiles, selectRules, type SealedCall, type StoredRule } from './records.ts';

/** Past this an agent is burying the request that matters. */
const MOST_PENDING = 20;
const MOST_KEYS = 100;
/** Past its expiry, an approval is kept for as long as an idempotency key is. The audit log has it for good. */
const KEPT = 24 * 3_600_000;
const METHOD = {
  run: 'run.start',
  start: 'session.start',
  replace: 'session.start',
  restart: 'session.restart',
  read: null,
  write: null,
} as const;

/** What an agent wants to do. */
export interface Wish {
  kind: StoredRule['kind'];
  host: Named;
  workspace: Named;
  session: { id: string | null; name: string | null };
  command: string;
  env: Record<string, string>;
  /** For the call that does it, with ids in place of names. */
  input: Record<string, unknown>;
  /** On an SSH server: the profile and all that decides where it leads. A remembered approval holds for those alone. */
  ssh?: unknown[] | undefined;
}

export interface Act extends Wish {
  /** An act on files that may go on from an earlier call. */
  continues?: boolean | undefined;
  /** The directory, or why the host would not run it now. An earlier request or run may be that very reason. */
  cwd: string | PtylineError;
  /** Why it is not worth a person's time. */
  refusal?: PtylineError | undefined;
  /** For `ssh.run`, whose session starts with it. */
  runId?: string;
}

/** What an approval and the calls that repeat it have in common. */
type Digests = Pick<typeof approvals.$inferSelect, 'agentId' | 'digest' | 'inputDigest' | 'keys'>;

/** For an agent that need not ask now, and may have had to before. If it went ahead, it would do the act twice. */
export function earlierRequest(relay: Relay, context: Handling, wish: Wish): Promise<string | undefined> {
  return join(relay, relay.db, wish, digestsOf(relay, context, wish));
}

/** For an agent that must ask now, and may not have had to before: what its host has started under the call's key. */
export async function doneBefore(
  { links }: Relay,
  { actor, call: { key }, consent }: Handling,
  host: Named,
  session?: string,
): Promise<string | null> {
  if (key === undefined || consent) return null;
  return (await links.to(host).call('key.find', { actorId: actor.id, key, session })).id;
}

/** A person's word for an agent's act, given just now or remembered; or else the approval that asks for it. */
export async function consentTo(relay: Relay, context: Handling, act: Act): Promise<Consent | { id: string }> {
  if (context.consent) return context.consent;
  const { actor, scope } = context;
  const { kind, command, cwd } = act;
  const digests = digestsOf(relay, context, act);
  const answer = await change(relay.db, async (tx): Promise<Consent | { id: string; fresh?: true }> => {
    const audit = (action: string, details: object): Promise<unknown> =>
      relay.audit.append(tx, [{ actor, action, details: { ...details, kind, command, cwd }, ...scope }]);
    const joined = await join(relay, tx, act, digests);
    if (joined) return { id: joined };

    const report = kind === 'run' ? relay.registry.get(act.session.id ?? '')?.report : undefined;
    const remembered = await selectRules(tx, eq(rules.digest, digests.digest));
    // Where the directory is not known, the host refuses unless it is the rule's, or the call is a repeat.
    const rule = remembered.find(
      (each) =>
        (typeof cwd !== 'string' || directoryOf(relay.keyring, each) === cwd) && (!report || reaches(each, report)),
    );
    if (rule && typeof cwd === 'string') await audit('approval.reuse', { id: rule.id, approvedBy: rule.decider.name });
    if (rule)
      return { by: actorOf(rule.decider), cwd: directoryOf(relay.keyring, rule), runId: null, remembered: true };

    if (typeof cwd !== 'string') throw cwd;
    if (act.refusal) throw act.refusal;
    const { id, runId, envNames } = await ask(relay, tx, { ...act, cwd }, digests);
    await audit('approval.request', { id, runId, ...(envNames.length > 0 && { variables: envNames }) });
    return { id, fresh: true };
  });
  if ('fresh' in answer) await relay.approvals.announce(answer.id);
  if ('fresh' in answer) relay.alerts.approvalAsked(answer.id);
  return answer;
}

function digestsOf({ keyring }: Relay, { actor, call }: Handling, act: Wish): Digests {
  const { kind, host, workspace, session, command } = act;
  const mac = (...parts: unknown[]): string => keyring.mac('approval', actor.id, kind, ...parts).toString('base64url');
  const env = Object.entries(act.env).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    agentId: actor.id,
    // An act that ends a session is the same act only there.
    digest: mac(
      host.id,
      workspace.id,
      command,
      env,
      kind === 'restart' ? session.id : kind === 'replace' && session.name,
      ...(act.ssh ?? []),
    ),
    inputDigest: mac({ ...act.input, env }),
    keys: call.key === undefined ? [] : [mac('key', call.key)],
  };
}

/**
 * The approval that a call repeats: one under its key, one that is pending, a start whose outcome its agent has not
 * heard, or an act on files that is yet to be done.
 */
async function join(
  { registry, keyring }: Relay,
  tx: Db,
  { kind, cwd, workspace, continues }: Wish & Partial<Act>,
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
  const masks = await masksIn(tx, keyring, alike.length > 0 ? workspace.id : undefined);
  const joined = alike.find((approval) => {
    const { status, sealedCall, collected, sessionId } = approval;
    if (isOnFiles(kind)) return !collected || (continues && status === 'approved');
    const unheardOf =
      kind !== 'run' && !collected && (status !== 'approved' || (kind !== 'restart' && registry.get(sessionId ?? '')));
    return (
      (sealedCall ?? unheardOf) &&
      (typeof cwd !== 'string' || (sealedCall ? cwd : masks.apply(cwd)) === exactOf(keyring, approval).cwd)
    );
  });
  if (joined && keys.length > 0)
    await tx
      .update(approvals)
      .set({ keys: sql`(array_prepend(${keys[0]}::text, ${approvals.keys}))[1:${sql.raw(String(MOST_KEYS))}]` })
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
  const own = eq(approvals.agentId, digests.agentId);
  const open = await tx.$count(approvals, and(own, isNotNull(approvals.sealedCall)));
  if (open >= MOST_PENDING)
    throw new PtylineError(
      'busy',
      `An agent has at most ${MOST_PENDING} approvals waiting. Wait for an answer, or cancel one.`,
    );
  const call: SealedCall = { method: act.runId ? 'ssh.run' : METHOD[kind], input, exact: { command, cwd } };
  const masks = await masksIn(tx, keyring, workspace.id);
  const approval = {
    ...digests,
    id: newId('p'),
    status: 'pending' as const,
    workspaceId: workspace.id,
    hostId: host.id,
    kind,
    command: masks.apply(command),
    cwd: masks.apply(cwd),
    envNames: Object.keys(env),
    sealedCall: keyring.seal(JSON.stringify(call)),
    sessionId: session.id,
    sessionName: session.name,
    runId: act.runId ?? (kind === 'run' && session.id ? newRunId(session.id) : null),
    expiresAt: new Date(Date.now() + settings.approvalTtl),
  };
  await tx
    .delete(approvals)
    .where(and(own, isNull(approvals.sealedCall), lt(approvals.expiresAt, new Date(Date.now() - KEPT))));
  await tx.insert(approvals).values(approval);
  return approval;
}

/** A rule lends only its approver's own lease, and does not bring back an agent that a person took over from. */
function reaches({ agentId, approvedBy }: StoredRule, { controller, takenOver }: SessionReport): boolean {
  return (
    [undefined, agentId, approvedBy].includes(controller?.id) && !takenOver.some(({ agent }) => agent.id === agentId)
  );
}
