import { PtylineError } from '@ptyline/protocol';
import { toWire } from '@ptyline/recording/making';
import { and, eq, isNotNull, sql } from 'drizzle-orm';
import { floorFor } from '../access/floor.ts';
import { found, userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { sessionsMoved } from '../sessions/placement.ts';
import { recordings } from '../store/recording-schema.ts';
import { hosts, sessions } from '../store/schema.ts';
import { byRef } from '../store/store.ts';
import { findWorkspace, mustHaveRole } from '../workspaces/directory.ts';
import { describeRecording, readableBy, recordedOf, selectKnown, type Recorded } from './directory.ts';
import { commandHistory } from './history.ts';
import { fetchAllLatest, fetchLatest } from './latest.ts';
import { openRecording } from './opening.ts';
import { summarise } from './summary.ts';
import { textBetween } from './text.ts';
import { Timeline } from './timeline.ts';

type Name = `recording.${'list' | 'describe' | 'timeline' | 'read' | 'text' | 'move'}` | 'command.history';

export function recordingHandlers(relay: Relay): Pick<Handlers, Name> {
  const { db, registry } = relay;
  return {
    async 'recording.list'({ workspace, host, before, limit }, context) {
      const principal = userOf(context);
      if (before === undefined) await fetchAllLatest(relay, principal, false);
      const place = workspace === undefined ? undefined : await findWorkspace(db, principal, workspace, context.scope);
      const where = and(
        readableBy(principal),
        isNotNull(recordings.id),
        place && eq(sessions.workspaceId, place.id),
        host === undefined ? undefined : byRef(hosts, host),
        before === undefined
          ? undefined
          : sql`(${sessions.createdAt}, ${sessions.id}) < (select created_at, id from sessions where id = ${before})`,
      );
      const listed = (await selectKnown(db, where, limit)) as Recorded[];
      return listed.reverse().map((session) => describeRecording(relay, principal, session));
    },

    async 'recording.read'({ time, cursor, after }, context) {
      if ([time, cursor, after].filter((each) => each !== undefined).length > 1)
        throw new PtylineError('invalid_input', 'Give only one of time, cursor and after.');
      const { reading, recording } = await openRecording(relay, context);
      if (after === undefined)
        return { chunks: (await reading.upTo(time === undefined ? { cursor: cursor ?? 0 } : { time })).map(toWire) };
      if (after >= recording.endCursor && !recording.complete) await fetchLatest(relay, [found(context, 'recording')]);
      return { chunks: (await reading.after(after)).map(toWire) };
    },

    async 'recording.describe'(_input, context) {
      await fetchLatest(relay, [found(context, 'recording')]);
      return summarise(relay, userOf(context), await recordedOf(db, found(context, 'recording')));
    },

    async 'recording.timeline'(query, context) {
      const session = found(context, 'recording');
      if (query.page === undefined) await fetchLatest(relay, [session]);
      await relay.visits.note(context, session);
      return new Timeline(db, userOf(context), session).page(query);
    },

    async 'recording.text'({ since, until = Infinity, maxChars }, context) {
      const session = found(context, 'recording');
      if (until > (session.recording?.endOffset ?? 0)) await fetchLatest(relay, [session]);
      const { reading, recording } = await openRecording(relay, context);
      const from = Math.max(since, floorFor(userOf(context), session).offset);
      return textBetween(reading, from, Math.min(until, recording.endOffset), maxChars);
    },

    async 'recording.move'({ workspace: ref }, context) {
      const [principal, session] = [userOf(context), found(context, 'recording')];
      await fetchLatest(relay, [session]);
      const recorded = await recordedOf(db, session);
      const placed = registry.get(session.id);
      if (placed?.report.alive)
        throw new PtylineError('conflict', `${session.name} is still running. Stop it first, or use: ptyline move`);
      const workspace = await findWorkspace(db, principal, ref, {});
      mustHaveRole(principal, workspace, 'operator');
      const output = await context.commit(async (tx) => {
        await tx.update(sessions).set({ workspaceId: workspace.id }).where(eq(sessions.id, session.id));
        return describeRecording(relay, principal, { ...recorded, workspace });
      });
      await sessionsMoved(relay, [session.id], workspace);
      relay.connections.listChanged('recordings');
      return output;
    },

    'command.history': (query, context) => commandHistory(relay, query, context),
  };
}
