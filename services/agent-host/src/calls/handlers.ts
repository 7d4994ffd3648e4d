import { createHash } from 'node:crypto';
import type { Call, ForwardedCall, MethodName, Output, Parsed } from '@ptyline/protocol';
import type { Port } from '../port.ts';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';

/** A call about a session, from the local socket or from the relay. */
export interface SessionContext
  extends
    Caller,
    Pick<
      ForwardedCall,
      'newId' | 'newActor' | 'replaces' | 'namesake' | 'recording' | 'grantee' | 'floor' | 'patterns' | 'ssh'
    > {
  port: Port;
  /** The enrolment that new sessions belong to. */
  sharedAs: string | null;
  /** Only the host's owner may bring a ticket. */
  isOwner: boolean;
}

/** What the caller is told about a session differs by the way that they came, so handlers return the session itself. */
type Result<M extends MethodName> = Output<M> extends { epoch: number } ? Session : Output<M>;

export type Handlers<Name extends MethodName> = {
  [M in Name]: (input: Parsed<M>, context: SessionContext, call: Call) => Result<M> | Promise<Result<M>>;
};

/** The call's idempotency key, scoped to its caller and method. */
export function keyOf({ actor }: { actor: { id: string } }, { name, key }: Pick<Call, 'name' | 'key'>): string | null {
  return key === undefined ? null : createHash('sha256').update(`${actor.id}\0${name}\0${key}`).digest('hex');
}
