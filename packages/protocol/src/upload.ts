import { z } from 'zod';
import { chunk, gapKind, instant } from './review-schemas.ts';
import * as s from './schemas.ts';

const MiB = 1024 * 1024;

/** In one `append`: chunks, their bytes as sent, and what one chunk's entries may inflate to. */
export const UPLOAD = { chunks: 64, bytes: 32 * MiB, entryBytes: 2 * MiB } as const;

/** Whether the relay takes a session's output, and how far it has it. Times are Unix milliseconds on its clock. */
export const recordingTerms = z.object({
  state: z.enum(['on', 'off', 'full']),
  /** The ends of its last closed chunk, and of its last chunk. */
  committed: s.count,
  stored: s.count,
  /** It is complete, or was deleted. */
  finished: z.boolean(),
  /** When recording was off, for a host that was not there to hear it. */
  lapses: z.array(z.object({ from: s.count, to: s.count })),
  now: s.count,
});
export type RecordingTerms = z.infer<typeof recordingTerms>;

/** A session that is off its host, and whose log is kept there until it is uploaded. */
export const stopped = z.object({ id: s.id, name: s.name, restarts: s.id.nullable() });
export type Stopped = z.infer<typeof stopped>;

/** What is erased: a text, or a stretch of time in Unix milliseconds on its host's clock, with both ends. */
export const erasure = z.union([z.object({ text: z.string() }), z.object({ from: instant, to: instant })]);
export type Erasure = z.infer<typeof erasure>;

const size = { cols: s.cols, rows: s.rows };
/** What an entry that is not output holds. */
export const entryFields = z.discriminatedUnion('type', [
  z.object({ type: z.literal('mark') }),
  z.object({ type: z.literal('resize'), ...size }),
  z.object({ type: z.literal('exit'), exitCode: z.int32().nullable(), signal: s.text(32).nullable() }),
  z.object({
    ...{ type: z.literal('gap'), cause: gapKind, reason: s.text(1024), ...size },
    to: z.object({ cursor: s.count, offset: s.count, time: instant }),
  }),
]);

const head = chunk.omit({ keyframe: true, data: true }).extend({ seq: s.count, open: z.boolean() });

/** What a host asks on its second connection, which carries recordings alone. */
export const UPLOAD_CALLS = {
  /** All that a recorder starts from: the closed chunks from the last keyframe on, and the patterns to mask. */
  open: {
    input: z.object({ session: s.id }),
    output: z.object({
      chunks: z.array(chunk.extend(head.shape)),
      patterns: z.array(z.string()),
      /** Changes with the patterns and with each erasure. */
      basis: z.string(),
    }),
  },
  /**
   * Stores chunks after the last closed one. Their parts come just before the call, in `output` frames, and are given
   * here as lengths. `conflict` means: open it again.
   */
  append: {
    input: z.object({
      session: s.id,
      basis: s.text(128),
      chunks: z.array(head.extend({ keyframe: s.count.nullable(), data: s.count, text: s.count })).max(UPLOAD.chunks),
      complete: z.boolean(),
    }),
    output: s.empty,
  },
} as const;

export type UploadCall<M extends keyof typeof UPLOAD_CALLS, Side extends 'input' | 'output'> = z.infer<
  (typeof UPLOAD_CALLS)[M][Side]
>;
