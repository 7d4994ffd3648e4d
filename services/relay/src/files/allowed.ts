/** An agent that must ask does an act on files itself, by repeating its call once a person has approved. */
import { describeRefused, PtylineError } from '@ptyline/protocol';
import { and, eq, gt, inArray, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import { operates } from '../access/enforce.ts';
import { asks } from '../access/rights.ts';
import { consentTo, type Act } from '../approvals/consent.ts';
import type { StoredApproval } from '../approvals/records.ts';
import { userOf, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { approvals } from '../store/schema.ts';
import { changesFiles, describeAct, describeHomes, endsOf, textOf, type FileAct } from './acts.ts';
import type { Place } from './places.ts';

export type { FileAct } from './acts.ts';

/** No interruption keeps an approval alive past this. */
const LATEST = sql`${approvals.createdAt} + interval '24 hours'`;
/** Such an approval is never revived. */
const SPENT = { expiresAt: sql`${approvals.createdAt}` };

/** An act's leave to go ahead. None of these rejects. */
export interface Pass {
  /** It is over, so no call `continues` it. */
  finished(): Promise<void>;
  /** It was cut off or paused, and can be resumed for as long as an approval waits. */
  interrupted(): Promise<void>;
  /** Nothing was read or changed, so the approval covers another try. */
  unused(): Promise<void>;
}

/**
 * Throws `awaiting_approval` or `denied`, unless the caller needs no approval or has one for this very act. A copy
 * between two workspaces needs one from each in which the agent must ask.
 */
export async function mustBeAllowed(relay: Relay, context: Handling, act: FileAct): Promise<Pass> {
  const principal = userOf(context);
  const asking = endsOf(act).filter(({ place }) => asks(principal, place.workspace));
  const ids: string[] = [];
  for (const place of new Map(asking.map(({ place }) => [place.workspace.id, place])).values()) {
    // A host that is away is worth neither a person's time nor their approval.
    relay.links.to(place.host);
    const id = await takeApproval(relay, context, wishOf(act, place));
    if (id) ids.push(id);
  }
  const { db, settings, logger } = relay;
  const set = async (values: PgUpdateSetSource<typeof approvals>): Promise<void> => {
    if (ids.length === 0) return;
    await db
      .update(approvals)
      .set(values)
      .where(and(inArray(approvals.id, ids), gt(approvals.expiresAt, approvals.createdAt)))
      .catch(() => logger.warn({ approvals: ids }, 'cannot note what became of an approved act'));
  };
  const renewed = (): string => new Date(Date.now() + settings.approvalTtl).toISOString();
  return {
    finished: () => set(SPENT),
    interrupted: () => set({ expiresAt: sql`least(${renewed()}::timestamptz, ${LATEST})` }),
    unused: async () => (act.continues ? undefined : set({ collected: false })),
  };
}

function wishOf(act: FileAct, { host, workspace }: Place): Act {
  const [command, cwd] = [describeAct(act), describeHomes(act)];
  const ssh = endsOf(act).map(({ place: { host, profile } }) => [
    host.id,
    profile && [profile.id, profile.target, profile.user, profile.port, profile.jump],
  ]);
  return {
    ...{ kind: changesFiles(act) ? 'write' : 'read', host, workspace, session: { id: null, name: null } },
    ...{ command, cwd, env: {}, ssh, continues: act.continues },
    input: { command, ssh, workspace: workspace.id, content: textOf(act) },
  };
}

/** Gives the approval that it has used, or null for a remembered one. */
async function takeApproval(relay: Relay, context: Handling, wish: Act): Promise<string | null> {
  const { db } = relay;
  const { host, workspace } = wish;
  // The act's own record answers a repeated key. An approval is joined by its act alone.
  const unkeyed = { ...context, scope: { host, workspace }, call: { ...context.call, key: undefined } };
  for (;;) {
    const answer = await consentTo(relay, unkeyed, wish);
    if ('by' in answer) return null;
    const approval = await relay.approvals.get(answer.id);
    const { id, status, decidedBy } = approval;
    if (status !== 'approved') {
      if (status !== 'pending') await relay.approvals.heard(id);
      throw refusalOf(approval);
    }
    await relay.approvals.begin(id);
    const stands = await operates(db, decidedBy ?? '', workspace.id);
    // Of two calls at once, one gets here first.
    const taken = await db
      .update(approvals)
      .set(stands ? { collected: true } : SPENT)
      .where(and(eq(approvals.id, id), stands && !wish.continues ? eq(approvals.collected, false) : undefined))
      .returning({ id: approvals.id });
    if (stands && taken.length > 0) return id;
  }
}

function refusalOf({ id, status, reason, decider }: StoredApproval): PtylineError {
  return status === 'pending'
    ? new PtylineError(
        'awaiting_approval',
        `A person must approve this first, as ${id}. Repeat the call once they have. Wait for that with: ptyline approvals wait ${id}`,
        id,
      )
    : new PtylineError('denied', describeRefused({ status, reason, decidedBy: decider?.name ?? null }), id);
}
