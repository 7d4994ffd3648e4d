import { z } from 'zod';
import { span } from './methods/screen.ts';
import { panesOf, ROOM, type Tiling } from './room.ts';
import * as s from './schemas.ts';

const room = z.object({ total: z.number().nonnegative(), available: z.number().nonnegative() });

export const vitals = z.object({
  /** The load averages over 1, 5 and 15 minutes. */
  load: z.array(z.number().nonnegative()).length(3),
  cpus: s.count,
  /** In bytes. */
  memory: room,
  /** In bytes, of the file system that has the sessions' logs. Null if it cannot be read. */
  disk: room.nullable(),
});
export type Vitals = z.infer<typeof vitals>;

export const activity = z.object({
  sessionId: s.id,
  /** Where its shell or program is now. */
  directory: z.string().max(4096),
  /** The name of the program in the foreground. Null once the session has ended. */
  program: z.string().max(256).nullable(),
  /** The last command that failed, of those that the caller may read. */
  failure: z.object({ command: z.string().max(8192), exitCode: z.int(), endedAt: s.time }).nullable(),
});
export type Activity = z.infer<typeof activity>;

/** `seen` is the `version` that the caller has already. */
export const previewsWanted = z
  .array(z.object({ id: s.id, seen: s.id.optional() }))
  .max(ROOM.previews, `one call previews at most ${ROOM.previews} sessions`);

export const preview = z.object({
  sessionId: s.id,
  version: s.id,
  cols: s.cols,
  /** The spans of each row. */
  spans: z.array(z.array(span)).max(ROOM.previewSize.rows),
});
export type Preview = z.infer<typeof preview>;

const pane = z.object({ id: s.id, hostId: s.id, name: s.name });

/** Unrolled, so that neither the check nor the JSON schema recurses. */
function tiling(depth: number): z.ZodType<Tiling, Tiling> {
  if (depth === 0) return pane;
  const parts = z.array(tiling(depth - 1)).length(2);
  return z.union([pane, z.object({ side: z.enum(['right', 'below']), share: z.number().gt(0).lt(1), parts })]);
}

export const layout = z.object({
  tabs: z
    .array(
      tiling(ROOM.panesInTab - 1).refine(
        (tiles) => panesOf(tiles).length <= ROOM.panesInTab,
        `a tab has at most ${ROOM.panesInTab} panes`,
      ),
    )
    .max(ROOM.tabs, `a room has at most ${ROOM.tabs} tabs`)
    .refine((tabs) => {
      const ids = tabs.flatMap(panesOf).map(({ id }) => id);
      return new Set(ids).size === ids.length;
    }, 'a session is in at most one pane'),
  /** The session whose pane has the keyboard. Null for the overview. */
  active: s.id.nullable(),
});
export type Layout = z.infer<typeof layout>;

/** What a relay asks of a host about its present state. Nothing is measured between calls. */
export const GLANCE_CALLS = {
  vitals: { input: s.empty, output: vitals },
  /** `floor` is the cursor before which the caller may read nothing. */
  activities: {
    input: z.object({ sessions: z.array(z.object({ id: s.id, floor: s.count })) }),
    output: z.array(activity),
  },
  /** `floored` names the sessions in which the caller has a floor. */
  previews: {
    input: z.object({ sessions: previewsWanted, floored: z.array(s.id).default([]) }),
    output: z.array(preview),
  },
} as const;
