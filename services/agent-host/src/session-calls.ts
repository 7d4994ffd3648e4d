import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  LIMITS,
  PtylineError,
  type Call,
  type ForwardedCall,
  type Output,
  type Parsed,
  type Receipt,
  type Vouched,
} from '@ptyline/protocol';
import type { Port } from './port.ts';
import type { Caller } from './session/control.ts';
import type { LeaseAction } from './session/lease.ts';
import type { Session } from './session/session.ts';
import type { Sessions, Starter } from './sessions.ts';
import type { Tickets } from './tickets.ts';

/** A call about a session, from the local socket or from the relay. */
export interface SessionContext
  extends Caller, Pick<ForwardedCall, 'newId' | 'newActor' | 'replaces' | 'namesake' | 'grantee'> {
  port: Port;
  /** The enrolment that new sessions belong to. */
  sharedAs: string | null;
  /** Only the host's owner may bring a ticket. */
  isOwner: boolean;
}

/** What the caller is told about a session differs by the way that they came, so handlers return the session itself. */
type Result<M extends Name> = Output<M> extends { epoch: number } ? Session : Output<M>;
type Handlers = {
  [M in Name]: (input: Parsed<M>, context: SessionContext, call: Call) => Result<M> | Promise<Result<M>>;
};
type Name =
  | `session.${'start' | 'status' | 'view' | 'output' | 'write' | 'resize' | 'rename' | 'restart' | 'stop'}`
  | `lease.${'request' | 'take' | 'grant' | 'deny' | 'release'}`
  | `view.${'attach' | 'update' | 'detach'}`;

/** Results kept for repeated idempotency keys. Starts and writes are also kept by the session and its holder. */
const REMEMBERED = 1000;

const WRITE_REFUSALS: Record<Exclude<Receipt, 'written'>, () => PtylineError> = {
  not_controller: () => new PtylineError('lease_held', 'Control changed hands just then, and nothing was typed.'),
  late: () =>
    new PtylineError(
      'input_late',
      `The input was held up for more than ${LIMITS.inputAge / 1000} s, and was not typed.`,
    ),
  out_of_order: () => new PtylineError('internal', 'The input was out of order, and was not typed.'),
  full: () => new PtylineError('busy', 'The program is not reading its input, and nothing more was typed.'),
  ended: () => new PtylineError('session_ended', 'The program has ended, and nothing was typed.'),
};

export type SessionCalls = (call: Call, context: SessionContext) => unknown;

export function createSessionCalls(sessions: Sessions, tickets: Tickets): SessionCalls {
  const keyOf = ({ actor }: SessionContext, { name, key }: Call): string | null =>
    key === undefined ? null : createHash('sha256').update(`${actor.id}\0${name}\0${key}`).digest('hex');

  const starter = (ticket: string | undefined, context: SessionContext, call: Call): Starter => ({
    actor: context.actor,
    id: context.newId,
    key: keyOf(context, call),
    sharedAs: context.sharedAs,
    successor: context.newActor,
    origin: ticket && context.isOwner ? tickets.redeem(ticket) : undefined,
  });

  const changeLease = async (ref: string, action: (session: Session) => LeaseAction): Promise<Session> => {
    const session = sessions.find(ref);
    const change = action(session);
    if (change.type !== 'release') session.mustBeAlive();
    session.control.apply(change);
    await session.settled();
    return session;
  };

  const control = (ref: string, { actor }: Caller): Session => {
    const session = sessions.find(ref);
    session.mustBeAlive();
    session.control.apply({ type: 'take', by: { actor, view: null }, force: false, manages: false });
    return session;
  };

  const protectNamesake = (name: string | undefined, { actor, namesake }: SessionContext): void => {
    const other = name === undefined ? undefined : sessions.named(name);
    if (other && !other.alive && actor.kind !== 'local' && other.id !== namesake) sessions.setAside(other);
  };

  const handlers: Handlers = {
    'session.start'(input, context, call) {
      protectNamesake(input.name, context);
      const previous = input.replace && input.name ? sessions.named(input.name) : undefined;
      const mayReplace = context.actor.kind === 'local' || previous?.id === context.replaces;
      if (previous?.alive && !mayReplace)
        throw new PtylineError(
          'forbidden',
          `Only its owner or a workspace admin can replace ${previous.stored.name}. Choose another name.`,
        );
      return sessions.start(input, starter(input.ticket, context, call), previous);
    },
    'session.restart': ({ session, ticket }, context, call) =>
      sessions.restart(sessions.find(session), starter(ticket, context, call)),
    'session.status': ({ session }) => sessions.find(session),
    async 'session.stop'({ session: ref }, { actor }) {
      const session = sessions.find(ref);
      await sessions.stop(session, actor);
      return session;
    },
    async 'session.rename'({ session: ref, name }, context) {
      const session = sessions.find(ref);
      protectNamesake(name, context);
      await sessions.rename(session, name, context.actor);
      return session;
    },

    async 'session.view'({ session: ref, settleMs }) {
      const session = sessions.find(ref);
      await quiet(session, settleMs);
      const { cols, rows, cursor, outputBytes, state, alive, exitCode, signal } = session.report();
      return {
        cols,
        rows,
        cursor,
        lines: session.stream.screen.lines,
        offset: outputBytes,
        state,
        alive,
        exitCode,
        signal,
      };
    },
    async 'session.output'({ session: ref, since, tailLines, settleMs, waitMs }) {
      const session = sessions.find(ref);
      const { stream } = session;
      if (waitMs > 0) session.followers.arrived();
      await quiet(session, settleMs);
      if (since > stream.position.offset)
        throw new PtylineError(
          'invalid_input',
          `Offset ${since} is past the end of the output, which is at ${stream.position.offset}.`,
        );
      if (waitMs > 0) await stream.until(() => stream.position.offset > since || !session.alive, waitMs);
      const end = stream.position.offset;
      const { offset, data } = sessions
        .find(session.id)
        .stream.log.output(
          tailLines === undefined ? since : Math.max(since, stream.log.tailOffset(tailLines, end)),
          end,
        );
      if (waitMs > 0 && (session.alive || offset + data.length < end)) session.followers.willReturn();
      return { data: data.toString('base64'), offset, next: offset + data.length, end, alive: session.alive };
    },

    async 'session.write'({ session: ref, data, encoding }, context, call) {
      const bytes = Buffer.from(data, encoding);
      if (bytes.length > LIMITS.callData)
        throw new PtylineError(
          'too_large',
          `One write takes at most ${LIMITS.callData} bytes. Send the rest in another.`,
        );
      if (call.age > LIMITS.inputAge) throw WRITE_REFUSALS.late();
      const session = control(ref, context);
      const { offset } = session.stream.position;
      const writer = parseInt((keyOf(context, call) ?? randomUUID()).slice(-12), 16);
      const receipt = await session.input.fromCall(context.actor, writer, bytes);
      if (receipt !== 'written') throw WRITE_REFUSALS[receipt]();
      return { bytes: bytes.length, offset };
    },
    async 'session.resize'({ session: ref, cols, rows }, context) {
      const session = control(ref, context);
      session.resize({ cols, rows });
      session.journal(context.actor, 'session.resize', { cols, rows });
      await session.settled();
      return session;
    },

    'lease.request': ({ session, view }, { actor }) =>
      changeLease(session, ({ control }) => ({ type: 'request', by: control.claim(actor, view) })),
    'lease.take': ({ session, view, force }, { actor, can }) =>
      changeLease(session, ({ control }) => ({
        type: 'take',
        by: control.claim(actor, view),
        force,
        manages: can.manage,
      })),
    'lease.grant': ({ session, to, forMs }, { actor, can, grantee }) =>
      changeLease(session, (found) => ({
        type: 'grant',
        by: actor,
        manages: can.manage,
        forMs,
        to: found.control.grantee(grantee ?? asking(found, to)),
      })),
    'lease.deny': ({ session, to }, { actor, can }) =>
      changeLease(session, () => ({ type: 'deny', by: actor, manages: can.manage, to })),
    'lease.release': ({ session }, { actor }) => changeLease(session, () => ({ type: 'release', by: actor })),

    async 'view.attach'(input, context) {
      const session = sessions.find(input.session);
      context.port.attach(session, context, input);
      await session.settled();
      return session;
    },
    'view.update'({ channel, ...terminal }, { port }) {
      const { session, view } = port.find(channel);
      Object.assign(view, terminal);
      if (session.control.controllingView === view) session.resize(view);
      return {};
    },
    'view.detach'({ channel }, { port }) {
      port.detach(channel);
      return {};
    },
  };

  const remembered = new Map<string, { input: string; result: Promise<unknown> }>();
  return (call, context) => {
    if (!Object.hasOwn(handlers, call.name))
      throw new PtylineError(
        'needs_relay',
        `${call.name} needs a relay. Start one with "ptyline up", or run this without --local.`,
      );
    const handler = handlers[call.name as Name] as (input: unknown, context: SessionContext, call: Call) => unknown;
    const key = call.method.changes && call.method.rest ? keyOf(context, call) : null;
    if (!key) return handler(call.input, context, call);

    const input = createHash('sha256')
      .update(JSON.stringify({ ...call.input, ticket: null }))
      .digest('hex');
    const earlier = remembered.get(key);
    if (earlier && earlier.input !== input)
      throw new PtylineError('conflict', 'This idempotency key was used with other input.');
    if (earlier) return earlier.result;
    const result = Promise.resolve(handler(call.input, context, call));
    remembered.set(key, { input, result });
    result.catch(() => remembered.delete(key));
    if (remembered.size > REMEMBERED) remembered.delete(remembered.keys().next().value ?? '');
    return result;
  };
}

/** Without a relay to vouch for them, only someone who has asked is known to be an operator. */
function asking(session: Session, who: string): Vouched {
  const actor = session.control.lease.requests.find(
    (request) => request.actor.name === who || request.actor.id === who,
  )?.actor;
  if (!actor)
    throw new PtylineError(
      'not_found',
      `${who} is not asking for control. Without the relay, control can be granted only on request.`,
    );
  return actor;
}

/** Waits until there has been no output for `settleMs`, counted from now at the earliest, or the program has ended. */
async function quiet(session: Session, settleMs: number): Promise<void> {
  const { stream } = session;
  const giveUp = performance.now() + LIMITS.settleWait;
  for (let left = settleMs; left > 0 && session.alive; left = Math.min(settleMs, giveUp - performance.now())) {
    const { cursor } = stream.position;
    if (!(await stream.until(() => stream.position.cursor !== cursor || !session.alive, left))) return;
    // In a flood this would otherwise wake for every record.
    await sleep(Math.min(10, settleMs));
  }
}
