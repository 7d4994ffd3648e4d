import type { Actor, Session } from '@ptyline/protocol';

/** Who has a view of any of these sessions, and of which. A tab that is not showing has no view. */
export function lookersAt(sessions: Session[]): { actor: Actor; at: Session[] }[] {
  const actors = new Map(sessions.flatMap(({ views }) => views.map(({ actor }) => [actor.id, actor] as const)));
  return [...actors.values()]
    .sort((a, b) => a.name.localeCompare(b.name))
    .map((actor) => ({ actor, at: sessions.filter(({ views }) => views.some((view) => view.actor.id === actor.id)) }));
}
