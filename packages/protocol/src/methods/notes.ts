import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

export const NOTES = {
  /** The name of the one Y.Text in a workspace's document. */
  text: 'notes',
  /** UTF-16 units. At three bytes each, all of them fit in one update. */
  length: 400_000,
  /** Bytes in one Yjs update. As base64 it fits in a client's message. */
  update: 1_500_000,
  /** Bytes in the compacted document, where each deleted run of text leaves a few. */
  stored: 16 * 1024 * 1024,
} as const;

/** The Yjs id of the character that follows a place in the text; null at its end. */
const place = z.object({ client: s.count, clock: s.count }).nullable();
const selection = z.object({ anchor: place, head: place });
/** Someone who has the notes open. `id` tells one person's tabs apart. */
const present = z.object({ id: s.id, actor: s.actor, selection: selection.nullable() });

export type NotesSelection = z.infer<typeof selection>;
export type NotesPresence = z.infer<typeof present>;

/** For a socket that has called `notes.open`. `workspace` is an id. */
export interface NotesEvents {
  /** A stored Yjs update, as base64. If `version` skips a number, open the notes again. */
  'notes.updated': { workspace: string; version: number; update: string };
  /** Everyone else who has them open. */
  'notes.presence': { workspace: string; others: NotesPresence[] };
  /** The caller's role has changed. `none` closes the notes. */
  'notes.access': { workspace: string; access: 'edit' | 'read' | 'none' };
}

const one = z.object({ workspace: s.ref });
const added = z.object({ workspace: z.string(), characters: s.count });
const reads = { permission: 'workspace:observer', servedBy: 'relay', changes: false } as const;
const writes = { permission: 'workspace:operator', servedBy: 'relay', changes: true } as const;

export const notesMethods = {
  'notes.read': {
    description: "Read a workspace's shared notes, as Markdown.",
    input: one,
    output: z.object({ workspace: z.string(), text: z.string(), updatedAt: s.time.nullable() }),
    ...reads,
    agents: true,
    rest: ['GET', '/workspaces/:workspace/notes'],
  },
  'notes.append': {
    description: "Add Markdown to the end of a workspace's notes, under the caller's name. `code` adds it verbatim.",
    input: one.extend({ text: z.string(), code: z.boolean().default(false) }),
    output: added,
    ...writes,
    agents: true,
    audit: ['characters'],
    rest: ['POST', '/workspaces/:workspace/notes'],
  },
  'notes.quote': {
    description:
      "Quote a session's `text`, or else its command at `cursor` or its last one, into the notes, with a link to that moment.",
    input: one.extend({ recording: s.ref, text: z.string().optional(), cursor: s.count.optional() }),
    output: added,
    ...writes,
    agents: true,
    audit: ['characters'],
    rest: ['POST', '/workspaces/:workspace/notes/quotes'],
  },
  'notes.open': {
    description: "Get a workspace's notes as a Yjs update in base64, and their events from now on.",
    input: one,
    output: z.object({
      workspace: s.id,
      version: s.count,
      update: z.string(),
      access: z.enum(['edit', 'read']),
      others: z.array(present),
      /** 32 bytes of the caller's own, for encrypting the edits that a browser keeps until they are stored. */
      draftKey: z.string(),
    }),
    ...reads,
    secret: true,
  },
  'notes.update': {
    description: 'Store a Yjs update to the notes, given as base64. Repeating one changes nothing.',
    input: one.extend({ update: z.string() }),
    output: z.object({ version: s.count }),
    ...writes,
    // One row sums up a stretch of updates.
    audit: [],
  },
  'notes.select': {
    description: "Show the others where the caller's cursor is in the notes.",
    input: one.extend({ selection: selection.nullable() }),
    output: s.empty,
    ...reads,
  },
  'notes.close': {
    description: "Stop getting the events of a workspace's notes.",
    input: one,
    output: s.empty,
    ...reads,
  },
} as const satisfies MethodTable;
