import {
  PtylineError,
  type Actor,
  type Output,
  type Parsed,
  type ServedBy,
  type Session as Status,
} from '@ptyline/protocol';
import type { StoppedSession } from './calls/remembered.ts';
import { activitiesOf } from './glance/activity.ts';
import { measureVitals } from './glance/vitals.ts';
import type { Host } from './host.ts';
import type { Entry } from './journal.ts';
import { localHistory } from './local-history.ts';
import { notify } from './notifying.ts';
import { plain } from './session/control-report.ts';
import type { Session } from './session/session.ts';

type Name =
  | Exclude<ServedBy<'local'>, 'session.step'>
  | 'auth.whoami'
  | 'host.list'
  | 'host.vitals'
  | 'session.list'
  | 'session.activities'
  | 'audit.list'
  | 'notification.send'
  | 'command.history';
export type LocalCalls = { [M in Name]: (input: Parsed<M>, actor: Actor) => Output<M> | Promise<Output<M>> };

export function describeSession(host: Host, session: Session | StoppedSession): Status {
  const { claims: _claims, restarts: _restarts, ...report } = session.report();
  const { sharedAs } = session.stored;
  const hostId = sharedAs !== null && sharedAs === host.enrolment?.hostId ? sharedAs : 'local';
  return {
    ...report,
    host: host.name,
    hostId,
    online: true,
    workspace: null,
    owner: session.stored.owner.name,
    can: { control: true, manage: true },
  };
}

/** A local caller may name a session `host/name` too. */
export function withoutHost(host: Host, ref: string): string {
  const [name, onHost] = ref.split('/').reverse();
  if (onHost === undefined || onHost.toLowerCase() === host.name.toLowerCase()) return name ?? ref;
  throw new PtylineError('not_found', `This machine is ${host.name}, and the local socket cannot reach ${onHost}.`);
}

/** What the local socket answers about the host as a whole. */
export function createLocalCalls(host: Host): LocalCalls {
  const journal = (action: string, details = {}): void => {
    host.journal.append(
      { actor: host.localActor, action, details, outcome: 'ok', session: null },
      host.enrolment?.hostId ?? null,
    );
  };
  return {
    'auth.whoami': (_input, actor) => ({ ...actor, admin: false, hasPassword: false, url: null }),
    'session.list': () =>
      host.sessions.all.filter(({ stored }) => !stored.ssh?.run).map((session) => describeSession(host, session)),
    'session.activities': ({ ids }) =>
      activitiesOf(
        host.sessions.all.filter(({ id }) => ids?.includes(id) ?? true).map((session) => ({ session, floor: 0 })),
      ),
    'host.vitals': async () => [
      { hostId: host.enrolment?.hostId ?? 'local', ...(await measureVitals(host.sessions.directory)) },
    ],
    'host.list': () => [
      {
        id: host.enrolment?.hostId ?? 'local',
        name: host.name,
        online: true,
        owner: host.localActor.name,
        platform: `${process.platform}-${process.arch}`,
        version: null,
        lastSeenAt: null,
        workspaces: [],
      },
    ],
    'host.describe'() {
      const { enrolment } = host;
      return {
        pid: process.pid,
        onDemand: host.options.onDemand,
        online: host.uplink?.online ?? false,
        enrolment: enrolment && {
          hostId: enrolment.hostId,
          name: enrolment.name,
          url: enrolment.url,
          relayId: enrolment.relayId,
        },
      };
    },
    async 'host.join'({ url, code }) {
      const { hostId, name } = await host.join(url, code);
      journal('host.join', { url });
      return { hostId, name };
    },
    'host.ticket': (origin) => ({ ticket: host.tickets.issue(origin) }),
    'host.stop'() {
      journal('host.stop');
      setImmediate(() => host.options.stop());
      return { pid: process.pid };
    },

    'command.history': (query) => localHistory(host, query),
    'notification.send': (request) => notify(host, request),

    'audit.list'({ session, actor, action, outcome, since, before, after, oldest, limit }) {
      for (const each of host.sessions.all) each.typing.flush();
      const ref = session && withoutHost(host, session);
      const id = ref && host.sessions.named(ref)?.id;
      const matches = (entry: Entry): boolean =>
        (!ref ||
          (entry.session !== null &&
            (entry.session.name === ref || entry.session.id === ref || entry.session.id === id))) &&
        (!actor || entry.actor.name.toLowerCase() === actor.toLowerCase() || entry.actor.id === actor) &&
        (!action || entry.action === action || entry.action.startsWith(`${action}.`)) &&
        (!outcome || entry.outcome === outcome) &&
        (!since || Date.parse(entry.at) >= Date.parse(since)) &&
        entry.seq < (before ?? Infinity) &&
        entry.seq > (after ?? -1);
      return host.journal.entries
        .filter(matches)
        .slice(...(oldest ? [0, limit] : [-limit]))
        .map((entry) => ({
          id: entry.seq,
          at: entry.at,
          actor: plain(entry.actor),
          action: entry.action,
          outcome: entry.outcome,
          session: entry.session?.name ?? null,
          sessionId: entry.session?.id ?? null,
          workspace: null,
          host: host.name,
          details: { ...withoutWarrant(entry.details), ...(entry.session && { cursor: entry.session.cursor }) },
        }));
    },
  };
}

function withoutWarrant({ suggestedBy, ...details }: Record<string, unknown>): Record<string, unknown> {
  return suggestedBy ? { ...details, suggestedBy: { ...suggestedBy, warrant: undefined } } : details;
}
