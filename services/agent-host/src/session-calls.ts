import { createHash } from 'node:crypto';
import { isLocal, PtylineError, sessionNamedIn, type Call, type Vouched } from '@ptyline/protocol';
import { keyOf, type Handlers, type SessionContext } from './calls/handlers.ts';
import { inputCalls } from './calls/input.ts';
import { Remembered } from './calls/remembered.ts';
import { runCalls } from './calls/runs.ts';
import { screenCalls } from './calls/screen.ts';
import { contextCalls } from './context/context.ts';
import { suggestionCalls } from './calls/suggestions.ts';
import { pausingCalls } from './recording/pausing.ts';
import { RemoteStarts } from './remote/starts.ts';
import type { LeaseAction } from './session/lease.ts';
import type { Session } from './session/session.ts';
import type { Sessions, Starter } from './sessions.ts';
import type { Ssh } from './ssh/ssh.ts';
import type { Tickets } from './tickets.ts';

type Name =
  | `session.${'start' | 'status' | 'rename' | 'restart' | 'stop'}`
  | `lease.${'request' | 'take' | 'grant' | 'deny' | 'release' | 'handBack'}`
  | `view.${'attach' | 'update' | 'detach'}`;

export type SessionCalls = (call: Call, context: SessionContext) => unknown;

export function createSessionCalls(sessions: Sessions, tickets: Tickets, ssh: Ssh): SessionCalls {
  const remote = new RemoteStarts(sessions, ssh);
  const starter = (ticket: string | undefined, context: SessionContext, call: Call): Starter => ({
    actor: context.actor,
    id: context.newId,
    key: keyOf(context, call),
    sharedAs: context.sharedAs,
    terms: context.recording,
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

  const protectNamesake = (name: string | undefined, { actor, namesake }: SessionContext): void => {
    const other = name === undefined ? undefined : sessions.named(name);
    if (other && !other.alive && !isLocal(actor) && other.id !== namesake) sessions.setAside(other);
  };

  const handlers: Handlers<Name> = {
    ...screenCalls(sessions),
    ...contextCalls(sessions),
    ...inputCalls(sessions),
    ...runCalls(sessions),
    ...pausingCalls(sessions),
    ...suggestionCalls(sessions),
    'session.start'(input, context, call) {
      protectNamesake(input.name, context);
      const previous = input.replace && input.name ? sessions.named(input.name) : undefined;
      const mayReplace = isLocal(context.actor) || previous?.id === context.replaces;
      if (previous?.alive && !mayReplace)
        throw new PtylineError(
          'forbidden',
          `Only its owner or a workspace admin can replace ${previous.stored.name}. Choose another name.`,
        );
      const start = (by: Starter): Promise<Session> => sessions.start(input, by, previous);
      const by = starter(input.ticket, context, call);
      if (input.ssh === undefined) return start(by);
      return remote.start({ ssh: context.ssh, starter: by, env: input.env, restart: false }, call, start);
    },
    // An agent's approval names the directory that the session started in.
    'session.restart'({ session: ref, ticket, lastDirectory }, context, call) {
      const session = sessions.find(ref);
      const start = (by: Starter): Promise<Session> =>
        sessions.restart(session, by, lastDirectory && context.actor.kind !== 'agent');
      if (!session.remote) return start(starter(ticket, context, call));
      const order = { ssh: context.ssh, starter: starter(undefined, context, call), env: {}, restart: true };
      return remote.start(order, call, start);
    },
    'session.status': ({ session }) => sessions.find(session),
    async 'session.stop'({ session: ref }, { actor }) {
      const session = sessions.find(ref);
      session.mustBeLeftTo(actor);
      await sessions.stop(session, actor);
      return session;
    },
    async 'session.rename'({ session: ref, name }, context) {
      const session = sessions.find(ref);
      protectNamesake(name, context);
      await sessions.rename(session, name, context.actor);
      return session;
    },

    'lease.request': ({ session, view }, caller) =>
      changeLease(session, ({ control }) => ({ type: 'request', by: control.claim(caller, view) })),
    'lease.take': ({ session, view, force }, caller) =>
      changeLease(session, ({ control }) => ({
        type: 'take',
        by: control.claim(caller, view),
        force,
        manages: caller.can.manage,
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
    'lease.handBack': ({ session }, { actor, can }) =>
      changeLease(session, () => ({ type: 'handBack', by: actor, manages: can.manage })),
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

  const remembered = new Remembered(sessions);
  const run: SessionCalls = (call, context) => {
    if (!Object.hasOwn(handlers, call.name))
      throw new PtylineError(
        'needs_relay',
        `${call.name} needs a relay. Start one with "ptyline up", or run this without --local.`,
      );
    const handler = handlers[call.name as Name] as (input: unknown, context: SessionContext, call: Call) => unknown;
    const key =
      call.method.changes && call.method.rest && !/^(run|ssh)\./.test(call.name) ? keyOf(context, call) : null;
    if (!key) return handler(call.input, context, call);

    const input = createHash('sha256')
      .update(
        JSON.stringify({
          ...call.input,
          stdin: [context.ssh?.stdin, context.ssh?.stdinOpen],
          ticket: null,
          timeoutMs: null,
        }),
      )
      .digest('hex');
    return remembered.once(key, input, () => handler(call.input, context, call));
  };

  return async (call, context) => {
    const ended = sessions.lookUp(sessionNamedIn(call.input))?.control.calling(context);
    try {
      return await run(call, context);
    } finally {
      ended?.();
    }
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
