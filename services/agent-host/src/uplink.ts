import { deflateSync } from 'node:zlib';
import type { Client, ConnectionState } from '@ptyline/client';
import { connectToRelay } from '@ptyline/client/node';
import {
  dispatch,
  dispatchLink,
  encodeFrame,
  HOST_CALLS,
  PtylineError,
  sessionNamedIn,
  toPtylineError,
  type DispatchSteps,
  type FILE_CALLS,
  type GLANCE_CALLS,
  type LinkHandlers,
  type Output,
  type Parsed,
  type Peer,
  type SSH_CALLS,
  type TRANSFER_CALLS,
} from '@ptyline/protocol';
import { VERSION, type Enrolment } from '@ptyline/system';
import type { Logger } from 'pino';
import { keyOf, type SessionContext } from './calls/handlers.ts';
import { isSession } from './calls/remembered.ts';
import { prepareContext } from './context/preparing.ts';
import { Erasures } from './erasure/erasures.ts';
import type { Files } from './files/files.ts';
import { fileHandlers } from './files/handlers.ts';
import { glanceHandlers } from './glance/handlers.ts';
import type { Journal } from './journal.ts';
import { JournalUpload } from './journal-upload.ts';
import { Port } from './port.ts';
import type { Question } from './questions/questions.ts';
import { Recordings } from './recording/recordings.ts';
import { RelayStreams } from './relay-streams.ts';
import { prepare } from './runs/readiness.ts';
import type { SessionCalls } from './session-calls.ts';
import type { Session } from './session/session.ts';
import type { Sessions } from './sessions.ts';
import { sshHandlers } from './ssh/handlers.ts';
import type { Ssh } from './ssh/ssh.ts';
import { TransferThread } from './transfer/thread.ts';

export interface UplinkOptions {
  enrolment: Enrolment;
  sessions: Sessions;
  journal: Journal;
  calls: SessionCalls;
  ssh: Ssh;
  files: Files;
  logger: Logger;
}

type ServedElsewhere =
  | keyof Recordings['handlers']
  | keyof typeof GLANCE_CALLS
  | keyof typeof SSH_CALLS
  | keyof typeof FILE_CALLS
  | keyof typeof TRANSFER_CALLS;

/** What lasts as long as one connection to the relay. */
interface Link {
  peer: Peer;
  port: Port;
  streams: RelayStreams;
}

/** The host's connection to its relay. It dials out, and dials again for as long as its token is good. */
export class Uplink {
  readonly enrolment: Enrolment;
  /** Resolves when the host is first online, and rejects if the relay refuses it before that. */
  readonly accepted: Promise<void>;
  readonly #options: UplinkOptions;
  readonly #client: Client;
  readonly #recordings: Recordings;
  readonly #transfers: TransferThread;
  readonly #erasures: Erasures;
  readonly #journal: JournalUpload;
  #link: Link | null = null;
  #synced = false;
  #lastComplaint = '';
  #settle: (refusal?: PtylineError) => void = () => undefined;

  constructor(options: UplinkOptions) {
    const { enrolment, sessions, journal, logger } = (this.#options = options);
    this.enrolment = enrolment;
    this.accepted = new Promise(
      (resolve, reject) => (this.#settle = (refusal) => (refusal ? reject(refusal) : resolve())),
    );
    this.accepted.catch(() => undefined);
    this.#journal = new JournalUpload(journal, enrolment.hostId, logger, () =>
      this.#synced ? this.#link?.peer : undefined,
    );
    this.#recordings = new Recordings(enrolment, sessions, logger, () => this.#flushJournal());
    this.#erasures = new Erasures({ ...options, hostId: enrolment.hostId }, (spool) => this.#recordings.rested(spool));
    this.#transfers = new TransferThread(options);
    const glance = glanceHandlers(sessions, (session) => this.#isShared(session));
    const handlers = {
      ...this.#handlers,
      ...this.#recordings.handlers,
      ...glance,
      ...sshHandlers(options.ssh),
      ...fileHandlers(options.files),
      ...this.#transfers.handlers,
    };
    this.#client = connectToRelay(
      enrolment.url,
      {
        reconnect: true,
        credentials: { token: () => Promise.resolve(enrolment.token) },
        serve: (request) => dispatchLink(HOST_CALLS, handlers, request),
      },
      'host',
    );
    this.#client.on('state', (state) => this.#connectionChanged(state));
    sessions.on('changed', this.#changed).on('removed', this.#removed).on('asked', this.#asked);
    journal.appended = () => void this.upload();
  }

  get online(): boolean {
    return this.#synced;
  }

  close(): void {
    this.#options.sessions.off('changed', this.#changed).off('removed', this.#removed).off('asked', this.#asked);
    this.#client.close();
    this.#recordings.close();
    this.#transfers.close();
  }

  /** Resolves once the relay has every event so far, or cannot be given them now. */
  upload(): Promise<void> {
    return this.#journal.send();
  }

  async notify(request: Parsed<'notification.send'>): Promise<Output<'notification.send'>> {
    return (await this.#current().peer.call('notify', request)) as Output<'notification.send'>;
  }

  #flushJournal(): Promise<void> {
    for (const session of this.#shared()) session.typing.flush();
    return this.upload();
  }

  #shared(): Session[] {
    return this.#options.sessions.all.filter((session) => this.#isShared(session));
  }

  #isShared({ stored }: Session): boolean {
    return stored.sharedAs === this.enrolment.hostId;
  }

  /** The relay reaches only the sessions that were shared with it. */
  #find(id: string): Session {
    const session = this.#options.sessions.get(id);
    if (!session || !this.#isShared(session))
      throw new PtylineError('not_found', 'That session is no longer on its host.');
    return session;
  }

  #current(): Link {
    if (!this.#link) throw new PtylineError('host_offline', 'The host is not connected.');
    return this.#link;
  }

  #connectionChanged(state: ConnectionState): void {
    const { logger } = this.#options;
    const old = this.#link;
    this.#link = null;
    this.#synced = false;
    old?.streams.closeAll();
    old?.port.close('the link to the relay dropped');
    this.#recordings.linkDropped();
    if (state.status === 'online')
      this.#options.sessions.recordAs(state.welcome.records ? this.enrolment.hostId : null);

    const { peer } = this.#client;
    if (peer) {
      const port = new Port(peer, (channel) => this.#client.closeChannel(channel));
      this.#link = { peer, port, streams: new RelayStreams(this.#client, peer, port) };
      const sessions = this.#shared().map((session) => session.report());
      const platform = `${process.platform}-${process.arch}`;
      peer.call('sync', { platform, version: VERSION, sessions, ...this.#recordings.inventory() }).then(
        () => {
          this.#synced = true;
          this.#lastComplaint = '';
          logger.info({ relay: this.enrolment.url }, 'online');
          this.#settle();
          return this.upload();
        },
        (error: unknown) => peer.close(toPtylineError(error)),
      );
    } else if (state.status === 'closed' && state.error) {
      logger.error(
        { reason: state.error.message },
        'the relay refuses this host; its sessions go on, on the local socket',
      );
      if (state.error.code === 'token_revoked') this.#options.sessions.recordAs(null);
      this.#settle(state.error);
    } else if (state.status === 'offline' && state.error.message !== this.#lastComplaint) {
      this.#lastComplaint = state.error.message;
      logger.warn({ reason: state.error.message }, 'offline, and trying again');
    }
  }

  /** A report that is lost with the link is made good by the next `sync`. */
  #tell(method: 'session.changed' | 'session.removed', input: object): void {
    this.#link?.peer.call(method, input).catch(() => undefined);
  }

  readonly #changed = (session: Session): void => {
    if (!this.#link || !this.#isShared(session)) return;
    this.#link.streams.pace(session);
    this.#tell('session.changed', session.report());
  };

  readonly #removed = (session: Session): void => {
    if (this.#isShared(session)) this.#tell('session.removed', { session: session.id });
  };

  readonly #asked = (session: Session, question: Question): void => {
    if (this.#link && this.#isShared(session)) session.questions.send(question, this.#link.peer);
  };

  /** The relay has authorised the call, and records its refusal. */
  readonly #steps: DispatchSteps<SessionContext> = {
    authorise: ({ input }) => {
      const id = sessionNamedIn(input);
      if (id !== undefined) this.#find(id);
    },
    run: async (call, context) => {
      if (call.name === 'view.attach') {
        const channel = call.input.channel as number;
        this.#client.openChannel((frame) => context.port.frame(channel, frame), channel);
      }
      const result = await this.#options.calls(call, context);
      return isSession(result) ? result.report() : result;
    },
    refused: () => undefined,
  };

  readonly #handlers: Omit<LinkHandlers<typeof HOST_CALLS>, ServedElsewhere> = {
    forward: ({ method, input, key, ...caller }, request) =>
      dispatch(
        this.#steps,
        { ...request, method, input, key },
        {
          ...caller,
          port: this.#current().port,
          sharedAs: this.enrolment.hostId,
          isOwner: caller.actor.id === this.enrolment.ownerId,
        },
      ),
    'run.check': ({ session, ...request }) => prepare(this.#find(session), request, null, ({ cwd }) => ({ cwd })),
    'key.find': ({ actorId: id, key, session }) => {
      if (session) return { id: this.#find(session).runs.startedUnder({ id }, key)?.runId ?? null };
      const wanted = keyOf({ actor: { id } }, { name: 'session.start', key });
      return { id: this.#shared().find(({ stored }) => stored.startKey === wanted)?.id ?? null };
    },
    sessions: () => this.#shared().map((session) => session.report()),
    publish: ({ session: ref, actor }) => {
      if (actor.id !== this.enrolment.ownerId)
        throw new PtylineError('forbidden', "Only the host's owner can share its local sessions.");
      const session = this.#options.sessions.find(ref);
      if (!this.#isShared(session)) {
        session.stored.sharedAs = this.enrolment.hostId;
        session.save(true);
      }
      return session.report();
    },
    'journal.flush': async () => (await this.#flushJournal(), {}),
    'recording.erase': async ({ sessions, what }) => ({ left: await this.#erasures.erase(sessions, what) }),
    'context.prepare': async ({ patterns }) => (await prepareContext(patterns), {}),
    'lease.revoke': ({ session, id }) => (this.#find(session).control.apply({ type: 'revoke', id }), {}),
    'view.drop': ({ channel, reason }) => (this.#current().port.detach(channel, reason), {}),

    'stream.open': ({ session, channel }) => ({ cursor: this.#current().streams.open(this.#find(session), channel) }),
    'stream.close': ({ channel }) => (this.#link?.streams.close(channel), {}),
    'stream.floor': ({ session }) => this.#find(session).stream.layFloor(),
    'stream.keyframe': async ({ session, kind }) => {
      const keyframe = await this.#find(session).stream.keyframe(kind, kind === 'screen');
      return { ...keyframe, data: deflateSync(keyframe.data, { level: 1 }).toString('base64') };
    },
    'stream.read': ({ session, cursor }) =>
      this.#find(session)
        .stream.log.items(cursor)
        .map((item) => Buffer.from(encodeFrame(0, item)).toString('base64')),
  };
}
