import { hasCode, PtylineError, toPtylineError, type Actor, type Session, type Waiting } from '@ptyline/protocol';
import { and, eq, isNotNull, or } from 'drizzle-orm';
import { operates } from '../access/enforce.ts';
import { actorOf, SYSTEM } from '../access/principal.ts';
import { loadAgent } from '../agents/directory.ts';
import { topic } from '../cluster/topic.ts';
import { isOpenTo } from '../hosts/directory.ts';
import { masksIn } from '../recordings/masks.ts';
import type { Relay } from '../relay.ts';
import { isOver, SETTLING } from '../shared/standing.ts';
import { Waiters } from '../shared/waiters.ts';
import { approvals } from '../store/schema.ts';
import { change } from '../store/store.ts';
import {
  callOf,
  describeApproval,
  exactOf,
  scopeOfApproval,
  sees,
  selectApprovals,
  type StoredApproval,
} from './records.ts';

const REVIEW_RETRY = 2000;
const REVIEW_GATHER = 100;

/** An approval's id. */
const CHANGED = topic<string>('approval');

/** What becomes of approvals by itself: an approved act begins, and a pending one expires or loses its point. */
export class Approvals {
  readonly #relay: Relay;
  readonly #waiters = new Waiters();
  readonly #beginning = new Map<string, Promise<void>>();
  #timer: NodeJS.Timeout | undefined;
  #due = Infinity;
  #closed = false;

  constructor(relay: Relay) {
    this.#relay = relay;
    relay.bulletins.on(CHANGED, (id) => this.#announce(id));
    relay.bulletins.onRecheck(() => this.#waiters.wakeAll());
  }

  /** By its id or its run's. */
  async lookUp(id: string): Promise<StoredApproval | undefined> {
    return (await selectApprovals(this.#relay.db, or(eq(approvals.id, id), eq(approvals.runId, id))))[0];
  }

  async get(id: string): Promise<StoredApproval> {
    const approval = await this.lookUp(id);
    if (!approval) throw new Error(`The approval ${id} has vanished.`);
    return approval;
  }

  /** Tells those who wait for an approval, or may see it, how it now stands. */
  announce(id: string): Promise<void> {
    return this.#relay.bulletins.post(CHANGED, id);
  }

  /** Gives the approval once its act has begun or never will, or as it stands when the wait ends. */
  until(id: string, timeoutMs: number, { signal }: Waiting): Promise<StoredApproval> {
    const read = (): Promise<StoredApproval> => this.get(id);
    return this.#waiters.until(id, { read, settled: ({ sealedCall }) => !sealedCall, timeoutMs, signal });
  }

  /** For the agent that asked to start a session. Once it has been told of that, asking again is a new request. */
  async collect(id: string): Promise<StoredApproval> {
    let approval = await this.get(id);
    if (approval.status === 'approved' && approval.sealedCall) {
      await this.begin(id).catch(() => undefined);
      approval = await this.get(id);
    }
    if (approval.status === 'approved' && approval.sealedCall)
      throw new PtylineError('host_offline', `It is approved, and starts when ${approval.host.name} is back.`);
    if (approval.status !== 'pending') await this.heard(id);
    return approval;
  }

  async heard(id: string): Promise<void> {
    await this.#relay.db.update(approvals).set({ collected: true }).where(eq(approvals.id, id));
  }

  /** Makes an approved call as its agent, with the rights that the agent has now. A host does a repeat only once. */
  begin(id: string): Promise<void> {
    const beginning =
      this.#beginning.get(id) ??
      this.#relay.driver.locks
        .inTurn(`approval ${id}`, () => this.#begin(id))
        .finally(() => this.#beginning.delete(id));
    this.#beginning.set(id, beginning);
    return beginning;
  }

  /** Ends an approval whose act has not begun. False if it was no longer as `approval` has it. */
  async end(
    approval: StoredApproval,
    status: 'expired' | 'withdrawn',
    reason: string,
    actor: Actor = SYSTEM,
  ): Promise<boolean> {
    const { db, audit, keyring } = this.#relay;
    const { id, agent, command } = approval;
    const ended = await change(db, async (tx) => {
      const masks = await masksIn(tx, keyring, approval.workspaceId);
      const [row] = await tx
        .update(approvals)
        .set({ status, reason: masks.apply(reason), sealedCall: null })
        .where(and(eq(approvals.id, id), eq(approvals.status, approval.status), isNotNull(approvals.sealedCall)))
        .returning({ id: approvals.id });
      const action = status === 'expired' ? 'approval.expire' : 'approval.withdraw';
      const details = { id, agent: agent.name, command, reason };
      if (row) await audit.append(tx, [{ actor, action, details, ...scopeOfApproval(approval) }]);
      return row !== undefined;
    });
    if (ended) await this.announce(id);
    return ended;
  }

  /** Looks at every open approval, after a start, an expiry, a host's return or a change of rights. It never rejects. */
  async review(): Promise<void> {
    try {
      for (const approval of await selectApprovals(this.#relay.db, isNotNull(approvals.sealedCall))) {
        if (approval.status === 'approved') {
          void this.begin(approval.id).catch(() => this.#reviewAt(Date.now() + REVIEW_RETRY));
        } else if (approval.expiresAt.getTime() <= Date.now()) {
          await this.end(approval, 'expired', 'Nobody answered the request for approval in time.');
        } else {
          const why = await this.#whyPointless(approval);
          if (why) await this.end(approval, 'withdrawn', why);
          else this.#reviewAt(approval.expiresAt.getTime());
        }
      }
    } catch (error) {
      if (!this.#closed)
        this.#relay.logger.warn({ reason: toPtylineError(error).message }, 'cannot review the approvals');
      this.#reviewAt(Date.now() + REVIEW_RETRY);
    }
  }

  /** Hosts that come back together share one review. */
  reviewSoon(): void {
    this.#reviewAt(Date.now() + REVIEW_GATHER);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  async #announce(id: string): Promise<void> {
    const { keyring, connections } = this.#relay;
    const approval = await this.get(id);
    if (approval.sealedCall) this.#reviewAt(approval.expiresAt.getTime());
    this.#waiters.wake(id);
    connections.approvalChanged((principal) =>
      sees(principal, approval) ? describeApproval(keyring, principal, approval) : null,
    );
  }

  async #begin(id: string): Promise<void> {
    const { db, keyring, dispatcher, settings } = this.#relay;
    const approval = await this.get(id);
    const { runId, decider, expiresAt } = approval;
    const { cwd } = exactOf(keyring, approval);
    const call = callOf(keyring, approval);
    if (approval.status !== 'approved' || !call || !decider) return;
    // An agent has as long to come back for its act on files as the person had to answer.
    let started: object = call.method ? {} : { expiresAt: new Date(Date.now() + settings.approvalTtl) };
    try {
      const principal = await loadAgent(db, approval.agentId);
      if (!principal) throw new PtylineError('forbidden', "The agent's token was revoked.");
      // Past its time it is not sent again. If it did reach its host, the host has the run.
      if (call.method && expiresAt.getTime() > Date.now()) {
        const consent = { by: actorOf(decider), cwd, runId, remembered: false };
        const output = await dispatcher.call(
          { method: call.method, input: call.input, key: id, age: 0 },
          { principal, address: 'approval', consent },
        );
        if (!runId) started = { sessionId: (output as Session).id, sessionName: (output as Session).name };
      }
    } catch (error) {
      if (hasCode(error, 'host_offline', 'timeout', 'unreachable')) return this.#reviewAt(Date.now() + REVIEW_RETRY);
      await this.end(approval, 'withdrawn', `It was approved, and could not begin. ${toPtylineError(error).message}`);
      throw error;
    }
    await db
      .update(approvals)
      .set({ ...started, sealedCall: null })
      .where(eq(approvals.id, id));
    await this.announce(id);
  }

  async #whyPointless({ agentId, workspace, host, sessionId }: StoredApproval): Promise<string | null> {
    const { db } = this.#relay;
    if (!(await operates(db, agentId, workspace.id))) return `The agent may no longer act in ${workspace.name}.`;
    if (!(await isOpenTo(db, host.id, [workspace.id]))) return `${host.name} is no longer open to ${workspace.name}.`;
    const over =
      sessionId && (await isOver(this.#relay, sessionId, (session) => session?.workspaceId !== workspace.id));
    if (over === 'unsure') this.#reviewAt(Date.now() + SETTLING);
    return over === true ? 'Its session was stopped or moved.' : null;
  }

  #reviewAt(time: number): void {
    if (time >= this.#due || this.#closed) return;
    clearTimeout(this.#timer);
    this.#due = time;
    this.#timer = setTimeout(() => {
      this.#due = Infinity;
      void this.review();
    }, time - Date.now());
  }
}
