import { isLocal, type Actor, type JournalEvent } from '@ptyline/protocol';
import { and, eq, inArray, isNull, sql } from 'drizzle-orm';
import { SYSTEM } from '../access/principal.ts';
import type { Appended, AuditEntry, Named } from '../audit/log.ts';
import { storeCommands, withoutKnownMarks } from '../recordings/commands.ts';
import type { Relay } from '../relay.ts';
import { journals, sessions, workspaces } from '../store/schema.ts';
import { change } from '../store/store.ts';
import type { LinkedHost } from './link.ts';
import { creditIn, isWarranted } from './warrants.ts';

/** What happens at a host. Moving and publishing are the relay's own acts. */
const HOST_ACTIONS =
  /^(session\.(?!(move|publish)$)|(lease|view|run|command)\.|host\.(join|stop|gap)$|recording\.(pause|resume)$)/;
/** These times are the host's own, and one this far off is noted as such. */
const CLOCK_SLACK = 60_000;

/** Puts a host's events into the audit log, each once, under the names that the relay can vouch for. */
export function storeJournal(
  { db, audit, keyring }: Relay,
  host: LinkedHost,
  journal: string,
  events: JournalEvent[],
): Promise<Appended[]> {
  return change(db, async (tx) => {
    const [{ seq: stored } = { seq: 0 }] = await tx
      .select()
      .from(journals)
      .where(and(eq(journals.hostId, host.id), eq(journals.journal, journal)));
    let seq = stored;
    const fresh: JournalEvent[] = [];
    for (const event of events) {
      if (event.seq > seq) fresh.push(event);
      seq = Math.max(seq, event.seq);
    }
    if (fresh.length === 0) return [];

    // A session may have come and gone on the local socket while the relay was away.
    const names = new Map(fresh.flatMap(({ session }) => (session ? [[session.id, session.name]] : [])));
    const mentioned = [...names.keys()];
    const homeless = [...names].map(([id, name]) => ({
      id,
      name,
      hostId: host.id,
      ownerId: host.owner.id,
      workspaceId: host.home.id,
    }));
    if (homeless.length > 0)
      await tx
        .insert(sessions)
        .values(homeless)
        .onConflictDoUpdate({
          target: sessions.id,
          set: { name: sql`excluded.name` },
          setWhere: and(eq(sessions.hostId, host.id), isNull(sessions.report)),
        });
    const own = await tx
      .select({ id: sessions.id, workspace: { id: workspaces.id, name: workspaces.name } })
      .from(sessions)
      .innerJoin(workspaces, eq(workspaces.id, sessions.workspaceId))
      .where(and(inArray(sessions.id, mentioned), eq(sessions.hostId, host.id)));
    const workspaceOf = new Map<string, Named>(own.map(({ id, workspace }) => [id, workspace]));

    const appended = await audit.append(
      tx,
      (await withoutKnownMarks(tx, fresh)).flatMap((event): AuditEntry[] => {
        const { action, outcome, session } = event;
        const workspace = session ? workspaceOf.get(session.id) : undefined;
        const actor = nameOf(event, host, isWarranted(keyring, host.id, event));
        const scope = { host, ...(session && workspace && { session, workspace }) };
        const refused = (reason: string): AuditEntry => ({
          actor: { id: host.id, name: host.name, kind: 'host' },
          action: 'host.report',
          outcome: 'refused',
          details: { reason, claimed: { action, actor: event.actor.name } },
          ...scope,
        });
        if (!actor || !HOST_ACTIONS.test(action) || (session && !workspace))
          return [refused('The host reported something that the relay did not authorise.')];
        const { suggestedBy: claimed, ...told } = event.details;
        const suggestedBy = claimed === undefined ? undefined : creditIn(keyring, host.id, event);
        const at = new Date(event.at);
        const believable = at.getTime() > 0 && at.getTime() < Date.now() + CLOCK_SLACK;
        const details = {
          ...told,
          ...(suggestedBy && { suggestedBy }),
          ...(session && { cursor: session.cursor }),
          ...(!believable && { hostTime: event.at }),
        };
        const entry = { at: believable ? at : new Date(), actor, action, outcome, details, ...scope };
        return suggestedBy === null ? [entry, refused('The host named a suggester that the relay did not.')] : [entry];
      }),
    );
    await storeCommands(tx, appended);
    await tx
      .insert(journals)
      .values({ hostId: host.id, journal, seq })
      .onConflictDoUpdate({ target: [journals.hostId, journals.journal], set: { seq } });
    return appended;
  });
}

function nameOf({ actor }: JournalEvent, host: LinkedHost, warranted: boolean): Actor | null {
  const { id, name, kind } = actor;
  if (kind === 'local') return { ...host.owner, kind };
  // No user or agent of the relay can have a colon in their name.
  if (isLocal(actor)) return { id, name: `local:${name}`, kind };
  if (kind === 'system') return SYSTEM;
  return warranted ? { id, name, kind } : null;
}
