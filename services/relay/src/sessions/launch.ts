import { hasCode, newId, type ForwardedCall, type Session } from '@ptyline/protocol';
import { asks, rightsOn } from '../access/rights.ts';
import { userOf, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { answerWith, callerOn, EVERYTHING } from './forward.ts';
import type { Placed, Placement } from './registry.ts';

export interface Launch {
  placement: Placement;
  /** The session that the new one ends, on the caller's authority. */
  replaces?: Placed | undefined;
  ssh?: ForwardedCall['ssh'];
  /** For a start that is part of another call. */
  as?: { id: string; input: Record<string, unknown> };
}

/** Has a host start or restart a session. */
export async function launch(
  relay: Relay,
  context: Handling,
  { placement, replaces, ssh, as }: Launch,
): Promise<Session> {
  const { registry, links } = relay;
  const link = links.to(placement.host);
  // An older host would pass over the profile and start the program itself. Dropping no connection tells it apart.
  if (ssh) await link.demand('ssh.drop', { profiles: [], cut: false });
  const id = as?.id ?? newId('s');
  const { name, input, key, age } = context.call;
  const actorOn = (sessionId: string): ForwardedCall['actor'] =>
    callerOn(relay, context, link.host.id, sessionId, EVERYTHING);
  const recording = await relay.terms.atStart(placement.workspace);
  await registry.expect(id, placement);
  const call = {
    method: as ? 'session.start' : name,
    key,
    input: as?.input ?? { ...input, session: replaces?.id },
    can: EVERYTHING,
    actor: actorOn(replaces?.id ?? id),
    newActor: actorOn(id),
    newId: id,
    recording,
    ssh,
    replaces: replaces?.id,
    namesake: namesakeOn(relay, context, placement.host),
  };
  const report = await link.call('forward', call, { age }).catch(async (error: unknown) => {
    if (!hasCode(error, 'host_offline', 'timeout')) await link.inOrder(() => registry.unexpect(id));
    throw error;
  });
  const session = await answerWith(relay, context, link, report);
  await relay.cluster.caughtUp();
  return session;
}

/** The session that has the name which the call asks for, if the caller could control it without asking. */
export function namesakeOn({ registry }: Relay, context: Handling, host: Placed['host']): string | undefined {
  const principal = userOf(context);
  return registry
    .on(host)
    .find(
      (each) =>
        each.report.name === context.call.input.name &&
        rightsOn(principal, each)?.[asks(principal, each.workspace) ? 'manage' : 'control'],
    )?.id;
}
