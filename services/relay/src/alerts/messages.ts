/** `ptyline notify`, from a caller of the relay or from a host's local socket. */
import { newId, PtylineError, type Output, type Parsed } from '@ptyline/protocol';
import { actorOf } from '../access/principal.ts';
import { concealing } from '../access/rights.ts';
import type { Named } from '../audit/log.ts';
import { userOf, type Handling } from '../context.ts';
import type { LinkedHost } from '../hosts/link.ts';
import { tidy } from '../notes/markdown.ts';
import { masksIn } from '../recordings/masks.ts';
import type { Relay } from '../relay.ts';
import { scopeOf, type Placed } from '../sessions/registry.ts';
import { change, type Db } from '../store/store.ts';
import { findWorkspace, mustHaveRole, PRIVATE } from '../workspaces/directory.ts';
import { userBehind } from './audience.ts';
import { enqueue } from './enqueue.ts';
import { FLOOD, type Notice } from './notice.ts';
import { aboutSession } from './occasions.ts';

type Request = Parsed<'notification.send'>;
type Queued = Output<'notification.send'>;

interface Draft {
  text: string;
  from: string;
  session: Placed | undefined;
  /** Whose patterns mask it. */
  workspace: Named;
  /** With none, it goes to every member of `workspace`. */
  userId: string | null;
}

export async function messageFromCaller(relay: Relay, request: Request, context: Handling): Promise<Queued> {
  const principal = userOf(context);
  const { text, all } = request;
  // The session is optional, so no declared permission checks it.
  const { session: ref } = request;
  const session = ref ? concealing(() => relay.registry.find(userOf(context), ref, context.scope)) : undefined;
  if (all && !session && !request.workspace) throw noWorkspace();
  const workspace =
    session && !request.workspace
      ? session.workspace
      : await findWorkspace(relay.db, principal, request.workspace ?? PRIVATE, context.scope);
  if (session && session.workspace.id !== workspace.id)
    throw new PtylineError(
      'invalid_input',
      `${session.report.name} is in ${session.workspace.name}. Name the session or the workspace.`,
    );
  Object.assign(context.scope, session && scopeOf(session));
  const everyone = all || request.workspace !== undefined;
  if (everyone) mustHaveRole(principal, workspace, 'operator');
  const from = principal.agent ? `${principal.agent.name}, ${principal.user.name}'s agent` : principal.user.name;
  const draft = { text, from, session, workspace, userId: everyone ? null : principal.user.id };
  return deliver(relay, draft, (queue) => context.commit(queue));
}

/** A script in a session has no token. It is heard as its session, by whoever started the command that it is part of. */
export async function messageFromHost(
  relay: Relay,
  host: LinkedHost,
  { text, all, session: id }: Request,
): Promise<Queued> {
  const session = relay.registry.on(host).find((each) => each.id === id);
  if (all && !session) throw noWorkspace();
  const { running, name } = session?.report ?? {};
  const starter = session ? await userBehind(relay, session, running?.actor) : host.owner.id;
  const draft = {
    text,
    from: name ? `${name} on ${host.name}` : host.name,
    session,
    workspace: session?.workspace ?? host.home,
    userId: all ? null : starter,
  };
  return deliver(relay, draft, (queue) =>
    change(relay.db, async (tx) => {
      const details = await queue(tx);
      const actor = { ...actorOf(host.owner), kind: 'local' as const };
      await relay.audit.append(tx, [
        { actor, action: 'notification.send', details, host, ...(session && scopeOf(session)) },
      ]);
      return details;
    }),
  );
}

async function deliver(
  { db, keyring, alerts }: Relay,
  { text, from, session, workspace, userId }: Draft,
  commit: (queue: (tx: Db) => Promise<Queued>) => Promise<Queued>,
): Promise<Queued> {
  const notice: Notice = {
    path: '/',
    ...(session && aboutSession(session)),
    kind: 'message',
    audience: userId ? { to: 'person', userId, sessionId: session?.id } : { to: 'members', workspaceId: workspace.id },
    topic: newId('m'),
    title: `Message from ${from}`,
    body: (await masksIn(db, keyring, workspace.id)).apply(tidy(text)),
  };
  const wanting = await alerts.wanting(notice);
  const queued = await commit(async (tx) => {
    const taken = await enqueue(tx, keyring, notice, wanting);
    if (taken.length === 0 && wanting.length > 0)
      throw new PtylineError(
        'rate_limited',
        `This was not sent: a device or webhook takes ${FLOOD.most} messages in ${FLOOD.within / 60_000} minutes. Try again later.`,
      );
    const devices = taken.filter(({ type }) => type === 'push').length;
    return { devices, webhooks: taken.length - devices };
  });
  alerts.queue.wake();
  return queued;
}

function noWorkspace(): PtylineError {
  return new PtylineError('invalid_input', 'To tell everyone, name a workspace, or a session that is in one.');
}
