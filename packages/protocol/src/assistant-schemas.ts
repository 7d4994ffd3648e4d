import { z } from 'zod';
import * as s from './schemas.ts';

/** `answer` only answers. `act` may use tools. */
export const mode = z.enum(['answer', 'act']);
export const modelName = s.text(200).trim().min(1);
/** Null where the provider did not say. */
export const tokenUse = z.object({ input: s.count.nullable(), output: s.count.nullable() });
const named = z.object({ id: s.id, name: z.string() });

export const conversation = z.object({
  id: s.id,
  /** The start of its first question, until the model or its owner has named it. */
  title: z.string(),
  workspace: named,
  /** The terminal that it is about. */
  session: named.nullable(),
  owner: s.actor,
  /** Only its owner asks in it and changes it. */
  mine: z.boolean(),
  /** Its workspace's members can read it. */
  shared: z.boolean(),
  /** `terminal` holds its owner's `#` questions in one session. */
  origin: z.enum(['chat', 'terminal']),
  mode,
  /** Null is the relay's default. */
  model: z.string().nullable(),
  answering: z.boolean(),
  createdAt: s.time,
  updatedAt: s.time,
});
export type Conversation = z.infer<typeof conversation>;

const step = z.object({
  type: z.literal('step'),
  tool: z.string(),
  /** The command, keys, search or note, exactly as the model gave it. */
  subject: z.string(),
  status: z.enum(['running', 'awaiting_approval', 'awaiting_control', 'done', 'refused', 'failed', 'stopped']),
  /** The session that it reads or acts in, once that is known. */
  session: named.optional(),
  approval: s.id.nullable(),
  /** Of a command that has ended. */
  exitCode: z.int().nullable(),
  /** What the model was told. */
  result: z.string().nullable(),
});

export const turnPart = z.discriminatedUnion('type', [
  /** The model's Markdown. Nothing in it can be trusted. */
  z.object({ type: z.literal('text'), text: z.string() }),
  step,
  /** ptyline's own words, as about a retry. */
  z.object({ type: z.literal('notice'), text: z.string() }),
]);
export type TurnPart = z.infer<typeof turnPart>;

/** A question and its answer. */
export const turn = z.object({
  id: s.id,
  conversation: s.id,
  question: z.string(),
  /** What came with the question. `turn.sent` has its text. */
  attachment: z.object({ label: z.string(), characters: s.count }).nullable(),
  /** `interrupted`: the relay stopped first. */
  status: z.enum(['answering', 'done', 'stopped', 'failed', 'interrupted']),
  parts: z.array(turnPart),
  /** Why it failed. */
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  /** The one command that a finished answer suggests, if that is a single line of printable text. */
  suggestion: z.string().nullable(),
  model: z.string(),
  tokens: tokenUse,
  askedAt: s.time,
  endedAt: s.time.nullable(),
});
export type Turn = z.infer<typeof turn>;

/** One request to the provider. `body` is exactly what left the relay, and `messages` is the same for reading. */
export const sentRequest = z.object({
  at: s.time,
  provider: z.string(),
  model: z.string(),
  messages: z.array(z.object({ role: z.string(), text: z.string() })),
  body: z.string(),
});
export type SentRequest = z.infer<typeof sentRequest>;
