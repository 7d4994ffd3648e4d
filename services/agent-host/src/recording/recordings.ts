import type { HOST_CALLS, LinkHandlers, Stopped as StoppedReport } from '@ptyline/protocol';
import type { Enrolment } from '@ptyline/system';
import type { Logger } from 'pino';
import type { Sessions } from '../sessions.ts';
import type { Spool } from './spool.ts';
import { UploadThread } from './thread.ts';
import { Uploader } from './uploader.ts';

type Handlers = Pick<LinkHandlers<typeof HOST_CALLS>, 'recording.terms' | 'recording.flush'>;

/** The uplink's side of recording: it hears the relay's terms, and uploads while the link is up. */
export class Recordings {
  readonly #sessions: Sessions;
  readonly #uploader: Uploader;
  readonly #flushJournal: () => Promise<void>;

  constructor(enrolment: Enrolment, sessions: Sessions, logger: Logger, flushJournal: () => Promise<void>) {
    this.#sessions = sessions;
    this.#uploader = new Uploader({
      thread: new UploadThread(enrolment),
      spoolBytes: sessions.spoolBytes,
      typing: () => sessions.courtesy.isOwed(performance.now()),
      logger,
    });
    this.#flushJournal = flushJournal;
  }

  /** For `sync`. */
  inventory(): { stopped: StoppedReport[]; unopened: string[] } {
    const stopped = this.#sessions.stopped.all.map(({ source: { stored } }) => stored);
    return {
      stopped: stopped.map(({ id, name, restarts }) => ({ id, name, restarts })),
      unopened: this.#sessions.unopened(),
    };
  }

  rested(spool: Spool): Promise<void> {
    return this.#uploader.rested(spool);
  }

  linkDropped(): void {
    for (const spool of [...this.#sessions.all.map((session) => session.spool), ...this.#sessions.stopped.all])
      spool.unhear();
  }

  close(): void {
    this.linkDropped();
    this.#uploader.close();
  }

  #find(id: string): Spool[] {
    const spool = this.#sessions.get(id)?.spool ?? this.#sessions.stopped.get(id);
    return spool?.source.shared() ? [spool] : [];
  }

  readonly handlers: Handlers = {
    'recording.terms': async ({ sessions: all }, { age }) => {
      const asked = performance.now() - age;
      // What was printed before recording came back on is on its side of the line.
      const resuming = all.filter(({ id, state }) => state === 'on' && this.#sessions.get(id)?.spool.state !== 'on');
      await Promise.all(resuming.flatMap(({ id }) => this.#sessions.get(id)?.settled() ?? []));
      return all.flatMap(({ id, ...terms }) =>
        this.#find(id).flatMap((spool) => {
          const before = spool.state;
          spool.hear(terms, performance.now() - asked);
          this.#uploader.follow(spool);
          return spool.state === before ? [] : (this.#sessions.get(id)?.report() ?? []);
        }),
      );
    },

    'recording.flush': async ({ sessions: ids, stopped, whole }, { progress, signal }) => {
      const advanced = (): void => progress?.({});
      advanced();
      const spools = new Set([...ids.flatMap((id) => this.#find(id)), ...(stopped ? this.#sessions.stopped.all : [])]);
      await Promise.all([
        this.#flushJournal(),
        ...[...spools].map((spool) => this.#uploader.flush(spool, whole, advanced, signal)),
      ]);
      return {};
    },
  };
}
