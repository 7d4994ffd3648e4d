import { PtylineError, type RecordingSettings } from '@ptyline/protocol';
import { Masks } from '@ptyline/recording/masking';
import { eq } from 'drizzle-orm';
import { found, userOf, type Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { workspaces } from '../../store/schema.ts';
import type { WorkspaceRow } from '../../workspaces/directory.ts';
import { recordedOf } from '../directory.ts';
import { fetchLatest } from '../latest.ts';
import { discardRecording } from '../lifecycle.ts';
import { patternsOf } from '../masks.ts';
import { noteSwitch } from './lapses.ts';
import { expireRecordings } from './retention.ts';

type Name = `recording.${'settings' | 'configure' | 'delete'}`;

export function keepingHandlers(relay: Relay): Pick<Handlers, Name> {
  const { keyring, registry, quota, terms, connections } = relay;

  function settingsOf(workspace: WorkspaceRow, usedBytes: number): RecordingSettings {
    const { name, record, retentionDays } = workspace;
    const use = { usedBytes, quotaBytes: quota.bytes, warning: quota.warning(workspace) };
    return { workspace: name, record, retentionDays, patterns: patternsOf(keyring, workspace), ...use };
  }

  return {
    async 'recording.settings'(_input, context) {
      const workspace = found(context, 'workspace');
      const settings = settingsOf(workspace, await quota.recount(workspace));
      return userOf(context).roles.get(workspace.id) === 'admin' ? settings : { ...settings, patterns: null };
    },

    async 'recording.configure'({ record, retentionDays, patterns: given }, context) {
      const { id, name } = found(context, 'workspace');
      const patterns = given && [...new Set(given)];
      // It throws for a pattern that cannot be used.
      new Masks(patterns);
      // What was printed while it was recording belongs in the recording.
      if (record === false)
        await fetchLatest(
          relay,
          registry.all.filter(({ workspace }) => workspace.id === id),
        );
      const used = await quota.recount({ id, name });
      let changed = found(context, 'workspace');
      // What is committed is stored for a repeat of the call, so it has no patterns.
      await context.commit(async (tx, alsoAudit) => {
        const [before = changed] = await tx.select().from(workspaces).where(eq(workspaces.id, id));
        const changes = {
          record: record ?? before.record,
          retentionDays: retentionDays === undefined ? before.retentionDays : retentionDays,
          sealedPatterns: !patterns
            ? before.sealedPatterns
            : patterns.length > 0
              ? keyring.seal(JSON.stringify(patterns))
              : null,
        };
        await tx.update(workspaces).set(changes).where(eq(workspaces.id, id));
        if (changes.record !== before.record) await noteSwitch(tx, id, changes.record);
        if (patterns) alsoAudit({ action: 'recording.mask', details: { patterns: patterns.length }, ...context.scope });
        changed = { ...before, ...changes };
        return { ...settingsOf(changed, used), patterns: null };
      });
      if (record !== undefined) await terms.switched();
      if (retentionDays) await expireRecordings(relay);
      connections.listChanged('workspaces');
      return settingsOf(changed, await quota.used(changed));
    },

    async 'recording.delete'(_input, context) {
      const session = found(context, 'recording');
      if (registry.get(session.id)?.report.alive)
        throw new PtylineError(
          'conflict',
          `${session.name} is still running. Stop it first: ptyline stop ${session.name}`,
        );
      // What still waits on its host is about to be refused, so only the start is waited for.
      await fetchLatest(relay, [session], false);
      const output = await context.commit(async (tx) => {
        await recordedOf(tx, session);
        await discardRecording(tx, relay, session.id);
        return {};
      });
      await terms.tell(session.host ? relay.links.get(session.host.id) : undefined, [session.id]);
      await quota.recount(session.workspace);
      connections.listChanged('recordings');
      return output;
    },
  };
}
