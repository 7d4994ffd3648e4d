import { z } from 'zod';
import * as a from '../assistant-schemas.ts';
import { ASSISTANT } from '../assistant.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const one = z.object({ conversation: s.id });
const oneTurn = z.object({ turn: s.id });
const whole = z.object({ conversation: a.conversation, turns: z.array(a.turn) });
const reads = { permission: 'user', servedBy: 'relay', changes: false } as const;
const writes = { ...reads, changes: true } as const;

/** Talking with the assistant. A conversation is its owner's alone, until they share it with its workspace. */
export const conversationMethods = {
  'turn.ask': {
    description:
      'Ask the assistant, in a `conversation` or a new one about a `session` or in a `workspace`. Returns at once.',
    input: z.object({
      question: s.text(ASSISTANT.question).trim().min(1),
      conversation: s.id.optional(),
      session: s.ref.optional(),
      workspace: s.ref.optional(),
      /** These two become the conversation's. */
      mode: a.mode.optional(),
      model: a.modelName.nullable().optional(),
      /** Such as piped input or a selection. */
      attachment: z.object({ label: s.text(200), text: z.string().max(ASSISTANT.attachment) }).optional(),
      /** The output offset of the session's command that the question is about. */
      command: s.count.optional(),
    }),
    output: a.turn,
    ...writes,
    audit: ['id', 'conversation', 'model'],
    rest: ['POST', '/turns'],
  },
  'turn.wait': {
    description: 'Give a turn once it has ended, or as it stands at the time-out.',
    input: oneTurn.extend({ timeoutMs: s.timeoutMs }),
    output: a.turn,
    ...reads,
    rest: ['GET', '/turns/:turn'],
  },
  'turn.stop': {
    description: 'Stop an answer. What it waits for is withdrawn, and a command that it runs is interrupted.',
    input: oneTurn,
    output: a.turn,
    ...writes,
    audit: ['turn'],
    rest: ['POST', '/turns/:turn/stop'],
  },
  'turn.retry': {
    description: "Ask a turn's question again, as a new turn. The earlier answer stays.",
    input: oneTurn,
    output: a.turn,
    ...writes,
    audit: ['id', 'conversation', 'model'],
    rest: ['POST', '/turns/:turn/retry'],
  },
  'turn.sent': {
    description: 'Show exactly what was sent to the provider for a turn.',
    input: oneTurn,
    output: z.array(a.sentRequest),
    ...reads,
    rest: ['GET', '/turns/:turn/sent'],
  },
  'conversation.list': {
    description: "List the caller's conversations and those shared with them, the latest first.",
    input: z.object({
      workspace: s.ref.optional(),
      session: s.ref.optional(),
      before: s.time.optional(),
      limit: s.count.min(1).max(200).default(50),
    }),
    output: z.array(a.conversation),
    ...reads,
    rest: ['GET', '/conversations'],
  },
  'conversation.get': {
    description: 'Read a conversation.',
    input: one,
    output: whole,
    ...reads,
    rest: ['GET', '/conversations/:conversation'],
  },
  'conversation.open': {
    description: 'Read a conversation, and get its events from now on.',
    input: one,
    output: whole,
    ...reads,
  },
  'conversation.close': {
    description: "Stop getting a conversation's events.",
    input: one,
    output: s.empty,
    ...reads,
  },
  'conversation.update': {
    description: 'Rename a conversation, share it with its workspace, or choose its mode or model.',
    input: one.extend({
      title: s.text(200).trim().min(1).optional(),
      shared: z.boolean().optional(),
      mode: a.mode.optional(),
      model: a.modelName.nullable().optional(),
    }),
    output: a.conversation,
    ...writes,
    audit: ['conversation', 'shared', 'mode', 'model'],
    rest: ['PUT', '/conversations/:conversation'],
  },
  'conversation.delete': {
    description: 'Delete a conversation, with what was sent for it.',
    input: one,
    output: s.empty,
    ...writes,
    audit: ['conversation'],
    rest: ['DELETE', '/conversations/:conversation'],
  },
} as const satisfies MethodTable;
