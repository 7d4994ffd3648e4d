import {
  dispatch,
  hasCode,
  PtylineError,
  toPtylineError,
  type Call,
  type DispatchSteps,
  type Request,
} from '@ptyline/protocol';
import { eq, lt } from 'drizzle-orm';
import { authorise } from './access/authorise.ts';
import { ANONYMOUS, TokenRefusal } from './access/principal.ts';
import { Concealed } from './access/rights.ts';
import { agentHandlers } from './agents/handlers.ts';
import { notificationHandlers } from './alerts/handlers.ts';
import { approvalHandlers } from './approvals/handlers.ts';
import { runHandlers } from './approvals/runs.ts';
import { contextHandlers } from './assistant/context/handlers.ts';
import { memoryHandlers } from './assistant/memory/handlers.ts';
import { providerHandlers } from './assistant/providers/handlers.ts';
import { conversationHandlers } from './assistant/conversations/handlers.ts';
import { turnHandlers } from './assistant/turns/handlers.ts';
import { suggestionHandlers } from './assistant/terminal/handlers.ts';
import { summaryHandlers } from './assistant/summary/handlers.ts';
import { auditHandlers } from './audit/handlers.ts';
import type { AuditEntry } from './audit/log.ts';
import { signInHandlers } from './auth/handlers.ts';
import { tokenHandlers } from './auth/token-handlers.ts';
import { userHandlers } from './auth/user-handlers.ts';
import { backupHandlers } from './backup/handlers.ts';
import type { Arrival, Context, Handlers, Handling, RelayMethod } from './context.ts';
import { fileHandlers } from './files/handlers.ts';
import { transferHandlers } from './files/transfers/handlers.ts';
import { hostHandlers } from './hosts/handlers.ts';
import { outputOf } from './idempotency.ts';
import { signals } from './monitoring/signals.ts';
import { notesHandlers } from './notes/handlers.ts';
import { erasureHandlers } from './recordings/erasure/handlers.ts';
import { exchangeHandlers } from './recordings/exchange/handlers.ts';
import { recordingHandlers } from './recordings/handlers.ts';
import { keepingHandlers } from './recordings/keeping/handlers.ts';
import { searchHandlers } from './recordings/search/handlers.ts';
import type { Relay } from './relay.ts';
import { roomHandlers } from './room/handlers.ts';
import { sessionHandlers } from './sessions/handlers.ts';
import { passedHandlers } from './sessions/passed.ts';
import { Limit } from './shared/limit.ts';
import { sharingHandlers } from './sharing/handlers.ts';
import { sshHandlers } from './ssh/handlers.ts';
import { explain } from './store/failure.ts';
import { idempotency } from './store/schema.ts';
import { change } from './store/store.ts';
import { workspaceHandlers } from './workspaces/handlers.ts';

const IDEMPOTENCY_LIFETIME = 24 * 3_600_000;

interface IdempotencyRecord {
  key: string;
  inputDigest: string;
}

/** Every call to the relay goes through here, whatever its transport. */
export class Dispatcher {
  readonly #relay: Relay;
  readonly #handlers: Handlers;
  readonly #refusals: Limit;

  constructor(relay: Relay) {
    this.#relay = relay;
    this.#refusals = new Limit(relay, 'refusals', { points: relay.settings.auditedRefusals, duration: 60 });
    this.#handlers = {
      ...signInHandlers(relay),
      ...userHandlers(relay),
      ...tokenHandlers(relay),
      ...workspaceHandlers(relay),
      ...hostHandlers(relay),
      ...transferHandlers(relay),
      ...sessionHandlers(relay),
      ...roomHandlers(relay),
      ...fileHandlers(relay),
      ...passedHandlers(relay),
      ...sharingHandlers(relay),
      ...sshHandlers(relay),
      ...runHandlers(relay),
      ...suggestionHandlers(relay),
      ...agentHandlers(relay),
      ...approvalHandlers(relay),
      ...notificationHandlers(relay),
      ...conversationHandlers(relay),
      ...turnHandlers(relay),
      ...auditHandlers(relay),
      ...providerHandlers(relay),
      ...backupHandlers(relay),
      ...recordingHandlers(relay),
      ...keepingHandlers(relay),
      ...searchHandlers(relay),
      ...notesHandlers(relay),
      ...contextHandlers(relay),
      ...memoryHandlers(relay),
      ...summaryHandlers(relay),
      ...exchangeHandlers(relay),
      ...erasureHandlers(relay),
    };
  }

  async call(request: Request, arrival: Arrival): Promise<unknown> {
    const started = performance.now();
    const heartbeat = setInterval(
      () => request.progress?.({ elapsedMs: Math.round(performance.now() - started) }),
      this.#relay.settings.heartbeat,
    );
    let failure: PtylineError | undefined;
    try {
      return await dispatch(this.#steps, request, this.#contextOf(arrival));
    } catch (thrown) {
      const error = (failure = explain(thrown));
      if (hasCode(error, 'internal', 'disk_full', 'unreachable'))
        this.#relay.logger.error({ method: request.method, reason: error.message }, 'a call failed');
      throw error;
    } finally {
      clearInterval(heartbeat);
      signals.emit('call', request.method, performance.now() - started, failure?.code);
    }
  }

  /** For what is refused before it becomes a call: a socket, or a frame. */
  refused(action: string, error: PtylineError, arrival: Arrival, scope: Context['scope'] = {}): Promise<void> {
    return this.#refused(action, error, { ...this.#contextOf(arrival), scope });
  }

  #contextOf(arrival: Arrival): Context {
    const { principal } = arrival;
    return {
      ...arrival,
      actor: principal instanceof PtylineError ? ANONYMOUS : principal.actor,
      scope: {},
      found: {},
    };
  }

  readonly #steps: DispatchSteps<Context> = {
    authorise: (call, context) => authorise(this.#relay, call, context),
    run: (call, context) =>
      this.#runInTurn(call, context).catch(async (error: unknown) => {
        if (error instanceof Concealed) await this.#refused(call.name, error, context);
        throw error;
      }),
    // Each visit to the login page asks whether there is a login to refresh.
    refused: (name, error, context) =>
      name === 'auth.refresh' && error.code === 'unauthenticated' ? undefined : this.#refused(name, error, context),
  };

  /** A repeat that arrives while the first call is still running waits, and then gets its answer. */
  async #runInTurn(call: Call, context: Context): Promise<unknown> {
    const record = this.#idempotencyRecord(call, context);
    if (!record) return this.#run(call, context, null);
    return this.#relay.driver.locks.inTurn(`call ${record.key}`, () => this.#run(call, context, record));
  }

  async #run(call: Call, context: Context, record: IdempotencyRecord | null): Promise<unknown> {
    const [earlier] = record
      ? await this.#relay.db.select().from(idempotency).where(eq(idempotency.key, record.key))
      : [];
    if (earlier && earlier.inputDigest !== record?.inputDigest)
      throw new PtylineError('conflict', 'This idempotency key was used with other input.');
    if (earlier?.output) return outputOf(this.#relay.keyring, earlier.output);
    if (earlier)
      throw new PtylineError(
        'conflict',
        'That was done already. Its answer is not kept: it held a secret, or what it was about is deleted.',
      );

    const commit: Handling['commit'] = (work) =>
      change(this.#relay.db, async (tx) => {
        const others: Omit<AuditEntry, 'actor'>[] = [];
        const output = await work(tx, (entry) => others.push(entry));
        const values: Record<string, unknown> = { ...call.input, ...output };
        const details = Object.fromEntries(
          (Array.isArray(call.method.audit) ? (call.method.audit as string[]) : []).map((field) => [
            field,
            values[field],
          ]),
        );
        if (call.method.permission === 'anyone') details.address = context.address;
        await this.#relay.audit.append(
          tx,
          [{ action: call.name, details, ...context.scope }, ...others].map((entry) => ({
            ...entry,
            actor: context.actor,
          })),
        );
        if (record) {
          await tx.delete(idempotency).where(lt(idempotency.createdAt, new Date(Date.now() - IDEMPOTENCY_LIFETIME)));
          await tx.insert(idempotency).values({
            ...record,
            output: call.method.secret ? null : this.#relay.keyring.seal(JSON.stringify(output)),
          });
        }
        return output;
      });
    const handler = this.#handlers[call.name as RelayMethod] as (input: unknown, context: Handling) => unknown;
    return handler(call.input, Object.assign(context, { call, commit }));
  }

  /** Only for changes that the relay makes itself. A host keeps the keys of its own. */
  #idempotencyRecord({ name, method, input, key }: Call, { actor }: Context): IdempotencyRecord | null {
    if (key === undefined || !Array.isArray(method.audit) || actor === ANONYMOUS) return null;
    const digest = (...parts: unknown[]): string =>
      this.#relay.keyring.mac('idempotency', ...parts).toString('base64url');
    return {
      key: digest(actor.id, name, key),
      inputDigest: digest({ ...input, password: null, current: null, passphrase: undefined }),
    };
  }

  async #refused(action: string, error: PtylineError, context: Context): Promise<void> {
    const { audit, logger } = this.#relay;
    const actor = error instanceof TokenRefusal ? error.actor : context.actor;
    const details = { code: error.code, reason: error.message, address: context.address };
    const within = await this.#refusals.count(actor.kind === 'anonymous' ? context.address : actor.id).then(
      (wait) => wait === null,
      // Without the database the row fails too, which is logged.
      () => true,
    );
    if (!within) return logger.warn({ action, actor: actor.name, ...details }, 'refused, too often to audit');
    await audit.record({ actor, action, outcome: 'refused', details, ...context.scope }).catch((failure: unknown) => {
      logger.error(
        { action, actor: actor.name, ...details, failure: toPtylineError(failure).message },
        'refused, and the audit log cannot be written',
      );
    });
  }
}
