import { PtylineError, toPtylineError, type ProviderName } from '@ptyline/protocol';
import { topic } from '../../cluster/topic.ts';
import { Queues } from '../../queues.ts';
import type { Relay } from '../../relay.ts';
import { Limit } from '../../shared/limit.ts';
import { assistantOff, modelProvider } from '../../store/provider-schema.ts';
import { Catalogue } from './catalogue.ts';
import type { Endpoint } from './endpoint.ts';
import { ProviderFailure } from './failures.ts';
import { Line } from './line.ts';
import type { Step, StepEvent, Tokens } from './step.ts';
import { recordUse } from './usage.ts';

export { ContextTooLong, NoTools, ProviderFailure } from './failures.ts';
export { messagesOf } from './messages-of.ts';
export type { ModelMessage, StepEvent, Tokens, ToolOffer } from './step.ts';

/** Requests that one user may have with the provider at once. A new conversation makes two: its answer and its title. */
const AT_ONCE = 16;
/** The part of a context that is left for the answer, up to this many tokens. */
const FOR_ANSWER = { part: 0.25, most: 8192 };

export const SETTINGS_CHANGED = topic<null>('assistant.settings');

export class NoAssistant extends PtylineError {
  readonly why: 'unset' | 'off';

  constructor(why: NoAssistant['why']) {
    super(
      'no_assistant',
      why === 'off'
        ? 'The assistant is turned off in this workspace. An admin of the workspace can turn it on.'
        : 'No model provider is set up for the assistant. A relay admin can set one on the Assistant page, with "ptyline assistant set", or in PTYLINE_AI_PROVIDER.',
    );
    this.why = why;
  }
}

export interface Provider {
  source: 'environment' | 'stored';
  line: Line;
  catalogue: Catalogue;
}

export interface Ready {
  provider: ProviderName;
  model: string;
  /** The tokens that a request may take. */
  budget: number;
}

/** The relay's model provider, and who may ask it how much. */
export class Models {
  readonly #relay: Relay;
  readonly #rate: Limit;
  /** The ids of the workspaces that have turned the assistant off. */
  #off = new Set<string>();
  readonly #running = new Set<{ userId: string; workspaceId: string | null; ending: AbortController }>();
  readonly #listeners = new Set<(workspaceId: string | null, why: NoAssistant) => void>();
  #provider: Provider | undefined;
  readonly #loads = new Queues();

  constructor(relay: Relay) {
    this.#relay = relay;
    this.#rate = new Limit(relay, 'model', { points: relay.settings.ai.rate, duration: 60 });
    relay.bulletins.on(SETTINGS_CHANGED, () => this.load());
    relay.bulletins.onRecheck(() => this.load());
  }

  get provider(): Provider | undefined {
    return this.#provider;
  }

  /** Reads the settings, at the start and after each change, and stops what they no longer allow. */
  load(): Promise<void> {
    return this.#loads.run(() => this.#read());
  }

  async #read(): Promise<void> {
    const { db, keyring, settings } = this.#relay;
    const [[row], off] = await Promise.all([db.select().from(modelProvider), db.select().from(assistantOff)]);
    const stored: Endpoint | undefined = row && {
      provider: row.provider,
      url: row.url,
      model: row.model,
      context: row.context,
      key: row.sealedKey && keyring.unseal(row.sealedKey),
    };
    const endpoint = settings.ai.endpoint ?? stored;
    const [had, wasOff] = [this.#provider, this.#off];
    if (JSON.stringify(endpoint) !== JSON.stringify(had?.line.endpoint))
      this.#provider = endpoint && { source: settings.ai.endpoint ? 'environment' : 'stored', ...this.open(endpoint) };
    this.#off = new Set(off.map(({ workspaceId }) => workspaceId));
    if (had && !endpoint) this.#stop(null, new NoAssistant('unset'));
    for (const id of this.#off) if (!wasOff.has(id)) this.#stop(id, new NoAssistant('off'));
    if (endpoint && this.#provider !== had) await (await import('./retrying.ts')).warmUp(endpoint);
  }

  open(endpoint: Endpoint): Omit<Provider, 'source'> {
    const line = new Line(endpoint, this.#relay.settings.ai.fetch);
    return { line, catalogue: new Catalogue(line) };
  }

  isOn(workspaceId: string): boolean {
    return !this.#off.has(workspaceId);
  }

  /** For a workspace that turns the assistant off, or with null when the provider is removed. Its streams end by themselves. */
  onStop(listener: (workspaceId: string | null, why: NoAssistant) => void): void {
    this.#listeners.add(listener);
  }

  /** Throws `NoAssistant`. Given a user, it also throws what their next request would for being over a limit. */
  async ready(workspaceId: string, userId?: string): Promise<Ready> {
    const { line, catalogue } = this.#providerFor(workspaceId);
    if (userId) await this.#admit(userId, false);
    const { provider, context } = line.endpoint;
    const budget = context - Math.min(FOR_ANSWER.most, Math.ceil(context * FOR_ANSWER.part));
    return { provider, model: await catalogue.defaultModel(), budget };
  }

  /** Makes one step. When `signal` aborts, it throws the signal's reason. */
  async *stream(step: Step & { userId: string; workspaceId: string }): AsyncGenerator<StepEvent, void> {
    yield* this.streamOn(this.#providerFor(step.workspaceId).line, step);
  }

  async *streamOn(
    line: Line,
    { userId, workspaceId, signal, ...step }: Step & { userId: string; workspaceId: string | null },
  ): AsyncGenerator<StepEvent, void> {
    const { db, logger, settings, connections } = this.#relay;
    const running = { userId, workspaceId, ending: new AbortController() };
    const stop = (): void => running.ending.abort(signal.reason);
    const used = (tokens: Tokens): Promise<void> =>
      recordUse(db, userId, step.model, tokens).then(
        () => connections.listChanged('usage'),
        (error: unknown) => logger.error({ reason: toPtylineError(error).message }, 'token use was not recorded'),
      );
    signal.throwIfAborted();
    const admitted = this.#admit(userId, true);
    this.#running.add(running);
    signal.addEventListener('abort', stop);
    try {
      await admitted;
      const { retrying } = await import('./retrying.ts');
      yield* retrying(line, { ...step, signal: running.ending.signal }, { patience: settings.ai.timeout, used });
    } catch (error) {
      // The provider's own words stay out of the log, since they may quote the prompt.
      if (error instanceof ProviderFailure)
        logger.warn({ model: step.model, reason: error.message.split(' It said:')[0] }, 'the provider failed');
      throw error;
    } finally {
      signal.removeEventListener('abort', stop);
      this.#running.delete(running);
    }
  }

  #providerFor(workspaceId: string): Provider {
    if (!this.#provider) throw new NoAssistant('unset');
    if (!this.isOn(workspaceId)) throw new NoAssistant('off');
    return this.#provider;
  }

  async #admit(userId: string, counts: boolean): Promise<void> {
    if ([...this.#running].filter((each) => each.userId === userId).length >= AT_ONCE)
      throw new PtylineError('busy', `You have ${AT_ONCE} requests with the model already. Wait for one, or stop one.`);
    const { points } = this.#rate;
    if (counts || (await this.#rate.isSpent(userId)))
      await this.#rate.admit(userId, `You have made ${points} requests to the model within a minute.`);
  }

  #stop(workspaceId: string | null, why: NoAssistant): void {
    for (const listener of this.#listeners) listener(workspaceId, why);
    for (const each of this.#running)
      if (workspaceId === null || each.workspaceId === workspaceId) each.ending.abort(why);
  }
}
