import { nameOf, ProviderFailure, refusalOf, spanOf } from './failures.ts';
import type { Answer, Line } from './line.ts';
import { Reading } from './reading.ts';
import { partsOf, type Part, type Send } from './sdk.ts';
import type { Step, StepEvent, Tokens } from './step.ts';

export interface Terms {
  /** Milliseconds of silence, in the middle of an answer's text, that make a stall. */
  patience: number;
  /** Called once for a request that the provider took. */
  used(tokens: Tokens): Promise<void>;
}

/** Before its text a model may be thinking in silence. Ollama gives one five minutes to load. */
const SLOW_START = { hosted: 4, ollama: 10 };
/** Node's fetch gives up by itself after five minutes. */
const LONGEST_SILENCE = 295_000;

const SILENCE = Symbol();

/** One request and its response. */
export async function* attempt(line: Line, step: Step, terms: Terms): AsyncGenerator<StepEvent, void> {
  const { endpoint } = line;
  const { provider } = endpoint;
  const { model } = step;
  const asked = { endpoint, model, withTools: Object.keys(step.tools ?? {}).length > 0 };
  const who = nameOf(endpoint);
  const reading = new Reading(asked);
  const ending = new AbortController();
  const stop = (): void => ending.abort(step.signal.reason);
  step.signal.throwIfAborted();
  step.signal.addEventListener('abort', stop);
  const { signal } = ending;
  const stopped = deferred<never>();
  signal.addEventListener('abort', () => stopped.reject(signal.reason));

  /** Gives SILENCE if nothing comes in time. */
  async function within<T>(milliseconds: number, pending: Promise<T>): Promise<T | typeof SILENCE> {
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<typeof SILENCE>((resolve) => (timer = setTimeout(resolve, milliseconds, SILENCE)));
    return Promise.race([stopped.promise, pending, silence]).finally(() => clearTimeout(timer));
  }

  async function* patiently<T>(pending: Promise<T>): AsyncGenerator<StepEvent, T> {
    const { patience } = terms;
    // Ollama holds a tool call back until all of it is written.
    const prompt = reading.inText && !(provider === 'ollama' && asked.withTools);
    const slow = SLOW_START[provider === 'ollama' ? provider : 'hosted'];
    const limit = Math.min(LONGEST_SILENCE, patience * (prompt ? 1 : slow));
    let value = await within(patience / 2, pending);
    if (value === SILENCE && !reading.begun && !waited) {
      waited = true;
      const why = provider === 'ollama' ? ', which may be loading the model' : '';
      yield { type: 'notice', text: `Still waiting for ${who}${why}.` };
    }
    if (value === SILENCE) value = await within(limit - patience / 2, pending);
    if (value !== SILENCE) return value;
    throw new ProviderFailure(
      `${reading.begun ? `The answer stalled: ${who} sent nothing more` : `The request timed out: ${who} sent no answer`} for ${spanOf(limit)}. Try again.`,
    );
  }

  let [waited, taken] = [false, false];
  try {
    // The SDK writes the request and reads the response. In between, the request is shown to the caller and sent here.
    const [request, response] = [deferred<Parameters<Send>>(), deferred<Response>()];
    const send: Send = (...given) => (request.resolve(given), response.promise);
    let parts = partsOf(line, step, send, false)[Symbol.asyncIterator]();
    let next = firstOf(parts);
    const malformed = next.then((part) => Promise.reject(reading.failureOf(errorOf(part))));
    const [route, body, headers] = await Promise.race([request.promise, malformed]);
    yield { type: 'sent', provider, model, body };

    const answer: Answer = yield* patiently(line.send(route, { ...asked, body, headers, signal }));
    if (answer.whole) {
      const text = yield* patiently(answer.response.text().catch(() => Promise.reject(reading.cut())));
      if (/^[\s[]*\{\s*("(type|object)"\s*:\s*)?"error"/.test(text)) throw refusalOf(asked, { body: text });
      parts = partsOf(line, step, () => Promise.resolve(new Response(text)), true)[Symbol.asyncIterator]();
      next = firstOf(parts);
    } else response.resolve(answer.response);
    taken = true;

    for (;;) {
      const part = yield* patiently(next.catch((error: unknown) => Promise.reject(reading.failureOf(error))));
      if (part.done) throw reading.cut();
      const events = reading.take(part.value);
      if (reading.ended) {
        taken = false;
        await terms.used(reading.tokens);
      }
      yield* events;
      if (reading.ended) return;
      next = parts.next();
    }
  } finally {
    step.signal.removeEventListener('abort', stop);
    ending.abort();
    if (taken) await terms.used(reading.tokens);
  }
}

/** The SDK gives `start` before it has made its request. */
async function firstOf(parts: AsyncIterator<Part>): Promise<IteratorResult<Part>> {
  await parts.next();
  return parts.next();
}

function errorOf(result: IteratorResult<Part>): unknown {
  return !result.done && result.value.type === 'error' ? result.value.error : new Error();
}

function deferred<T>(): { promise: Promise<T>; resolve(value: T): void; reject(reason: unknown): void } {
  let settlers!: { resolve(value: T): void; reject(reason: unknown): void };
  const promise = new Promise<T>((resolve, reject) => (settlers = { resolve, reject }));
  promise.catch(() => undefined);
  return { promise, ...settlers };
}
