import { statSync } from 'node:fs';
import { join } from 'node:path';
import { PtylineError, toPtylineError, type Call, type ForwardedCall } from '@ptyline/protocol';
import { SYSTEM } from '../session/lease-state.ts';
import type { Session } from '../session/session.ts';
import type { Sessions, Starter } from '../sessions.ts';
import { checkNames } from '../shell/line.ts';
import type { Prepared, Ssh } from '../ssh/ssh.ts';
import type { Variables } from '../launch.ts';
import { FILES } from './files.ts';
import { planRun, planSession } from './program.ts';

/** Ended runs whose handles and idempotency keys still work. Their recordings outlast them. */
const KEPT = { runs: 100, bytes: 1024 ** 3, ms: 24 * 3_600_000 };
const SWEEP_INTERVAL = 3_600_000;
/** Milliseconds that a command may be on its way, as for a run in a shell. */
const LATEST = 30_000;

interface Order {
  /** From the relay, which alone has profiles. */
  ssh: ForwardedCall['ssh'];
  starter: Starter;
  env: Variables;
  restart: boolean;
}

/** Starts sessions on SSH servers. Each logs in first, so that a refusal costs no session and names its cause. */
export class RemoteStarts {
  readonly #sessions: Sessions;
  readonly #ssh: Ssh;

  constructor(sessions: Sessions, ssh: Ssh) {
    this.#sessions = sessions;
    this.#ssh = ssh;
    setInterval(() => this.#sweep(), SWEEP_INTERVAL).unref();
  }

  /** `start` is the start or restart of a local session. */
  async start(order: Order, { age }: Call, start: (starter: Starter) => Promise<Session>): Promise<Session> {
    const { ssh, starter, env, restart } = order;
    if (!ssh)
      throw new PtylineError(
        'needs_relay',
        'SSH profiles are kept by a relay. Start one with "ptyline up", or run this without --local.',
      );
    const repeat = this.#sessions.startedUnder(starter.key);
    if (repeat) return repeat;
    const { dial, run } = ssh;
    if (run && age > LATEST)
      throw new PtylineError(
        'input_late',
        `The command was held up for more than ${LATEST / 1000} s, and did not run. Send it again.`,
      );
    checkNames(env);
    if (run) {
      const shared = await this.#ssh.prepare(dial, { shared: true });
      const actor = starter.successor ?? starter.actor;
      const started = start({ ...starter, plan: (input, place) => planRun(input, place, ssh, shared, actor) });
      return this.#using([shared], started);
    }

    await this.#ssh.check(dial, { tty: true });
    const own = (): Promise<Prepared> => this.#ssh.prepare(dial, { tty: true });
    const dials: [Prepared, Prepared] = [await own(), await own()];
    const started = start({ ...starter, plan: (input, place) => planSession(input, place, dial, dials, restart) });
    const session = await this.#using(dials, started);
    const failure = await session.remote?.arrived();
    // A restart has ended the session before it, so this one stays for the next try.
    if (failure && !restart) await this.#sessions.stop(session, SYSTEM);
    if (failure) throw failure;
    return session;
  }

  async #using(dials: Prepared[], started: Promise<Session>): Promise<Session> {
    const done = (): void => dials.forEach((dial) => dial.done());
    void started
      .then((session) => session.stream.until(() => !session.alive))
      .then(() => (done(), this.#sweep()), done);
    return started;
  }

  #sweep(): void {
    const ended = this.#sessions.all.filter(({ stored, ending }) => stored.ssh?.run && stored.endedAt && !ending);
    const endOf = ({ stored }: Session): number => Date.parse(stored.endedAt ?? '');
    let bytes = 0;
    for (const [newer, session] of ended.sort((a, b) => endOf(b) - endOf(a)).entries()) {
      for (const file of [FILES.stdout, FILES.stderr])
        bytes += statSync(join(session.directory, file), { throwIfNoEntry: false })?.size ?? 0;
      if (newer >= KEPT.runs || bytes > KEPT.bytes || Date.now() - endOf(session) > KEPT.ms)
        this.#sessions
          .stop(session, SYSTEM)
          .catch((error: unknown) =>
            session.logger.warn({ reason: toPtylineError(error).message }, 'cannot drop a run'),
          );
    }
  }
}
