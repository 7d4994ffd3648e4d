import { PtylineError, type Vouched } from '@ptyline/protocol';

/** Milliseconds. */
export const LEASE = {
  lapse: 30_000,
  /** A request left unanswered this long succeeds, if the holder has been idle for `idle`. */
  unanswered: 30_000,
  idle: 5 * 60_000,
  requestExpiry: 10 * 60_000,
} as const;

export const SYSTEM: Vouched = { id: 'system', name: 'ptyline', kind: 'system' };

export interface Claim {
  actor: Vouched;
  view: string | null;
}

export interface Holder extends Claim {
  scope: 'keys';
  activeAt: number;
  /** Null while the holder has a view attached. */
  absentSince: number | null;
  /** For a timed grant: when it ends, and who gets the lease then. */
  until: number | null;
  returnTo: Claim | null;
}

export interface Lease {
  /** Grows with every change of holder or view. Input under any other epoch is dropped. */
  epoch: number;
  holder: Holder | null;
  requests: (Claim & { at: number })[];
}

export const FREE: Lease = { epoch: 0, holder: null, requests: [] };

/** `manages` says that the actor owns the session or administers its workspace. */
export type LeaseAction =
  | { type: 'take'; by: Claim; force: boolean; manages: boolean }
  | { type: 'request'; by: Claim }
  | { type: 'grant'; by: Vouched; manages: boolean; to: Claim; forMs: number | undefined }
  | { type: 'deny'; by: Vouched; manages: boolean; to: string }
  | { type: 'release'; by: Vouched }
  | { type: 'revoke'; id: string }
  /** The holder typed, or made a call that controls. */
  | { type: 'active' }
  | { type: 'presence'; present: boolean }
  | { type: 'tick' };

export interface LeaseEvent {
  action: string;
  actor: Vouched;
  details: Record<string, unknown>;
}

export interface Outcome {
  lease: Lease;
  events: LeaseEvent[];
}

/** The whole of the lease's rules. A refusal throws, and changes nothing. */
export function step(lease: Lease, action: LeaseAction, now: number): Outcome {
  const { holder, requests } = lease;
  const same = { lease, events: [] };
  switch (action.type) {
    case 'take':
    case 'request': {
      const { by } = action;
      if (!holder) return handOver(lease, by, now, event('take', by.actor));
      if (holder.actor.id === by.actor.id) {
        if (by.view === null || by.view === holder.view) return step(lease, { type: 'active' }, now);
        const moved = { ...holder, ...by, activeAt: now };
        return {
          lease: { ...lease, epoch: lease.epoch + 1, holder: moved },
          events: [event('take', by.actor, { from: holder.actor.name, epoch: lease.epoch + 1 })],
        };
      }
      if (action.type === 'request') return request(lease, by, now);
      if (!action.force) throw held(holder);
      if (!action.manages)
        throw new PtylineError(
          'forbidden',
          `${holder.actor.name} has control, and only the session's owner or a workspace admin can take it by force. Ask with: ptyline lease request`,
        );
      return handOver(lease, by, now, event('force', by.actor));
    }
    case 'grant': {
      mustDecide(lease, action.by, action.manages);
      const granted = handOver(
        lease,
        action.to,
        now,
        event('grant', action.by, action.forMs ? { forMs: action.forMs } : {}),
      );
      // Passing a timed grant on does not stretch it.
      const inherited =
        holder?.actor.id === action.by.id && !action.manages && holder.returnTo?.actor.id !== action.to.actor.id
          ? holder
          : null;
      const until = Math.min(inherited?.until ?? Infinity, now + (action.forMs ?? Infinity));
      if (until < Infinity && granted.lease.holder) {
        Object.assign(granted.lease.holder, {
          until,
          returnTo: inherited?.returnTo ?? (holder && { actor: holder.actor, view: holder.view }),
        });
      }
      return granted;
    }
    case 'deny': {
      mustDecide(lease, action.by, action.manages);
      const asked = requests.find(
        ({ actor }) => actor.id === action.to || actor.name.toLowerCase() === action.to.toLowerCase(),
      );
      if (!asked) throw new PtylineError('not_found', `${action.to} is not asking for control.`);
      return { lease: without(lease, asked.actor.id), events: [event('deny', action.by, { to: asked.actor.name })] };
    }
    case 'release':
      if (holder?.actor.id === action.by.id) return free(lease, now, event('release', action.by));
      if (requests.some(({ actor }) => actor.id === action.by.id))
        return { lease: without(lease, action.by.id), events: [event('withdraw', action.by)] };
      if (holder) throw held(holder);
      return same;
    case 'revoke': {
      const rest = without(lease, action.id);
      if (holder?.actor.id === action.id) return free(rest, now, event('revoke', SYSTEM));
      return {
        lease: holder?.returnTo?.actor.id === action.id ? { ...rest, holder: { ...holder, returnTo: null } } : rest,
        events: [],
      };
    }
    case 'active':
      return holder
        ? {
            lease: {
              ...lease,
              holder: { ...holder, activeAt: now, absentSince: holder.absentSince === null ? null : now },
            },
            events: [],
          }
        : same;
    case 'presence':
      if (!holder || action.present === (holder.absentSince === null)) return same;
      return { lease: { ...lease, holder: { ...holder, absentSince: action.present ? null : now } }, events: [] };
    case 'tick':
      return (
        timers(lease)
          .find(({ at }) => at <= now)
          ?.fire(now) ?? same
      );
  }
}

/** When `tick` next has something to do. */
export function deadline(lease: Lease): number {
  return Math.min(...timers(lease).map(({ at }) => at));
}

function timers(lease: Lease): { at: number; fire(now: number): Outcome }[] {
  const { holder, requests } = lease;
  const expiries = requests.map(({ actor, at }) => ({
    at: at + LEASE.requestExpiry,
    fire: () => ({
      lease: without(lease, actor.id),
      events: [event('withdraw', SYSTEM, { to: actor.name, reason: 'unanswered' })],
    }),
  }));
  if (!holder) return expiries;
  if (holder.until !== null)
    return [...expiries, { at: holder.until, fire: (now) => free(lease, now, event('expire', SYSTEM)) }];
  return [
    ...expiries,
    { at: (holder.absentSince ?? Infinity) + LEASE.lapse, fire: (now) => free(lease, now, event('lapse', SYSTEM)) },
    ...requests
      .filter(({ actor }) => actor.kind !== 'guest')
      .map((asked) => ({
        at: Math.max(asked.at + LEASE.unanswered, holder.activeAt + LEASE.idle),
        fire: (now: number) => handOver(lease, asked, now, event('grant', SYSTEM, { reason: 'idle' })),
      })),
  ];
}

function request(lease: Lease, by: Claim, now: number): Outcome {
  const earlier = lease.requests.find(({ actor }) => actor.id === by.actor.id);
  if (!earlier)
    return {
      lease: { ...lease, requests: [...lease.requests, { ...by, at: now }] },
      events: [event('request', by.actor)],
    };
  return {
    lease: {
      ...lease,
      requests: lease.requests.map((each) => (each === earlier ? { ...each, view: by.view ?? each.view } : each)),
    },
    events: [],
  };
}

function handOver(lease: Lease, to: Claim | null, now: number, cause: LeaseEvent): Outcome {
  const epoch = lease.epoch + 1;
  const holder: Holder | null = to && {
    actor: to.actor,
    view: to.view,
    scope: 'keys',
    activeAt: now,
    absentSince: now,
    until: null,
    returnTo: null,
  };
  const details = {
    ...(lease.holder && { from: lease.holder.actor.name }),
    ...(to && { to: to.actor.name }),
    ...cause.details,
    epoch,
  };
  return { lease: { ...without(lease, to?.actor.id), epoch, holder }, events: [{ ...cause, details }] };
}

/** The lease goes back to whoever lent it, or else to whoever has waited longest. */
function free(lease: Lease, now: number, cause: LeaseEvent): Outcome {
  const next = [lease.holder?.returnTo, ...lease.requests].find(
    (claim) => claim && claim.actor.id !== lease.holder?.actor.id && claim.actor.kind !== 'guest',
  );
  return handOver(lease, next ?? null, now, cause);
}

function without(lease: Lease, id: string | undefined): Lease {
  return { ...lease, requests: lease.requests.filter(({ actor }) => actor.id !== id) };
}

function mustDecide({ holder }: Lease, by: Vouched, manages: boolean): void {
  if (holder && holder.actor.id !== by.id && !manages) throw held(holder);
}

function held({ actor }: Holder): PtylineError {
  return new PtylineError('lease_held', `${actor.name} has control. Ask for it with: ptyline lease request`);
}

function event(action: string, actor: Vouched, details: Record<string, unknown> = {}): LeaseEvent {
  return { action: `lease.${action}`, actor, details };
}
