import { labelOf, PtylineError, type Vouched } from '@ptyline/protocol';
import { approveRun, endRun, handBack, loan, obstacle, takeOver } from './lease-agents.ts';
import {
  cameByLink,
  event,
  free,
  handOver,
  held,
  isAgent,
  SYSTEM,
  without,
  type Claim,
  type Lease,
  type Outcome,
  type Tenure,
} from './lease-state.ts';

/** Milliseconds. */
export const LEASE = {
  lapse: 30_000,
  /** A request left unanswered this long succeeds, if the holder has been idle for `idle`. */
  unanswered: 30_000,
  idle: 5 * 60_000,
  requestExpiry: 10 * 60_000,
} as const;

/** `manages` says that the actor owns the session or administers its workspace. */
export type LeaseAction =
  | { type: 'take'; by: Claim; force: boolean; manages: boolean }
  | { type: 'request'; by: Claim }
  | { type: 'grant'; by: Vouched; manages: boolean; to: Claim; forMs: number | undefined }
  | { type: 'deny'; by: Vouched; manages: boolean; to: string }
  | { type: 'release'; by: Vouched }
  | { type: 'handBack'; by: Vouched; manages: boolean }
  | { type: 'approveRun'; agent: Vouched; by: Vouched; remembered: boolean }
  | { type: 'endRun' }
  | { type: 'revoke'; id: string }
  /** The holder typed, or made a call that controls. */
  | { type: 'active' }
  | { type: 'presence'; present: boolean }
  | { type: 'tick' };

/** The whole of the lease's rules. A refusal throws, and changes nothing. */
export function step(lease: Lease, action: LeaseAction, now: number): Outcome {
  const { holder, requests } = lease;
  const same = { lease, events: [] };
  switch (action.type) {
    case 'take':
    case 'request': {
      const { by } = action;
      const refusal = isAgent(by) && obstacle(lease, by);
      if (refusal && action.type === 'request') return request(lease, by, now);
      if (refusal) throw refusal;
      if (!holder) return handOver(lease, by, now, event('take', by.actor));
      if (holder.actor.id === by.actor.id) {
        if (by.view === null || by.view === holder.view) return step(lease, { type: 'active' }, now);
        const moved = { ...holder, ...by, activeAt: now };
        return {
          lease: { ...lease, epoch: lease.epoch + 1, holder: moved },
          events: [event('take', by.actor, { from: labelOf(holder.actor), epoch: lease.epoch + 1 })],
        };
      }
      if (isAgent(holder) && !cameByLink(by)) return takeOver(lease, holder, by, now);
      if (action.type === 'request') return request(lease, by, now);
      if (!action.force) throw held(holder);
      if (!action.manages)
        throw new PtylineError(
          'forbidden',
          `${labelOf(holder.actor)} has control, and only the session's owner or a workspace admin can take it by force. Ask with: ptyline lease request`,
        );
      return handOver(lease, by, now, event('force', by.actor));
    }
    case 'grant': {
      mustDecide(lease, action.by, action.manages);
      const period = action.forMs ? { forMs: action.forMs } : {};
      if (isAgent(action.to)) {
        const terms = loan(lease, action.to, 'keys', action.forMs ? now + action.forMs : null);
        return handOver(lease, terms, now, event('lend', action.by, { scope: 'keys', ...period }));
      }
      const granted = handOver(lease, action.to, now, event('grant', action.by, period));
      // Passing a timed grant on does not stretch it.
      const inherited =
        holder?.actor.id === action.by.id && !action.manages && holder.returnTo?.actor.id !== action.to.actor.id
          ? holder
          : null;
      const until = Math.min(inherited?.until ?? Infinity, now + (action.forMs ?? Infinity));
      if (until < Infinity && granted.lease.holder) {
        Object.assign(granted.lease.holder, {
          until,
          returnTo:
            inherited?.returnTo ?? (holder && !isAgent(holder) ? { actor: holder.actor, view: holder.view } : null),
        });
      }
      return granted;
    }
    case 'handBack':
      mustDecide(lease, action.by, action.manages);
      return handBack(lease, action.by, now);
    case 'approveRun':
      return approveRun(lease, action.agent, action.by, action.remembered, now);
    case 'endRun':
      return endRun(lease, now);
    case 'deny': {
      mustDecide(lease, action.by, action.manages);
      const asked = requests.find(
        ({ actor }) => actor.id === action.to || actor.name.toLowerCase() === action.to.toLowerCase(),
      );
      if (!asked) throw new PtylineError('not_found', `${action.to} is not asking for control.`);
      return {
        lease: without(lease, asked.actor.id),
        events: [event('deny', action.by, { to: labelOf(asked.actor) })],
      };
    }
    case 'release':
      // A person who lets go on purpose is done with the terminal, and one whose lease lapses may not be.
      if (holder?.actor.id === action.by.id)
        return free(isAgent(holder) ? lease : { ...lease, takenOver: [] }, now, event('release', action.by));
      if (requests.some(({ actor }) => actor.id === action.by.id))
        return { lease: without(lease, action.by.id), events: [event('withdraw', action.by)] };
      if (holder) throw held(holder);
      return same;
    case 'revoke': {
      const takenOver = lease.takenOver.map((each) => (each.agent.id === action.id ? { ...each, scope: null } : each));
      const rest = { ...without(lease, action.id), takenOver };
      if (holder?.actor.id === action.id) return free(rest, now, event('revoke', SYSTEM));
      return {
        lease: { ...rest, holder: holder && { ...holder, returnTo: upTo(holder.returnTo, action.id) } },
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
      events: [event('withdraw', SYSTEM, { to: labelOf(actor), reason: 'unanswered' })],
    }),
  }));
  if (!holder) return expiries;
  if (holder.until !== null)
    return [...expiries, { at: holder.until, fire: (now) => free(lease, now, event('expire', SYSTEM)) }];
  return [
    ...expiries,
    { at: (holder.absentSince ?? Infinity) + LEASE.lapse, fire: (now) => free(lease, now, event('lapse', SYSTEM)) },
    ...requests
      .filter((asked) => !cameByLink(asked) && !isAgent(asked))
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
      requests: lease.requests.map((each) =>
        each === earlier ? { ...each, ...by, view: by.view ?? each.view } : each,
      ),
    },
    events: [],
  };
}

/** Those to whom the lease goes back, before it would reach `id`. */
function upTo(tenure: Tenure | null | undefined, id: string): Tenure | null {
  return !tenure || tenure.actor.id === id ? null : { ...tenure, returnTo: upTo(tenure.returnTo, id) };
}

/** Over an agent's head, any person decides. */
function mustDecide({ holder }: Lease, by: Vouched, manages: boolean): void {
  if (by.kind === 'agent') throw new PtylineError('forbidden', 'Only a person can decide who has control.');
  if (holder && holder.actor.id !== by.id && !isAgent(holder) && !manages) throw held(holder);
}
