import { z } from 'zod';
import { nameOf, NoRoute, ProviderFailure } from './failures.ts';
import type { Line } from './line.ts';

const TIMEOUT = 5000;
const FRESH_FOR = 60_000;
/** Providers list these beside the models that can be talked to. */
const NOT_FOR_CHAT =
  /embed|rerank|whisper|\btts\b|dall-e|gpt-image|moderation|transcribe|realtime|\bsora\b|^(babbage|davinci)-|^(bge-|all-minilm)/i;

const models = z.array(z.object({ id: z.string() }));
/** Ollama gives null for none. */
const listing = z.union([z.object({ data: models.nullable() }), models.transform((data) => ({ data }))]);

/** The models that a provider lists. */
export class Catalogue {
  readonly #line: Line;
  #kept: { names: Promise<string[]>; at: number } | undefined;
  #first: string | null = null;

  constructor(line: Line) {
    this.#line = line;
  }

  /** The default model, as far as it is known without asking. */
  get known(): string | null {
    return this.#line.endpoint.model ?? this.#first;
  }

  /** The default first. A server that gives no list has only that. */
  async names(): Promise<string[]> {
    if (!this.#kept || Date.now() - this.#kept.at > FRESH_FOR)
      this.#kept = { names: this.#fetch().catch(() => []), at: Date.now() };
    const listed = await this.#kept.names;
    const { known } = this;
    // Ollama takes a name without a tag for the one tagged `latest`, and lists only that.
    return [...new Set(known ? [known, ...listed.filter((name) => name !== `${known}:latest`)] : listed)];
  }

  async defaultModel(): Promise<string> {
    if (!this.known)
      await this.#fetch().catch((error: unknown) => {
        if (!(error instanceof NoRoute)) throw error;
      });
    if (this.known) return this.known;
    const { endpoint } = this.#line;
    const or = endpoint.provider === 'ollama' ? ', or fetch one with: ollama pull MODEL' : '.';
    throw new ProviderFailure(`No model is set, and ${nameOf(endpoint)} lists none. A relay admin must name one${or}`);
  }

  async #fetch(): Promise<string[]> {
    const { endpoint } = this.#line;
    const signal = AbortSignal.timeout(TIMEOUT);
    const route = endpoint.provider === 'anthropic' ? '/models?limit=1000' : '/models';
    const { response } = await this.#line.send(route, { signal }).catch((error: unknown) => {
      throw signal.aborted ? new ProviderFailure(`${nameOf(endpoint)} did not list its models in time.`) : error;
    });
    const listed = listing.safeParse(await response.json().catch(() => null)).data?.data ?? [];
    const names = listed.map(({ id }) => id).filter((id) => /^\P{C}{1,200}$/u.test(id) && !NOT_FOR_CHAT.test(id));
    this.#first ??= names[0] ?? null;
    return names.slice(0, 2000).sort();
  }
}
