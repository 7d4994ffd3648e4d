import { describeLoad, describeUse, type Client } from '@ptyline/client';
import { hasCode, type Activity, type Host, type Session, type Vitals } from '@ptyline/protocol';

/** A relay or host of an earlier release measures nothing. */
function noneIfOld(error: unknown): never[] {
  if (!hasCode(error, 'unknown_method')) throw error;
  return [];
}

export type Glanced = Session & { activity: Omit<Activity, 'sessionId'> | null };

export async function withActivities(client: Client, sessions: Session[]): Promise<Glanced[]> {
  const ids = sessions.length === 1 ? sessions.map(({ id }) => id) : undefined;
  const activities = await client.call('session.activities', { ids }).catch(noneIfOld);
  const byId = new Map(activities.map(({ sessionId, ...activity }) => [sessionId, activity]));
  return sessions.map((session) => ({ ...session, activity: byId.get(session.id) ?? null }));
}

export async function withActivity(client: Client, session: Session): Promise<Glanced> {
  const [glanced] = await withActivities(client, [session]);
  return glanced ?? { ...session, activity: null };
}

export async function hostsWithVitals(client: Client): Promise<(Host & { vitals: Vitals | null })[]> {
  const [hosts, measured] = await Promise.all([
    client.call('host.list', {}),
    client.call('host.vitals', {}).catch(noneIfOld),
  ]);
  const byId = new Map(measured.map(({ hostId, ...vitals }) => [hostId, vitals]));
  return hosts.map((host) => ({ ...host, vitals: byId.get(host.id) ?? null }));
}

/** As in "exit 2: make test", on one line of at most about `width` characters. */
export function describeFailure({ activity }: Glanced, width: number): string | null {
  if (!activity?.failure) return null;
  const command = Array.from(activity.failure.command.replace(/\s+/g, ' '));
  return `exit ${activity.failure.exitCode}: ${command.slice(0, width).join('')}${command.length > width ? '…' : ''}`;
}

export const VITALS_COLUMNS: Record<string, (host: { vitals: Vitals | null }) => string> = {
  LOAD: ({ vitals }) => (vitals ? describeLoad(vitals) : '-'),
  MEMORY: ({ vitals }) => (vitals ? describeUse(vitals.memory) : '-'),
  DISK: ({ vitals }) => (vitals?.disk ? describeUse(vitals.disk) : '-'),
};
