import { PtylineError } from '@ptyline/protocol';
import type { Relay } from '../../relay.ts';
import { RemoteLink } from './remote-link.ts';
import { ARRIVED, CHANGED, ENDED, FROM_HOST, INTRODUCE, LEFT, REMOVED, type LinkId } from './topics.ts';

/** Milliseconds that a starting node waits to hear of the others' hosts. */
const PATIENCE = 3000;

/** Keeps a link to each host on another node, and a copy of its sessions. It resolves once it has those of now. */
export async function followHosts(relay: Relay): Promise<void> {
  const { cluster, links, registry, connections } = relay;
  const linkOf = ({ hostId, fence }: LinkId): RemoteLink | undefined => {
    const link = links.get(hostId);
    return link instanceof RemoteLink && link.fence === fence && link.peer.open ? link : undefined;
  };

  cluster.on(ARRIVED, ({ host, fence, sessions }, from) => {
    if (links.isOutdated({ host, fence })) return;
    const known = linkOf({ hostId: host.id, fence });
    if (!known) links.add(new RemoteLink(relay, from, host, fence));
    for (const session of registry.on(host))
      if (!sessions.some(({ id }) => id === session.id))
        registry.forget(session, `${session.report.name} was stopped.`);
    for (const session of sessions) registry.copy(session);
    if (!known) connections.listChangedHere('hosts', 'sessions', 'recordings');
  });
  cluster.on(LEFT, ({ moving, ...id }) => {
    const link = linkOf(id);
    if (link && moving) links.expectMove(link);
    link?.peer.close();
  });
  cluster.on(CHANGED, ({ session, ...id }) => linkOf(id) && registry.copy(session));
  cluster.on(REMOVED, ({ session: sessionId, why, ...id }) => {
    const session = linkOf(id) && registry.get(sessionId);
    if (session) registry.forget(session, why);
  });
  cluster.on(FROM_HOST, (sent) => linkOf(sent)?.frame(sent.channel, sent.frame));
  cluster.on(ENDED, ({ channel, error, ...id }) => linkOf(id)?.endChannel(channel, PtylineError.from(error)));

  cluster.onNodeLost((node) => {
    for (const link of links.all) if (link instanceof RemoteLink && link.node === node) link.peer.close();
  });
  // If this fails then contact was lost, and it is made again when the node is met again.
  cluster.onNodeMet((node) => void cluster.ask(node, INTRODUCE, null).catch(() => undefined));
  await cluster.askOthers(INTRODUCE, null, { timeout: PATIENCE });
}
