import {
  METHODS,
  patienceFor,
  sessionReport,
  type ForwardedCall,
  type MethodName,
  type Output,
  type Session,
  type Vouched,
} from '@ptyline/protocol';
import { floorFor } from '../access/floor.ts';
import { loadPrincipal, type Principal } from '../access/principal.ts';
import { asks } from '../access/rights.ts';
import { found, userOf, type Handling } from '../context.ts';
import { checkAnswer } from '../hosts/answers.ts';
import type { HostLink } from '../hosts/link.ts';
import { vouch } from '../hosts/warrants.ts';
import type { Relay } from '../relay.ts';
import { hideHost } from '../sharing/guest-session.ts';
import { describeSession, mustHaveRights } from './describe.ts';
import type { Placed } from './registry.ts';

export const EVERYTHING: Session['can'] = { control: true, manage: true };
export const CONTROL: Session['can'] = { control: true, manage: false };

export function callerOn(
  { keyring }: Relay,
  context: Handling,
  hostId: string,
  sessionId: string,
  can: Session['can'],
): Vouched {
  const { actor, credential } = userOf(context);
  return { ...vouch(keyring, hostId, sessionId, actor, can), credential: credential.id };
}

/** The caller as they are now, when their rights may be less than when the call began. */
export function readerOf(context: Handling): Principal {
  return context.connection?.principal ?? userOf(context);
}

export function mustSee(context: Handling, session: Placed): Session['can'] {
  return mustHaveRights(readerOf(context), session);
}

/** Passes an authorised call on to a session's host, in the caller's name. */
export async function forward(
  relay: Relay,
  context: Handling,
  session: Placed,
  extra: Partial<ForwardedCall> = {},
): Promise<unknown> {
  const { name: method, input, key, age, progress, signal } = context.call;
  const can = mustSee(context, session);
  const actor = callerOn(relay, context, session.host.id, session.id, can);
  const floor = floorFor(userOf(context), session);
  const caller = { actor, can, asks: asks(userOf(context), session.workspace), ...(floor.cursor > 0 && { floor }) };
  const output = await relay.links
    .to(session.host)
    .call(
      'forward',
      { method, input: { ...input, session: session.id }, key, ...caller, ...extra },
      { age, progress, signal, timeout: patienceFor(input) },
    )
    .catch((error: unknown) => {
      throw userOf(context).guest ? hideHost(error) : error;
    });
  // A call that waited for output must not deliver it to someone who was cut off meanwhile. A socket is told of that.
  if (!context.connection) context.principal = await loadPrincipal(relay.db, userOf(context).credential.id, Infinity);
  mustSee(context, session);
  return output;
}

/** Calls a method on the host of the call's session, and holds the answer to that method's output. */
export async function askHost<M extends MethodName>(
  relay: Relay,
  context: Handling,
  method: M,
  extra: Partial<ForwardedCall> = {},
): Promise<Output<M>> {
  const session = found(context, 'session');
  const output = await forward(relay, context, session, { method, ...extra });
  return checkAnswer(session.host, METHODS[method].output, output) as Output<M>;
}

/** Takes the report with which a host answered, and gives the session as the caller sees it. */
export async function answerWith(relay: Relay, context: Handling, link: HostLink, report: unknown): Promise<Session> {
  const session = await relay.registry.reported(link, checkAnswer(link.host, sessionReport, report));
  return describeSession(relay, session, readerOf(context));
}
