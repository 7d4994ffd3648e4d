import { LIMITS, PtylineError, sessionReport, SHARING, type ForwardedCall, type Session } from '@ptyline/protocol';
import { found, socketOf, userOf, type Handlers, type Handling } from '../context.ts';
import { checkAnswer } from '../hosts/answers.ts';
import { vouch } from '../hosts/warrants.ts';
import type { Relay } from '../relay.ts';
import { answerWith, CONTROL, forward, mustSee, readerOf } from './forward.ts';
import { findGrantee } from './grantee.ts';
import { namesakeOn } from './launch.ts';
import { moveSession } from './move.ts';
import type { Passed } from './passed.ts';
import { describeSession } from './describe.ts';
import { scopeOf } from './registry.ts';
import { sshRunner } from './ssh-run.ts';
import { startHandlers } from './start.ts';
import { View } from './view.ts';

/** A list does not wait longer than this for a host's latest figures. */
const LIST_TIMEOUT = 1000;

type Name =
  | Exclude<keyof Handlers<'session' | 'lease' | 'view' | 'events'>, Passed | 'session.activities' | 'session.context'>
  | 'ssh.run'
  | `recording.${'pause' | 'resume'}`;

export function sessionHandlers(relay: Relay): Pick<Handlers, Name> {
  const { registry, links, keyring, cluster } = relay;

  async function forwardForStatus(
    _input: unknown,
    context: Handling,
    extra?: Partial<ForwardedCall>,
  ): Promise<Session> {
    const session = found(context, 'session');
    const link = links.to(session.host);
    return answerWith(relay, context, link, await forward(relay, context, session, extra));
  }

  function viewOn(context: Handling, channel: number): View {
    const view = socketOf(context, context.call.name).views.get(channel);
    if (!view) throw new PtylineError('not_found', `No view is attached on channel ${channel}.`);
    return view;
  }

  return {
    ...startHandlers(relay),
    'ssh.run': sshRunner(relay),
    async 'session.list'(_input, context) {
      const relevant = links.serving(registry.visibleTo(userOf(context)), userOf(context).user.id);
      await Promise.allSettled(
        relevant.map(async (link) => {
          const reports = await link.call('sessions', {}, { timeout: LIST_TIMEOUT });
          await Promise.all([
            ...reports.map((report) => registry.reported(link, report)),
            link.inOrder(() => Promise.resolve()),
          ]);
        }),
      );
      return registry.listedFor(readerOf(context)).map((session) => describeSession(relay, session, readerOf(context)));
    },
    'session.status': forwardForStatus,
    'session.resize': forwardForStatus,
    async 'session.rename'(input, context) {
      const namesake = namesakeOn(relay, context, found(context, 'session').host);
      const session = await forwardForStatus(input, context, { namesake });
      await cluster.caughtUp();
      return session;
    },

    async 'session.stop'(_input, context) {
      const session = found(context, 'session');
      const link = links.to(session.host);
      const report = checkAnswer(session.host, sessionReport, await forward(relay, context, session));
      await link.inOrder(() => registry.removed(link.host, session.id));
      await cluster.caughtUp();
      return describeSession(relay, { ...session, report }, readerOf(context));
    },

    'recording.pause': forwardForStatus,
    'recording.resume': forwardForStatus,

    'session.move': (input, context) => moveSession(relay, input, context),

    async 'session.publish'({ session: ref }, context) {
      const link = links.to(found(context, 'host'));
      const session = await registry.reported(link, await link.call('publish', { session: ref, actor: context.actor }));
      await Promise.all([relay.terms.told(link), cluster.caughtUp()]);
      Object.assign(context.scope, scopeOf(session));
      const output = describeSession(relay, session, readerOf(context));
      return context.commit(() => Promise.resolve(output));
    },

    'lease.request': forwardForStatus,
    'lease.take': forwardForStatus,
    'lease.deny': forwardForStatus,
    'lease.handBack': forwardForStatus,
    'lease.release': forwardForStatus,
    async 'lease.grant'(input, context) {
      const session = found(context, 'session');
      const grantee = await findGrantee(relay, userOf(context), session, input.to);
      return forwardForStatus(input, context, {
        grantee: vouch(keyring, session.host.id, session.id, grantee, CONTROL),
      });
    },

    async 'view.attach'(input, context) {
      const [connection, session] = [socketOf(context, 'view.attach'), found(context, 'session')];
      const moving = links.get(session.host.id)?.moving;
      if (moving) await moving;
      if (connection.views.has(input.channel))
        throw new PtylineError('conflict', `Channel ${input.channel} is in use.`);
      if (connection.views.size >= LIMITS.viewsPerConnection)
        throw new PtylineError('busy', `One connection has at most ${LIMITS.viewsPerConnection} views.`);
      if (!connection.peer.open) throw new PtylineError('disconnected', 'The connection closed.');
      const { guest } = userOf(context);
      if (guest && relay.connections.guestsOn(session).length >= SHARING.guestViews)
        throw new PtylineError('busy', `A session has at most ${SHARING.guestViews} guests at once.`);
      const view = new View(connection, links.to(session.host), session, input);
      try {
        // A guest has come to watch, and gets the lease only by asking.
        const take = guest ? 'no' : input.take;
        await forwardForStatus(input, context, {
          input: { ...input, take, session: session.id, channel: view.hostChannel },
        });
        await view.open();
      } catch (error) {
        view.drop('it could not be opened');
        throw error;
      }
      const can = mustSee(context, session);
      if (input.take === 'force' && !can.control)
        connection.refused(
          'lease.take',
          new PtylineError('forbidden', 'An observer cannot take control.'),
          scopeOf(session),
        );
      return describeSession(relay, session, readerOf(context));
    },
    async 'view.update'(input, context) {
      const view = viewOn(context, input.channel);
      await forward(relay, context, view.session, { input: { ...input, channel: view.hostChannel } });
      return {};
    },
    'view.refresh': ({ channel, skip }, context) => (viewOn(context, channel).refresh(skip), {}),
    async 'view.detach'({ channel }, context) {
      const view = viewOn(context, channel);
      view.close();
      await forward(relay, context, view.session, { input: { channel: view.hostChannel } });
      return {};
    },

    'events.watch': (_input, context) => (relay.connections.watch(socketOf(context, 'events.watch')), {}),
  };
}
