import type { Layout } from '@ptyline/protocol';
import { and, eq } from 'drizzle-orm';
import { found, userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { layouts } from '../store/room-schema.ts';
import { activitiesOf, previewsOf, vitalsOf } from './glance.ts';
import { reopener } from './reopen.ts';

export type RoomMethod =
  | 'host.vitals'
  | 'session.activities'
  | `workspace.${'previews' | 'layout' | 'arrange' | 'reopen'}`;

export function roomHandlers(relay: Relay): Pick<Handlers, RoomMethod> {
  const { db } = relay;
  return {
    'host.vitals': (_input, context) => vitalsOf(relay, userOf(context)),
    'session.activities': ({ ids }, context) => activitiesOf(relay, context, ids),
    'workspace.previews': ({ sessions }, context) => previewsOf(relay, context, sessions),
    'workspace.reopen': reopener(relay),

    async 'workspace.layout'(_input, context) {
      const [row] = await db
        .select()
        .from(layouts)
        .where(
          and(eq(layouts.workspaceId, found(context, 'workspace').id), eq(layouts.userId, userOf(context).user.id)),
        );
      return row ? (JSON.parse(row.layout) as Layout) : { tabs: [], active: null };
    },

    async 'workspace.arrange'(input, context) {
      const layout = JSON.stringify(input.layout);
      await db
        .insert(layouts)
        .values({ workspaceId: found(context, 'workspace').id, userId: userOf(context).user.id, layout })
        .onConflictDoUpdate({ target: [layouts.workspaceId, layouts.userId], set: { layout } });
      return {};
    },
  };
}
