/** What the relay tells people of by itself, and in what words. */
import { shellWords } from '@ptyline/protocol';
import { describeDuration } from '@ptyline/recording';
import { and, desc, eq, inArray, lt } from 'drizzle-orm';
import type { StoredApproval } from '../approvals/records.ts';
import type { Appended, Named } from '../audit/log.ts';
import { reported } from '../recordings/commands.ts';
import { masksIn } from '../recordings/masks.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import { audit } from '../store/schema.ts';
import { userBehind } from './audience.ts';
import type { Notice } from './notice.ts';

/** Milliseconds. An event that a host sends later than this, as after time offline, is history. */
const STALE = 300_000;
/** Milliseconds. A program that ends this soon after someone typed into it was ended by them, as vim is. */
const ATTENDED = 5000;
/** The least that a destination can call long. */
const SHORTEST = 1000;

const ACTS = {
  run: 'run a command',
  start: 'start a session',
  replace: 'replace a session',
  restart: 'restart a session',
  read: 'read files',
  write: 'change files',
} as const;

/** The parts of a notice that say which session it is about, and lead there. */
export function aboutSession({ id, report, host, workspace }: Placed): Pick<Notice, 'body' | 'path' | 'facts'> {
  return {
    body: `In ${report.name} on ${host.name}.`,
    path: `/s/${id}`,
    facts: { session: report.name, sessionId: id, host: host.name, workspace: workspace.name },
  };
}

export function approvalNotice(approval: StoredApproval): Notice {
  const { id, kind, agent, host, workspace, sessionName: session, sessionId, command } = approval;
  return {
    kind: 'approval',
    audience: { to: 'approvers', approvalId: id },
    topic: id,
    title: `${agent.name} asks to ${ACTS[kind]}`,
    body: `In ${session ?? workspace.name} on ${host.name}. It waits for approval.`,
    terminalText: command,
    path: '/approvals',
    facts: { approvalId: id, actor: agent.name, session, sessionId, host: host.name, workspace: workspace.name },
  };
}

export function offlineNotice({ id, name }: Named): Notice {
  return {
    kind: 'host',
    audience: { to: 'keepers', hostId: id },
    topic: id,
    title: `${name} is offline`,
    body: 'The host has lost the relay and has not come back. Its sessions are out of reach until it does.',
    path: '/hosts',
    facts: { host: name },
  };
}

/** Null for most rows. */
export async function journalNotice(relay: Relay, row: Appended): Promise<Notice | null> {
  const { action, actor, at, outcome, details = {} } = row;
  const session = relay.registry.get(row.session?.id ?? '');
  const fresh = at && Date.now() - at.getTime() < STALE;
  if (!session || !fresh || outcome !== 'ok') return null;
  if (action === 'lease.request') {
    const about = aboutSession(session);
    return {
      ...about,
      kind: 'control',
      audience: { to: 'deciders', sessionId: session.id, askerId: actor.id },
      topic: `${session.id} ${actor.id}`,
      title: `${actor.name}${actor.kind === 'guest' ? ', a guest,' : ''} asks for control`,
      facts: { ...about.facts, actor: actor.name },
    };
  }
  // An agent waits for its own commands.
  if (actor.kind === 'agent') return null;
  if (action === 'command.end') {
    const { command, startedAt, endedAt, exitCode = null, offset = 0 } = reported.safeParse(details).data ?? {};
    const userId = await userBehind(relay, session, actor);
    // What began before the session was moved here is not this workspace's to read.
    const text = offset < session.floor.offset ? undefined : command;
    return startedAt && endedAt ? ended(relay, row, session, { userId, text, startedAt, endedAt, exitCode }) : null;
  }
  if (action !== 'session.exit' || session.report.shell || session.report.ssh?.run || session.agentId) return null;
  const { command, createdAt, endedAt } = session.report;
  return ended(relay, row, session, {
    userId: session.owner.id,
    text: (await masksIn(relay.db, relay.keyring, session.workspace.id)).apply(shellWords(command)),
    startedAt: new Date(createdAt),
    endedAt: new Date(endedAt ?? at),
    exitCode: typeof details.exitCode === 'number' ? details.exitCode : null,
  });
}

interface Ending {
  userId: string;
  text: string | undefined;
  startedAt: Date;
  endedAt: Date;
  exitCode: number | null;
}

async function ended({ db }: Relay, row: Appended, session: Placed, ending: Ending): Promise<Notice | null> {
  const { userId, text, startedAt, endedAt, exitCode } = ending;
  const ranFor = endedAt.getTime() - startedAt.getTime();
  if (ranFor < SHORTEST || Date.now() - endedAt.getTime() > STALE) return null;
  const [before] = await db
    .select({ action: audit.action, at: audit.at })
    .from(audit)
    .where(
      and(
        eq(audit.sessionId, session.id),
        lt(audit.id, row.id),
        inArray(audit.action, ['session.input', 'session.stop', 'command.start']),
      ),
    )
    .orderBy(desc(audit.id))
    .limit(1);
  if (before?.action === 'session.stop') return null;
  if (before?.action === 'session.input' && endedAt.getTime() - before.at.getTime() < ATTENDED) return null;
  const how = exitCode === 0 ? 'finished' : exitCode === null ? 'ended' : `failed with code ${exitCode}`;
  const about = aboutSession(session);
  return {
    ...about,
    kind: 'command',
    audience: { to: 'person', userId, sessionId: session.id, shared: true },
    topic: `${session.id} ${row.id}`,
    title: `A command ${how} after ${describeDuration(ranFor)}`,
    terminalText: text,
    facts: { ...about.facts, exitCode, durationMs: ranFor },
    ranFor,
  };
}
