/** The lease's rules between people and agents. */
import { PtylineError, type Vouched } from '@ptyline/protocol';
import {
  event,
  FREE,
  free,
  handOver,
  held,
  isAgent,
  SYSTEM,
  takenFrom,
  termsOf,
  type Claim,
  type Holder,
  type Lease,
  type Outcome,
  type Tenure,
} from './lease-state.ts';

/** Why an agent cannot have the keys for the taking; null if it can, or has them. */
export function obstacle(lease: Lease, by: Claim): PtylineError | null {
  const { holder } = lease;
  const own = holder?.actor.id === by.actor.id;
  if (own && holder.scope === 'keys') return null;
  if (takenFrom(lease, by.actor.id)) return stayOut(lease, by.actor);
  if (holder && !own) return held(holder);
  if (!own && !by.asks) return null;
  return new PtylineError('lease_held', 'You can type here only once a person gives you control.');
}

export function stayOut(lease: Lease, agent: Vouched): PtylineError {
  return new PtylineError(
    'taken_over',
    `${takenFrom(lease, agent.id)?.by} took over this terminal. You can watch, and must leave it alone until control is handed back.`,
  );
}

/** A person takes the lease from an agent. Its lender gets it back on the terms that they had. */
export function takeOver(lease: Lease, agent: Holder, by: Claim, now: number): Outcome {
  const terms = agent.returnTo?.actor.id === by.actor.id ? agent.returnTo : null;
  const taken = {
    agent: agent.actor,
    by: by.actor.name,
    scope: agent.scope,
    until: agent.until,
    lent: agent.returnTo !== null,
  };
  return handOver(
    { ...lease, takenOver: [...lease.takenOver, taken] },
    { ...terms, ...by, view: by.view ?? terms?.view ?? null },
    now,
    event('takeover', by.actor),
  );
}

/** What a person gives an agent comes back to whichever person had it, and never outlasts their own time. */
export function loan(
  { holder }: Lease,
  to: Claim,
  scope: Holder['scope'],
  until: number | null,
): Tenure & Partial<Holder> {
  const returnTo = holder && (isAgent(holder) ? holder.returnTo : termsOf(holder));
  const ends = Math.min(until ?? Infinity, returnTo?.until ?? Infinity);
  return { ...to, scope, given: true, returnTo, until: ends < Infinity ? ends : null };
}

/** An approval lends the lease for one run, if the approver could run the command themselves. */
export function approveRun(lease: Lease, agent: Vouched, approver: Vouched, remembered: boolean, now: number): Outcome {
  const { holder } = lease;
  if (holder?.actor.id === agent.id && holder.scope === 'keys') return { lease, events: [] };
  if (remembered && takenFrom(lease, agent.id)) throw stayOut(lease, agent);
  // A person could take over from another agent at once, and a rule is no person.
  if (holder && holder.actor.id !== approver.id && (remembered || !isAgent(holder))) throw held(holder);
  const terms = loan(lease, { actor: agent, view: null }, 'run', null);
  return handOver(lease, terms, now, event('lend', approver, { scope: 'run', ...(remembered && { remembered }) }));
}

export function endRun(lease: Lease, now: number): Outcome {
  const takenOver = lease.takenOver.map((each) => (each.scope === 'run' ? { ...each, scope: null } : each));
  const after = { ...lease, takenOver };
  return lease.holder?.scope === 'run' ? free(after, now, event('return', SYSTEM)) : { lease: after, events: [] };
}

/** Every agent is let in again, and the last one gets what is left of what it had. A person keeps only what they lent. */
export function handBack(lease: Lease, by: Vouched, now: number): Outcome {
  const last = lease.takenOver.at(-1);
  if (!last) throw new PtylineError('conflict', 'Control was not taken from any agent, so there is none to hand back.');
  const cleared = { ...lease, takenOver: [] };
  const cause = event('handBack', by, { to: last.agent.name });
  const { agent, scope, until, lent } = last;
  if (scope && (until ?? Infinity) > now)
    return handOver(cleared, loan(lent ? lease : FREE, { actor: agent, view: null }, scope, until), now, cause);
  return lent || lease.holder?.actor.id !== by.id ? { lease: cleared, events: [cause] } : free(cleared, now, cause);
}
