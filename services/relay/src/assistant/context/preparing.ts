import type { HostLink } from '../../hosts/link.ts';
import { patternsIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import type { Placed } from '../../sessions/registry.ts';

/** The ids of the workspaces that each host has been asked to prepare for. */
const prepared = new WeakMap<HostLink, Set<string>>();

/** Has a session's host get ready for a first question, if one can come. It never rejects: an older host refuses. */
export async function prepareContext(relay: Relay, { host, workspace }: Placed): Promise<void> {
  const link = relay.links.get(host.id);
  if (!link || !relay.models.provider || !relay.models.isOn(workspace.id)) return;
  const done = prepared.get(link) ?? new Set();
  if (done.has(workspace.id)) return;
  prepared.set(link, done.add(workspace.id));
  await patternsIn(relay.db, relay.keyring, workspace.id)
    .then((patterns) => link.call('context.prepare', { patterns }))
    .catch(() => undefined);
}
