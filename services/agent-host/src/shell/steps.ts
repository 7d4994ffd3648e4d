import { localAgent, PtylineError, type Parsed, type SessionReport } from '@ptyline/protocol';
import type { Session } from '../session/session.ts';

/** Far more than an agent's tools do, and too few to push other events out of the journal quickly. */
const RATE = { burst: 200, perSecond: 10 };

/** What an agent that runs inside a session says it is doing. */
export class Steps {
  last: SessionReport['step'] = null;
  readonly #session: Session;
  #allowance = { steps: RATE.burst, at: performance.now() };

  constructor(session: Session) {
    this.#session = session;
  }

  report({ session: _session, agent, ...step }: Parsed<'session.step'>): void {
    this.#session.mustBeAlive();
    const at = performance.now();
    const steps = Math.min(RATE.burst, this.#allowance.steps + ((at - this.#allowance.at) / 1000) * RATE.perSecond);
    // Not `rate_limited`, since that refusal would itself be journaled.
    if (steps < 1)
      throw new PtylineError('busy', `A session takes ${RATE.perSecond} steps a second. This one was dropped.`);
    this.#allowance = { steps: steps - 1, at };
    this.#session.journal(localAgent(agent), 'session.step', { ...step, reportedBy: 'agent' });
    this.last = { ...step, agent, at: new Date().toISOString() };
    this.#session.changed();
  }

  clear(): void {
    this.last = null;
  }
}
