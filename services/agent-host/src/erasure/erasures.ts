import { toPtylineError, type Erasure } from '@ptyline/protocol';
import { Eraser } from '@ptyline/recording/erasing';
import type { Logger } from 'pino';
import type { Journal } from '../journal.ts';
import type { Spool } from '../recording/spool.ts';
import type { Sessions } from '../sessions.ts';
import { eraseFromSession, eraseFromSpool } from './session.ts';

interface Options {
  hostId: string;
  sessions: Sessions;
  journal: Journal;
  logger: Logger;
}

/** Carries out the relay's erasures, one at a time. Doing one twice does no harm. */
export class Erasures {
  readonly #options: Options;
  readonly #uploaded: (spool: Spool) => Promise<void>;
  #work: Promise<unknown> = Promise.resolve();

  /** `uploaded` resolves once no upload of a spool that began earlier is still on its way. */
  constructor(options: Options, uploaded: (spool: Spool) => Promise<void>) {
    this.#options = options;
    this.#uploaded = uploaded;
  }

  /** Gives the sessions that it could not erase from. */
  erase(ids: string[], what: Erasure): Promise<string[]> {
    const result = this.#work.then(() => this.#erase(ids, new Eraser(what)));
    this.#work = result.catch(() => undefined);
    return result;
  }

  async #erase(ids: string[], eraser: Eraser): Promise<string[]> {
    const { hostId, sessions, journal, logger } = this.#options;
    const own = new Set(ids.filter((id) => !sessions.get(id) || sessions.get(id)?.stored.sharedAs === hostId));
    const left = sessions.unopened().filter((id) => own.has(id));
    for (const id of own) {
      const session = sessions.get(id);
      const spool = session?.spool ?? sessions.stopped.get(id);
      if (!spool) continue;
      try {
        await (session ? eraseFromSession(session, eraser, sessions.scrollback) : eraseFromSpool(spool, [], eraser));
        await this.#uploaded(spool);
      } catch (error) {
        logger.warn({ session: id, reason: toPtylineError(error).message }, 'cannot erase from a session yet');
        left.push(id);
      }
    }
    journal.rewrite(({ session, details, at }) =>
      own.has(session?.id ?? '') ? eraser.fields(details, Date.parse(at)) : details,
    );
    return left;
  }
}
