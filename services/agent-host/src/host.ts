import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { post } from '@ptyline/client';
import { PtylineError, type Actor } from '@ptyline/protocol';
import {
  osUser,
  readEnrolment,
  toName,
  writeEnrolment,
  type Enrolment,
  type Environment,
  type Home,
} from '@ptyline/system';
import type { Logger } from 'pino';
import { Files } from './files/files.ts';
import { Journal } from './journal.ts';
import { createSessionCalls, type SessionCalls } from './session-calls.ts';
import { Sessions } from './sessions.ts';
import type { Settings } from './settings.ts';
import { Ssh } from './ssh/ssh.ts';
import { Tickets } from './tickets.ts';
import { Uplink } from './uplink.ts';

const JOIN_TIMEOUT = 15_000;

export interface HostOptions {
  home: Home;
  env: Environment;
  settings: Settings;
  logger: Logger;
  holderScript: string;
  /** A command started it, for itself, in the background. */
  onDemand: boolean;
  /** Asked for by `host stop`. */
  stop(): void;
}

/** This machine's host: its sessions, its journal and, once enrolled, its uplink. */
export class Host {
  readonly options: HostOptions;
  readonly journal: Journal;
  readonly sessions: Sessions;
  readonly ssh: Ssh;
  readonly files: Files;
  readonly tickets = new Tickets();
  readonly calls: SessionCalls;
  uplink: Uplink | null = null;

  constructor(options: HostOptions) {
    const { home, env, settings, logger, holderScript } = (this.options = options);
    this.journal = new Journal(join(home.host, 'journal.jsonl'), logger);
    this.ssh = new Ssh({ directory: join(home.host, 'ssh'), env, config: settings.sshConfig, idle: settings.sshIdle });
    this.files = new Files({ home, env, ssh: this.ssh });
    this.sessions = new Sessions({
      directory: join(home.host, 'sessions'),
      journal: this.journal,
      holderScript,
      socket: home.hostSocket,
      env,
      settings,
      logger,
    });
    this.calls = createSessionCalls(this.sessions, this.tickets, this.ssh);
  }

  get enrolment(): Enrolment | null {
    return this.uplink?.enrolment ?? null;
  }

  get name(): string {
    return this.enrolment?.name ?? toName(hostname().split('.')[0] ?? '', 'host');
  }

  /** Whoever reaches the socket. To the lease they are the host's owner, so that its owner is never locked out. */
  get localActor(): Actor {
    return { id: this.enrolment?.ownerId ?? 'local', name: osUser(this.options.env).name, kind: 'local' };
  }

  /** `url` is a new address for its relay. */
  async open(url: string | undefined): Promise<void> {
    const enrolment = readEnrolment(this.options.home);
    this.sessions.recordAs(enrolment?.hostId ?? null);
    await this.sessions.adopt();
    if (enrolment && url) writeEnrolment(this.options.home, Object.assign(enrolment, { url }));
    if (enrolment) this.#dial(enrolment);
  }

  /** Enrols with a relay, in place of any other, and waits until the host is online there. */
  async join(url: string, code: string): Promise<Enrolment> {
    const enrolment = { ...(await post(url, 'host.redeem', { code })), url };
    writeEnrolment(this.options.home, enrolment);
    this.sessions.recordAs(enrolment.hostId);
    const uplink = this.#dial(enrolment);
    await Promise.race([uplink.accepted, sleep(JOIN_TIMEOUT)]);
    if (uplink.online) return enrolment;
    throw new PtylineError(
      'unreachable',
      `The host is enrolled, and cannot open a WebSocket to ${url}. Check that any proxy passes WebSockets.`,
    );
  }

  /** Hands the relay the last events if it is there. The sessions keep running. */
  async close(): Promise<void> {
    for (const session of this.sessions.all) session.typing.flush();
    await Promise.race([this.uplink?.upload(), sleep(1000)]);
    this.uplink?.close();
    for (const session of this.sessions.all) session.close();
    this.files.close();
    this.ssh.close();
  }

  #dial(enrolment: Enrolment): Uplink {
    this.uplink?.close();
    const { sessions, journal, calls, ssh, files } = this;
    return (this.uplink = new Uplink({ enrolment, sessions, journal, calls, ssh, files, logger: this.options.logger }));
  }
}
