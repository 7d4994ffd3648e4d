import type { Logger } from 'pino';
import { Alerts } from './alerts/alerts.ts';
import { Approvals } from './approvals/approvals.ts';
import { Models } from './assistant/providers/models.ts';
import { Assistant } from './assistant/assistant.ts';
import { prepareContext } from './assistant/context/preparing.ts';
import { AuditLog } from './audit/log.ts';
import { Jwts } from './auth/jwt.ts';
import { Cluster } from './cluster/cluster.ts';
import { Drain } from './cluster/drain.ts';
import { Hosting } from './cluster/hosts/hosting.ts';
import { Pipes } from './cluster/pipes.ts';
import { Dispatcher } from './dispatcher.ts';
import { Transfers } from './files/transfers/transfers.ts';
import { DirectLink } from './hosts/direct-link.ts';
import { Links } from './hosts/links.ts';
import type { Keyring } from './keyring.ts';
import { Notes } from './notes/notes.ts';
import { Erasures } from './recordings/erasure/erasures.ts';
import { Quota } from './recordings/keeping/quota.ts';
import { Terms } from './recordings/keeping/terms.ts';
import { Visits } from './recordings/opening.ts';
import { SESSIONS_STORED } from './sessions/placement.ts';
import { Registry } from './sessions/registry.ts';
import type { Settings } from './settings.ts';
import { Bulletins } from './shared/bulletins.ts';
import { Invites } from './sharing/invites.ts';
import type { Db, Driver } from './store/store.ts';
import { Connections } from './transport/connections.ts';
import { Door } from './transport/door.ts';

/** The parts of a running relay, which its capabilities share. */
export class Relay {
  readonly id: string;
  /** Its address for people. */
  readonly url: string;
  readonly settings: Settings;
  readonly logger: Logger;
  readonly driver: Driver;
  readonly db: Db;
  readonly keyring: Keyring;
  readonly jwts: Jwts;
  readonly audit: AuditLog;
  readonly registry: Registry;
  readonly models: Models;
  readonly cluster = new Cluster();
  readonly pipes = new Pipes(this.cluster);
  readonly door = new Door();
  readonly drain = new Drain();
  readonly bulletins: Bulletins = new Bulletins(this);
  readonly links: Links = new Links((link) => {
    this.connections.listChangedHere('hosts', 'sessions', 'recordings');
    if (link instanceof DirectLink) link.gone();
  });
  readonly hosting: Hosting = new Hosting(this);
  readonly connections: Connections = new Connections(this);
  readonly approvals: Approvals = new Approvals(this);
  readonly alerts: Alerts = new Alerts(this);
  readonly invites: Invites = new Invites(this);
  readonly visits: Visits = new Visits(this);
  readonly quota: Quota = new Quota(this);
  readonly notes: Notes = new Notes(this);
  readonly terms: Terms = new Terms(this);
  readonly erasures: Erasures = new Erasures(this);
  readonly transfers: Transfers = new Transfers(this);
  readonly assistant: Assistant = new Assistant(this);
  /** When each login last made a request, in Unix milliseconds. The database has only its last refresh. */
  readonly lastUse = new Map<string, number>();
  readonly dispatcher: Dispatcher;

  constructor({
    id,
    url,
    settings,
    logger,
    driver,
    keyring,
  }: Pick<Relay, 'id' | 'url' | 'settings' | 'logger' | 'driver' | 'keyring'>) {
    const { db } = driver;
    this.id = id;
    this.url = url;
    this.settings = settings;
    this.logger = logger;
    this.driver = driver;
    this.db = db;
    this.keyring = keyring;
    this.jwts = new Jwts(keyring, id);
    this.audit = new AuditLog(db, keyring);
    this.models = new Models(this);
    this.registry = new Registry(db, keyring, {
      placed: (session) => {
        void this.terms.tell(this.links.get(session.host.id), [session.id]);
        void prepareContext(this, session);
      },
      changed: (session) => {
        this.hosting.sessionChanged(session);
        this.connections.sessionChanged(session);
      },
      revised: ({ id }) => this.bulletins.tellOthers(SESSIONS_STORED, [id]),
      removed: (session, why) => {
        this.hosting.sessionRemoved(session, why);
        this.connections.sessionRemoved(session, why);
        void this.approvals.review();
      },
    });
    this.dispatcher = new Dispatcher(this);
  }

  /** It is stopping, and is not ready for anything new. */
  get draining(): boolean {
    return this.drain.begun;
  }
}
