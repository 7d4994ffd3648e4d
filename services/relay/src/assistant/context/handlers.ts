import { found, type Handlers } from '../../context.ts';
import { patternsIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { askHost } from '../../sessions/forward.ts';

export function contextHandlers(relay: Relay): Pick<Handlers, 'session.context'> {
  return {
    async 'session.context'(_input, context) {
      const { host, workspace, report } = found(context, 'session');
      // A host that has just come back may have something to erase first.
      await relay.erasures.briefed(relay.links.to(host));
      const patterns = await patternsIn(relay.db, relay.keyring, workspace.id);
      return {
        ...(await askHost(relay, context, 'session.context', { patterns })),
        host: report.ssh?.name ?? host.name,
      };
    },
  };
}
