import type { GLANCE_CALLS, LinkHandlers, Preview } from '@ptyline/protocol';
import { Turn } from '@ptyline/system';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';
import { activitiesOf } from './activity.ts';
import { previewOf } from './preview.ts';
import { measureVitals } from './vitals.ts';

/** These only read. Unlike a forwarded call, none names a caller, so none renews a lease. */
export function glanceHandlers(
  sessions: Sessions,
  isShared: (session: Session) => boolean,
): LinkHandlers<typeof GLANCE_CALLS> {
  const shared = <Wanted extends { id: string }>(all: Wanted[]): (Wanted & { session: Session })[] =>
    all.flatMap((wanted) => {
      const session = sessions.get(wanted.id);
      return session && isShared(session) ? [{ ...wanted, session }] : [];
    });

  return {
    vitals: () => measureVitals(sessions.directory),
    activities: (input) => activitiesOf(shared(input.sessions)),
    async previews(input) {
      const previews: Preview[] = [];
      const turn = new Turn();
      for (const { session, seen } of shared(input.sessions)) {
        if (turn.over) await turn.next();
        const preview = session.closed ? null : previewOf(session, input.floored.includes(session.id));
        if (preview && preview.version !== seen) previews.push(preview);
      }
      return previews;
    },
  };
}
