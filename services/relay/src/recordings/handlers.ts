import { PtylineError } from '@ptyline/protocol';
import { toWire } from '@ptyline/recording/making';
import { and, eq, isNotNull, sql } from 'drizzle-orm';
import { found, userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { recordings } from '../store/recording-schema.ts';
import { hosts, sessions } from '../store/schema.ts';
import { byRef } from '../store/store.ts';
import { findWorkspace } from '../workspaces/directory.ts';
import { describeRecording, readableBy, selectKnown, type Recorded } from './directory.ts';
import { fetchLatest } from './latest.ts';
import { openRecording } from './opening.ts';

type Name = `recording.${'list' | 'describe' | 'timeline' | 'read' | 'text' | 'move'}` | 'command.history';

export function recordingHandlers(relay: Relay): Pick<Handlers, Name> {
  const { db, registry } = relay;
  const unbuilt = (): never => {
    throw new Error('UNBUILT');
  };
  return {
    async 'recording.list'({ workspace, host, before, limit }, context) {
      const principal = userOf(context);
      if (before === undefined)
        await fetchLatest(
          relay,
          registry.visibleTo(principal).map(({ id, host }) => ({ id, host })),
        );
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
    'recording.describe': unbuilt,
    'recording.timeline': unbuilt,
    'recording.text': unbuilt,
    'recording.move': unbuilt,
    'command.history': unbuilt,
  };
}
