import { PtylineError, queryString, type Output } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import { loadPrincipal, SYSTEM } from '../../access/principal.ts';
import { found, userOf, type Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { sessions } from '../../store/schema.ts';
import { mustHaveRole } from '../../workspaces/directory.ts';
import { describeRecording, recordedOf, scopeOfKnown, selectKnown, type Recorded } from '../directory.ts';
import { fetchLatest } from '../latest.ts';
import { completeRecording } from '../lifecycle.ts';
import { openRecording } from '../opening.ts';
import { exportOf, filenameOf } from './export.ts';
import { discardImport, Import, lockOf } from './import.ts';

/** Each holds an emulator and up to one event of its file. */
const IMPORTS_PER_USER = 8;

export function exchangeHandlers(relay: Relay): Pick<Handlers, 'recording.export' | 'recording.import'> {
  const { db, audit, quota, connections, logger } = relay;
  const importers = new Map<Import, string>();
  return {
    async 'recording.export'({ format, version }, context) {
      const known = found(context, 'recording');
      const caughtUp = await fetchLatest(relay, [known]);
      const { state, host } = describeRecording(relay, userOf(context), await recordedOf(db, known));
      const lack = state === 'offline' ? 'is offline' : !caughtUp && state !== 'ended' && 'is still uploading';
      const warnings = lack ? [`The host ${host} ${lack}, so the file may end early. Export it again later.`] : [];
      const wanted = { format, ...(format === 'cast' && { version }) };
      if (context.download) {
        const { reading, ...session } = await openRecording(relay, context);
        const { actor, call } = context;
        await relay.audit.record({ actor, action: 'recording.export', details: wanted, ...scopeOfKnown(session) });
        const source = { relay, principal: userOf(context), session, reading };
        context.download(exportOf(source, { format, version }, call.signal));
      }
      const path = `/api/v1/recordings/${known.id}/file?${queryString(wanted)}`;
      return { path, filename: filenameOf(known.name, format), warnings };
    },

    async 'recording.import'({ name = 'imported', cast }, context) {
      const [principal, workspace] = [userOf(context), found(context, 'workspace')];
      const file = context.upload ?? (cast === undefined ? null : [Buffer.from(cast)]);
      if (!file)
        throw new PtylineError('invalid_input', 'Give the file as "cast", or POST it to /api/v1/recordings/file.');
      if ([...importers.values()].filter((id) => id === principal.user.id).length >= IMPORTS_PER_USER)
        throw new PtylineError('busy', `You have ${IMPORTS_PER_USER} imports in progress. Wait for one to end.`);
      const job = new Import(relay, workspace, principal.user.id);
      importers.set(job, principal.user.id);
      const store = async (): Promise<Output<'recording.import'>> => {
        const warnings = await job.store(file);
        return context.commit(async (tx) => {
          mustHaveRole(await loadPrincipal(tx, principal.credential.id, Infinity), workspace, 'operator');
          await tx.update(sessions).set({ name, createdAt: new Date() }).where(eq(sessions.id, job.id));
          const [session] = (await selectKnown(tx, eq(sessions.id, job.id), 1)) as [Recorded];
          const scope = Object.assign(context.scope, scopeOfKnown(session));
          await audit.append(tx, [{ actor: SYSTEM, action: 'recording.start', ...scope }]);
          const recording = await completeRecording(tx, relay, scope, session.recording);
          return { ...describeRecording(relay, principal, { ...session, recording }), warnings };
        });
      };
      try {
        const imported = await relay.driver.locks.inTurn(lockOf(job.id), store);
        connections.listChanged('recordings');
        return imported;
      } catch (error) {
        await discardImport(db, job.id)
          .then(() => quota.recount(workspace))
          .catch(() => logger.warn('a failed import stays hidden until the next start'));
        throw error;
      } finally {
        importers.delete(job);
      }
    },
  };
}
