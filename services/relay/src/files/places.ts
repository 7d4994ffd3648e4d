/** A place is a host's disk or that of an SSH profile's server, reached as an operator of one workspace. */
import { formatSshAddress, PtylineError, type WirePlace } from '@ptyline/protocol';
import { and, eq, inArray, isNull, sql } from 'drizzle-orm';
import type { Principal } from '../access/principal.ts';
import { atLeast, Concealed } from '../access/rights.ts';
import type { Scope } from '../audit/log.ts';
import { mustBeOpen, type HostRow } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import { dialOf, lookUpProfiles, type ProfileRow } from '../ssh/directory.ts';
import { hosts, openings, workspaces } from '../store/schema.ts';
import { byRef, type Db } from '../store/store.ts';
import { findWorkspace, mustHaveRole, type WorkspaceRow } from '../workspaces/directory.ts';

export interface Place {
  host: HostRow;
  /** Where the act is audited, and whose policy an agent is under. */
  workspace: WorkspaceRow;
  profile: ProfileRow | null;
}

export interface PlaceRef {
  place: string;
  workspace?: string | undefined;
}

/**
 * The place that an operator means. A host that is open to several of their workspaces is reached through the one that
 * they name, or else their own, or else the first by name.
 */
export async function findPlace(db: Db, principal: Principal, ref: PlaceRef, scope: Scope): Promise<Place> {
  const { user, agent, roles } = principal;
  const within = ref.workspace === undefined ? null : await findWorkspace(db, principal, ref.workspace, scope);
  const named = (await placesNamed(db, principal, ref.place)).filter(
    ({ workspace }) => !within || workspace.id === within.id,
  );
  const operated = named.filter(({ workspace }) => atLeast(roles.get(workspace.id), 'operator'));
  if (new Set(operated.map(idOf)).size > 1) throw ambiguous(ref.place, operated);
  const own = operated.find(({ workspace }) =>
    agent ? workspace.id === agent.homeId : workspace.privateTo === user.id,
  );
  const place = own ?? operated[0] ?? named[0];
  if (!place)
    throw new Concealed(
      `No host or SSH profile "${ref.place}" is open to you${within ? ` in ${within.name}` : ''}. List yours with "ptyline hosts" and "ptyline ssh list".`,
    );
  Object.assign(scope, { workspace: place.workspace, host: place.host });
  mustHaveRole(principal, place.workspace, 'operator');
  if (principal.onlySession)
    throw new PtylineError('forbidden', 'This conversation is about one session, so files are out of its reach.');
  if (place.profile) await mustBeOpen(db, place.host, place.workspace);
  return place;
}

/** It may hold a profile's secret in the clear: it goes to the place's host, and nowhere else. */
export function wireOf({ keyring }: Relay, { profile }: Place): WirePlace {
  return profile ? { ssh: dialOf(keyring, profile) } : {};
}

export function idOf({ host, profile }: Place): string {
  return (profile ?? host).id;
}

export function nameOf({ host, profile }: Place): string {
  return (profile ?? host).name;
}

/** Where a profile leads. */
export function targetOf(profile: ProfileRow): string {
  return `${formatSshAddress(profile)}${profile.jump ? ` via ${profile.jump}` : ''}`;
}

async function placesNamed(db: Db, principal: Principal, ref: string): Promise<Place[]> {
  const opened = await db
    .select({ host: hosts, workspace: workspaces })
    .from(openings)
    .innerJoin(hosts, eq(hosts.id, openings.hostId))
    .innerJoin(workspaces, eq(workspaces.id, openings.workspaceId))
    .where(and(byRef(hosts, ref), isNull(hosts.removedAt), inArray(workspaces.id, [...principal.roles.keys()])))
    .orderBy(sql`lower(${workspaces.name})`);
  const profiles = await lookUpProfiles(db, principal, ref);
  return [...opened.map((each) => ({ ...each, profile: null })), ...profiles];
}

function ambiguous(ref: string, places: Place[]): PtylineError {
  const choices = places.map((place) =>
    place.profile ? `the profile in ${place.workspace.name} (${idOf(place)})` : `the host (${idOf(place)})`,
  );
  return new PtylineError(
    'ambiguous',
    `${ref} could be ${[...new Set(choices)].join(' or ')}. Give its id as the name, or choose with --workspace.`,
  );
}
