import { randomBytes } from 'node:crypto';
import { PtylineError } from '@ptyline/protocol';
import type { Origin } from './launch.ts';

const LIFETIME = 60_000;

/** A caller's directory and environment wait here, so that only a one-use ticket passes through the relay. */
export class Tickets {
  readonly #origins = new Map<string, Origin>();

  issue(origin: Origin): string {
    const ticket = randomBytes(18).toString('base64url');
    this.#origins.set(ticket, origin);
    setTimeout(() => this.#origins.delete(ticket), LIFETIME).unref();
    return ticket;
  }

  redeem(ticket: string): Origin {
    const origin = this.#origins.get(ticket);
    if (!origin)
      throw new PtylineError(
        'invalid_input',
        'The ticket is unknown to this host, used or expired. Run the command again.',
      );
    this.#origins.delete(ticket);
    return origin;
  }
}
