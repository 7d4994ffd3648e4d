import { PtylineError } from '@ptyline/protocol';
import { and, eq, inArray } from 'drizzle-orm';
import { floorIn } from '../../access/floor.ts';
import { userOf, type Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { hosts, sessions } from '../../store/schema.ts';
import { byRef } from '../../store/store.ts';
import { findWorkspace } from '../../workspaces/directory.ts';
import { findKnown, readableBy, selectKnown } from '../directory.ts';
import { fetchAllLatest, fetchLatest } from '../latest.ts';
import { Needle } from './folding.ts';
import { inCommands } from './in-commands.ts';
import { inOutput } from './in-output.ts';
import { LATEST, newest, readKey, writeKey } from './leads.ts';
import type { Query } from './query.ts';

/** Milliseconds of searching after which a call gives what it has, and a `next`. */
const PATIENCE = 2000;

export function searchHandlers(relay: Relay): Pick<Handlers, 'recording.search'> {
  const { db } = relay;
  return {
    async 'recording.search'({ text, recording, workspace, host, actor, since, until, page, limit }, context) {
      if (/[\x00-\x08\x0a-\x1f]/.test(text))
        throw new PtylineError(
          'invalid_input',
          'A search finds text within one line, as it shows on screen. Leave out line breaks and escape sequences.',
        );
      const principal = userOf(context);
      const from = page === undefined ? LATEST : readKey(page);
      const one = recording === undefined ? undefined : await findKnown(relay, principal, recording, context.scope);
      const place = workspace === undefined ? undefined : await findWorkspace(db, principal, workspace, context.scope);
      if (page === undefined) await (one ? fetchLatest(relay, [one]) : fetchAllLatest(relay, principal));
      const query: Query = {
        ...{ db, needle: new Needle(text), actor, from, floor: floorIn(principal, 'cursor') },
        since: since === undefined ? 0 : Date.parse(since),
        until: until === undefined ? LATEST.time : Date.parse(until),
        sessions: and(
          readableBy(principal),
          one && eq(sessions.id, one.id),
          place && eq(sessions.workspaceId, place.id),
          host === undefined
            ? undefined
            : inArray(sessions.hostId, db.select({ id: hosts.id }).from(hosts).where(byRef(hosts, host))),
        ),
      };
      const deadline = performance.now() + PATIENCE;
      const tired = (): boolean => performance.now() > deadline;
      const { findings, next } = await newest([inOutput(query), inCommands(query)], from, limit, tired);

      const ids = [...new Set(findings.map(({ hit }) => hit.sessionId))];
      const known = await selectKnown(db, and(inArray(sessions.id, ids), readableBy(principal)), limit);
      for (const session of known) await relay.visits.note(context, session);
      const hits = findings.flatMap(({ hit }) => {
        const session = known.find(({ id }) => id === hit.sessionId);
        if (!session) return [];
        return { session: session.name, ...hit, host: session.host?.name ?? null, workspace: session.workspace.name };
      });
      return { hits, next: next && writeKey(next) };
    },
  };
}
