import type { Activity, Output, Parsed } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';
import { floorFor } from '../access/floor.ts';
import type { Principal } from '../access/principal.ts';
import { rightsOn } from '../access/rights.ts';
import { found, userOf, type Handling } from '../context.ts';
import type { HostLink } from '../hosts/link.ts';
import { linksOpenTo } from '../hosts/open.ts';
import { masksIn } from '../recordings/masks.ts';
import type { Relay } from '../relay.ts';
import { readerOf } from '../sessions/forward.ts';
import type { Placed } from '../sessions/registry.ts';

/** A slow host does not hold up the answers of the others for longer. */
const PATIENCE = { timeout: 1500 };
/** Characters of a failed command. It is cut after masking, since half a secret matches no pattern. */
const LONGEST_COMMAND = 1024;

export async function vitalsOf(relay: Relay, principal: Principal): Promise<Output<'host.vitals'>> {
  const open = await linksOpenTo(relay, principal);
  const answers = await Promise.allSettled(
    open.map(async (link) => ({ hostId: link.host.id, ...(await link.call('vitals', {}, PATIENCE)) })),
  );
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : []));
}

export async function activitiesOf(relay: Relay, context: Handling, ids: string[] | undefined): Promise<Activity[]> {
  const principal = userOf(context);
  const wanted = ids && new Set(ids);
  const sessions = relay.registry.listedFor(principal).filter(({ id }) => wanted?.has(id) ?? true);
  const { answers } = await askHosts(relay, context, sessions, (link, own) => {
    const floors = own.map((session) => ({ id: session.id, floor: floorFor(principal, session).cursor }));
    return link.call('activities', { sessions: floors }, PATIENCE);
  });

  const masks = new Map<string, Masks>();
  const activities: Activity[] = [];
  for (const { session, answer } of answers) {
    const { id } = session.workspace;
    const mask = masks.get(id) ?? (await masksIn(relay.db, relay.keyring, id));
    masks.set(id, mask);
    activities.push(masked(answer, mask));
  }
  return activities;
}

/** A preview is the present screen, which whoever may watch a session sees whatever their floor, and unmasked. */
export async function previewsOf(
  relay: Relay,
  context: Handling,
  wanted: Parsed<'workspace.previews'>['sessions'],
): Promise<Output<'workspace.previews'>> {
  const seen = new Map(wanted.map(({ id, seen: version }) => [id, version]));
  const sessions = [...seen.keys()]
    .flatMap((id) => relay.registry.get(id) ?? [])
    .filter(({ workspace }) => workspace.id === found(context, 'workspace').id);
  const floored = sessions.filter((session) => floorFor(userOf(context), session).cursor > 0).map(({ id }) => id);
  const { answers, missing } = await askHosts(relay, context, sessions, (link, own) =>
    link.call('previews', { sessions: own.map(({ id }) => ({ id, seen: seen.get(id) })), floored }, PATIENCE),
  );
  return { previews: answers.map(({ answer }) => answer), missing: missing.map(({ id }) => id) };
}

/** Asks each host once. `missing` has the sessions of those that are offline, slow or too old to know the call. */
async function askHosts<Answer extends { sessionId: string }>(
  { links }: Relay,
  context: Handling,
  sessions: Placed[],
  ask: (link: HostLink, sessions: Placed[]) => Promise<Answer[]>,
): Promise<{ answers: { session: Placed; answer: Answer }[]; missing: Placed[] }> {
  const answered = new Map<string, Answer[] | undefined>();
  await Promise.all(
    [...new Set(sessions.map(({ host }) => host.id))].map(async (hostId) => {
      const [link, own] = [links.get(hostId), sessions.filter(({ host }) => host.id === hostId)];
      answered.set(hostId, link && (await ask(link, own).catch(() => undefined)));
    }),
  );
  // The caller's rights, or where a session is, may have changed meanwhile.
  const visible = sessions.filter((session) => rightsOn(readerOf(context), session));
  return {
    answers: visible.flatMap((session) => {
      const answer = answered.get(session.host.id)?.find(({ sessionId }) => sessionId === session.id);
      return answer ? [{ session, answer }] : [];
    }),
    missing: visible.filter(({ host }) => !answered.get(host.id)),
  };
}

function masked({ sessionId, directory, program, failure }: Activity, masks: Masks): Activity {
  const mask = (text: string): string => masks.apply(text).slice(0, text.length);
  return {
    sessionId,
    directory: mask(directory),
    program: program && mask(program),
    failure: failure && { ...failure, command: mask(failure.command).slice(0, LONGEST_COMMAND) },
  };
}
