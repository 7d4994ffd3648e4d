import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, type Terms } from './attempt.ts';
import type { Endpoint } from './endpoint.ts';
import { FieldRefused, Passing, ProviderFailure, spanOf } from './failures.ts';
import { Line } from './line.ts';
import type { Step, StepEvent } from './step.ts';

/** Milliseconds before each retry, unless the provider says how long. */
const WAITS = [500, 2000];
/** Someone is waiting, so a longer wait is theirs to decide on. */
const LONGEST_WAIT = 20_000;

/** One step. It is tried again only while none of its text has been given out. */
export async function* retrying(line: Line, step: Step, terms: Terms): AsyncGenerator<StepEvent, void> {
  let [sent, shown, retries] = ['', false, 0];
  for (;;) {
    const quirks = line.quirks.get(step.model) ?? [];
    try {
      for await (const event of attempt(line, step, terms)) {
        if (event.type === 'sent' && event.body === sent) continue;
        if (event.type === 'sent') sent = event.body;
        shown ||= event.type === 'text';
        yield event;
      }
      return;
    } catch (error) {
      step.signal.throwIfAborted();
      if (shown) throw error;
      if (error instanceof FieldRefused && !quirks.includes(error.quirk)) {
        line.quirks.set(step.model, [...quirks, error.quirk]);
        continue;
      }
      const usual = WAITS[retries++];
      if (!(error instanceof Passing) || usual === undefined) throw error;
      const wait = error.wait ?? usual;
      if (wait > LONGEST_WAIT) throw error;
      const when = wait < 1000 ? '' : ` in ${spanOf(wait)}`;
      yield { type: 'notice', text: `${error.brief}. Trying again${when} (${retries} of ${WAITS.length}).` };
      await sleep(wait, undefined, { signal: step.signal }).catch(() => step.signal.throwIfAborted());
    }
  }
}

/** The SDK builds its parsers at their first use. This has it do so on a stream with nothing in it, and sends nothing. */
export async function warmUp(endpoint: Endpoint): Promise<void> {
  const event = endpoint.provider === 'anthropic' ? { type: 'message_stop' } : { choices: [] };
  const line = new Line(endpoint, () => Promise.resolve(new Response(`data: ${JSON.stringify(event)}\n\n`)));
  const messages = [{ role: 'user' as const, content: '.' }];
  const step = { model: '', system: '.', messages, signal: new AbortController().signal };
  try {
    for await (const event of attempt(line, step, { patience: LONGEST_WAIT, used: () => Promise.resolve() }))
      void event;
  } catch (error) {
    if (!(error instanceof ProviderFailure)) throw error;
  }
}
