import { EventEmitter, once } from 'node:events';
import { hasCode, PtylineError, type Run, type Session, type Turn } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import type { Relay } from '../../relay.ts';
import { conversations } from '../../store/conversation-schema.ts';
import type { Mandate } from '../turns/mandate.ts';
import { RELAY_STOPPED } from '../turns/recovery.ts';
import type { Work } from './tool.ts';

/** Milliseconds for which a host keeps a request for control. One that is offline could not say that it has expired. */
const REQUEST = 10 * 60_000;
/** Milliseconds that a host has to take back what a turn held. Whatever it misses is revoked when it next connects. */
const LEAVING = 3000;

/** A turn's dealings with one session. */
export interface Dealings {
  /** It has tried to run or type there. */
  acted: boolean;
  /** A person gave it the keys, at its request. */
  given: boolean;
  /** A person declined to, or took the terminal from it. It does not ask again. */
  keptOut: boolean;
  /** Commands that a person denied. */
  denied: Set<string>;
  /** Its runs that have not been seen to end. */
  runs: Map<string, Pick<Run, 'approvalId'>>;
}

/** The sessions that one turn has touched, and what it must give back in each. */
export class Reach {
  readonly #relay: Relay;
  readonly #mandate: Mandate;
  readonly #dealings = new Map<string, Dealings>();
  readonly #changes = new EventEmitter();

  constructor(relay: Relay, mandate: Mandate) {
    this.#relay = relay;
    this.#mandate = mandate;
  }

  has(sessionId: string | undefined): boolean {
    return this.#dealings.has(sessionId ?? '');
  }

  sessionChanged(): void {
    this.#changes.emit('change');
  }

  /** The session that a tool names, or else the conversation's. The dispatcher refuses one that is out of reach. */
  async enter(ref: string | undefined, show: Work['show']): Promise<[Session, Dealings]> {
    const named = ref ?? this.#mandate.conversation.sessionId;
    if (named === null) throw new PtylineError('invalid_input', 'Name a session. list_sessions gives them.');
    const session = await this.#mandate.call('session.status', { session: named });
    const dealings = this.#dealings.get(session.id) ?? {
      acted: false,
      given: false,
      keptOut: false,
      denied: new Set(),
      runs: new Map(),
    };
    this.#dealings.set(session.id, dealings);
    show({ session: { id: session.id, name: session.name } });
    await this.drawOn([session.id]);
    return [session, dealings];
  }

  /** Notes that the conversation is about to hold text of these sessions, so that their erasure or deletion finds it. */
  async drawOn(sessionIds: string[]): Promise<void> {
    const { id, sources } = this.#mandate.conversation;
    const fresh = [...new Set(sessionIds)].filter((each) => !sources.includes(each));
    if (fresh.length === 0) return;
    await this.#relay.db
      .update(conversations)
      .set({ sources: [...sources, ...fresh] })
      .where(eq(conversations.id, id));
    sources.push(...fresh);
  }

  /** Tries an act. If that is refused for want of control, it asks a person for control and tries once more. */
  async withControl<T>(session: Session, dealings: Dealings, show: Work['show'], act: () => Promise<T>): Promise<T> {
    const { call } = this.#mandate;
    dealings.acted = true;
    try {
      return await act();
    } catch (error) {
      if (!hasCode(error, 'lease_held', 'taken_over')) throw error;
      if (dealings.given && error.code === 'taken_over') dealings.keptOut = true;
    }
    if (!dealings.keptOut) {
      await call('lease.request', { session: session.id });
      show({ status: 'awaiting_control' });
      dealings.given = await this.#answerTo(session.id);
      dealings.keptOut = !dealings.given;
    }
    if (dealings.keptOut) {
      await this.release(session.id);
      throw new PtylineError(
        'lease_held',
        'Nothing was done: that needs control of the terminal, and you were not given it.',
      );
    }
    show({ status: 'running' });
    return act();
  }

  /** Gives up the lease or the request for it, if the assistant has either. */
  async release(session: string, signal?: AbortSignal): Promise<void> {
    const { call, assistant } = this.#mandate;
    const { controller, requests } = await call('session.status', { session }, signal);
    if ([controller, ...requests].some((each) => each?.id === assistant.actor.id))
      await call('lease.release', { session }, signal);
  }

  /** Withdraws what still waits for approval and gives control back. Only a stop interrupts a command that is running. */
  async leave(status: Turn['status']): Promise<void> {
    const { approvals, registry } = this.#relay;
    const { call, assistant, conversation } = this.#mandate;
    const signal = AbortSignal.timeout(LEAVING);
    const why = status === 'interrupted' ? RELAY_STOPPED : "The assistant's answer ended first.";
    for (const [session, { acted, runs }] of this.#dealings) {
      for (const [run, { approvalId }] of runs) {
        const open = approvalId === null ? undefined : await approvals.lookUp(approvalId);
        if (open?.status === 'pending' && (await approvals.end(open, 'withdrawn', why, assistant.actor))) continue;
        if (status === 'stopped') await call('run.cancel', { run }, signal).catch(() => undefined);
        // It was approved, and its host is away.
        const late = open && (await approvals.get(open.id));
        if (late?.sealedCall) await approvals.end(late, 'withdrawn', why, assistant.actor);
      }
      const mayAct = assistant.roles.get(conversation.workspaceId) === 'operator';
      if (acted && mayAct && registry.get(session)?.workspace.id === conversation.workspaceId)
        await this.release(session, signal).catch(() => undefined);
    }
  }

  /** True once the assistant has the keys, and false once its request has gone without them. */
  async #answerTo(sessionId: string): Promise<boolean> {
    const { assistant, stopped } = this.#mandate;
    const over = new AbortController();
    const end = (): void => over.abort();
    const timer = setTimeout(end, REQUEST);
    stopped.addEventListener('abort', end);
    try {
      for (;;) {
        stopped.throwIfAborted();
        const { controller, requests = [] } = this.#relay.registry.get(sessionId)?.report ?? {};
        if (controller?.id === assistant.actor.id && controller.scope === 'keys') return true;
        if (over.signal.aborted || !requests.some(({ id }) => id === assistant.actor.id)) return false;
        await once(this.#changes, 'change', { signal: over.signal }).catch(() => undefined);
      }
    } finally {
      clearTimeout(timer);
      stopped.removeEventListener('abort', end);
    }
  }
}
