import { createHash } from 'node:crypto';
import { localAgent, PtylineError, type Parsed, type SessionReport } from '@ptyline/protocol';
import type { Session } from '../session/session.ts';

/** Far more than an agent's tools do, and too few to push other events out of the journal quickly. */
const RATE = { burst: 200, perSecond: 10 };

/** Steps that have begun and not ended. */
const MOST_OPEN = 200;

/** What an agent that runs inside a session says it is doing. */
export class Steps {
  last: SessionReport['step'] = null;
  readonly #session: Session;
  /** Digests of those that began while recording. The session stores those that began in a pause. */
  #open: string[] = [];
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
    const withheld = this.#beganInPause(agent, step) && { text: '', withheld: true };
    this.#session.journal(localAgent(agent), 'session.step', { ...step, ...withheld, reportedBy: 'agent' });
    this.last = { ...step, agent, at: new Date().toISOString() };
    this.#session.changed();
  }

  clear(): void {
    this.last = null;
  }

  /** An end that matches no start is a step of its own. */
  #beganInPause(
    agent: string,
    { kind, phase, text }: Pick<Parsed<'session.step'>, 'kind' | 'phase' | 'text'>,
  ): boolean {
    const { spool } = this.#session;
    const [digest, { steps }] = [
      createHash('sha256').update(`${agent}\0${kind}\0${text}`).digest('base64'),
      spool.keeping,
    ];
    const begun = phase === 'end' ? [this.#open, steps].find((each) => each.includes(digest)) : undefined;
    const list = begun ?? (spool.state === 'paused' ? steps : this.#open);
    begun?.splice(begun.indexOf(digest), 1);
    if (phase === 'start' && list.push(digest) > MOST_OPEN) list.shift();
    if (list === steps) this.#session.save(false);
    return list === steps;
  }
}
