import { labelOf, PtylineError, type Vouched } from '@ptyline/protocol';

export const SYSTEM: Vouched = { id: 'system', name: 'ptyline', kind: 'system' };

export interface Claim {
  actor: Vouched;
  view: string | null;
  /** An agent that gets the lease only from a person, or someone who came by a link. */
  asks?: boolean | undefined;
}

/** A claim with its terms. For a timed grant or a loan: when it ends, and who gets the lease then. */
export interface Tenure extends Claim {
  until?: number | null;
  returnTo?: Tenure | null;
}

export interface Holder extends Claim {
  scope: 'keys' | 'run';
  /** A person gave it. */
  given?: boolean;
  activeAt: number;
  /** Null while the holder has a view attached. */
  absentSince: number | null;
  until: number | null;
  returnTo: Tenure | null;
}

export interface Lease {
  /** Grows with every change of holder or view. Input under any other epoch is dropped. */
  epoch: number;
  holder: Holder | null;
  requests: (Claim & { at: number })[];
  /** Agents from whom a person took the lease, latest last, and what each had. A `run` that has ended is `null`. */
  takenOver: { agent: Vouched; by: string; scope: Holder['scope'] | null; until: number | null; lent: boolean }[];
}

export const FREE: Lease = { epoch: 0, holder: null, requests: [], takenOver: [] };

export interface LeaseEvent {
  action: string;
  actor: Vouched;
  details: Record<string, unknown>;
}

export interface Outcome {
  lease: Lease;
  events: LeaseEvent[];
}

export function isAgent({ actor }: Claim): boolean {
  return actor.kind === 'agent';
}

/** A guest, or a user who has only a guest's rights here. */
export function cameByLink(claim: Claim): boolean {
  return claim.actor.kind === 'guest' || (claim.asks === true && !isAgent(claim));
}

export function takenFrom(lease: Lease, id: string): Lease['takenOver'][number] | undefined {
  return lease.takenOver.find(({ agent }) => agent.id === id);
}

/** Whoever holds the lease, and everyone to whom it goes back in turn. */
export function tenures(first: Tenure | null | undefined): Tenure[] {
  return first ? [first, ...tenures(first.returnTo)] : [];
}

export function termsOf({ actor, view, until, returnTo }: Holder): Tenure {
  return { actor, view, until, returnTo };
}

export function handOver(lease: Lease, to: (Tenure & Partial<Holder>) | null, now: number, cause: LeaseEvent): Outcome {
  const epoch = lease.epoch + 1;
  const holder: Holder | null = to && {
    actor: to.actor,
    view: to.view,
    scope: to.scope ?? 'keys',
    given: to.given ?? false,
    activeAt: now,
    absentSince: now,
    until: to.until ?? null,
    returnTo: to.returnTo ?? null,
  };
  const details = {
    ...(lease.holder && { from: labelOf(lease.holder.actor) }),
    ...(to && { to: labelOf(to.actor) }),
    ...cause.details,
    epoch,
  };
  const takenOver = lease.takenOver.filter(({ agent }) => agent.id !== to?.actor.id);
  return { lease: { ...without(lease, to?.actor.id), epoch, holder, takenOver }, events: [{ ...cause, details }] };
}

/** The lease goes back to whoever lent it, or else to whoever has waited longest and needs nobody's word. */
export function free(lease: Lease, now: number, cause: LeaseEvent): Outcome {
  const next = [lease.holder?.returnTo, ...lease.requests].find(
    (claim) =>
      claim &&
      claim.actor.id !== lease.holder?.actor.id &&
      !cameByLink(claim) &&
      !claim.asks &&
      !takenFrom(lease, claim.actor.id),
  );
  return handOver(lease, next ?? null, now, cause);
}

export function without(lease: Lease, id: string | undefined): Lease {
  return { ...lease, requests: lease.requests.filter(({ actor }) => actor.id !== id) };
}

export function held({ actor }: Claim): PtylineError {
  return new PtylineError('lease_held', `${labelOf(actor)} has control. Ask for it with: ptyline lease request`);
}

export function event(action: string, actor: Vouched, details: Record<string, unknown> = {}): LeaseEvent {
  return { action: `lease.${action}`, actor, details };
}
