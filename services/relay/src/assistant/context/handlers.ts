import { eq } from 'drizzle-orm';
import { found, type Handlers } from '../../context.ts';
import { patternsOf } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { askHost } from '../../sessions/forward.ts';
import { workspaces } from '../../store/schema.ts';

export function contextHandlers(relay: Relay): Pick<Handlers, 'session.context'> {
  return {
    async 'session.context'(_input, context) {
      const { host, workspace } = found(context, 'session');
      // A host that has just come back may have something to erase first.
      await relay.erasures.briefed(relay.links.to(host));
      const rows = await relay.db.select().from(workspaces).where(eq(workspaces.id, workspace.id));
      const patterns = rows.flatMap((row) => patternsOf(relay.keyring, row));
      return { ...(await askHost(relay, context, 'session.context', { patterns })), host: host.name };
    },
  };
}
