import type { Conversation, Turn, TurnPart } from './assistant-schemas.ts';

export const ASSISTANT = {
  /** Characters in a question. */
  question: 16_000,
  /** Characters of piped input or a selection that a question takes. The token budget may send less. */
  attachment: 400_000,
  /** Tool calls in one turn. */
  steps: 20,
  /** Characters that the model may write in one turn. */
  answer: 100_000,
  /** Characters in a command that can be put on an input line. */
  suggestion: 4096,
  /** In one conversation. */
  turns: 500,
  /** Answers in progress for one person. */
  answering: 8,
  /** Conversations that one socket has open. */
  open: 64,
  /** Days for which what was sent to the provider is kept, unless the workspace keeps recordings for fewer. */
  sentDays: 30,
} as const;

/** One thing that happens to a turn. */
export type TurnChange =
  /** More of the last part, or a new part if that is not text. */
  | { type: 'text'; text: string }
  | { type: 'part'; index: number; part: TurnPart }
  /** The whole turn, as it starts and as it ends. */
  | { type: 'turn'; turn: Turn };

/** For a socket that has called `conversation.open`. Each `conversation` is an id. */
export interface AssistantEvents {
  /** It is stored by now. Changes go on exactly from what `conversation.open` gave. */
  'turn.changed': { conversation: string; turn: string; change: TurnChange };
  'conversation.changed': Conversation;
  /** It was deleted, or the caller may no longer read it. */
  'conversation.closed': { conversation: string };
}

export function changedTurn(turn: Turn, change: TurnChange): Turn {
  if (change.type === 'turn') return change.turn;
  const parts = [...turn.parts];
  const last = parts.at(-1);
  if (change.type === 'part') parts[change.index] = change.part;
  else if (last?.type === 'text') parts[parts.length - 1] = { ...last, text: last.text + change.text };
  else parts.push({ type: 'text', text: change.text });
  return { ...turn, parts };
}

/** What the model has written in a turn, as Markdown. */
export function answerOf({ parts }: Pick<Turn, 'parts'>): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n');
}
