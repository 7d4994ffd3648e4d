import type { Conversation, Memory, TerminalContext } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';
import { fitted, part, shares, tokensIn, type Part } from './budget.ts';
import { cleaned, DATA_RULE, fenced } from './data.ts';
import { History, paragraphs, type Message, type PastTurn } from './history.ts';
import { terminalParts } from './terminal.ts';

export interface Question {
  mode: Conversation['mode'];
  origin: Conversation['origin'];
  /** Oldest first. */
  history: readonly PastTurn[];
  question: string;
  attachment?: { label: string; text: string } | null | undefined;
  /** The output offset of the command that the question is about. */
  command?: number | null | undefined;
  /** Input tokens for all of the prompt. Tools and their results need room besides. */
  budget: number;
}

export interface Knowledge {
  masks: Masks;
  memory: Pick<Memory, 'instructions' | 'facts'>;
  /** Or why there is none, in words for the model. */
  terminal: TerminalContext | string;
  now: number;
}

export interface Prompt {
  system: string;
  messages: Message[];
}

/** The most of the budget that each takes before the rest is shared out. */
const SHARE = { question: 0.5, instructions: 0.25 };
const WEIGHTS = { attachment: 12, history: 4, facts: 2 };
/** Tokens for the roles, the blank lines, and the labels of what had no room at all. */
const OVERHEAD = 60;

const ROLE =
  'You are the assistant in ptyline, a shared terminal. Answer briefly, from the evidence, and say when it is not enough.';
const STYLES = {
  terminal:
    'Your answer is printed in a narrow terminal: a few short sentences or a short list, with no tables or headings.',
  chat: 'Answer in Markdown.',
};
const MODES = {
  answer: 'You cannot run anything, so never say that you did.',
  act: 'Work with your tools, one step at a time. A person may have to approve a step. If one is refused, stop and say so.',
};
const SUGGESTING =
  'If a command would help, end with one ```sh block that holds one single-line command for their shell, with no prompt or comment. Warn first if it destroys anything.';

/** All of it is masked before any of it is cut. */
export function composePrompt(asked: Question, { masks, memory, terminal, now }: Knowledge): Prompt {
  const { budget, attachment } = asked;
  const clean = (text: string): string => cleaned(masks, text).trim();
  const instructions = fitted(clean(memory.instructions.text), budget * SHARE.instructions, 1);
  const system = paragraphs(
    [ROLE, STYLES[asked.origin], MODES[asked.mode], SUGGESTING].join(' '),
    `${DATA_RULE} A run of asterisks is a masked secret.`,
    instructions && `The admins of this workspace instruct you:\n${instructions}`,
  );
  const question = `Question: ${fitted(clean(asked.question), budget * SHARE.question, 0.5)}`;
  const command = asked.command ?? undefined;
  const remark = remarkOn(terminal, command);

  const facts = memory.facts.filter(({ status }) => status === 'kept').map(({ text }) => clean(text));
  const parts = [
    ...(facts.length > 0 ? [factsPart(facts)] : []),
    ...(typeof terminal === 'string' || terminal.paused ? [] : terminalParts(terminal, command, now)),
  ];
  if (attachment) {
    const label = fitted(clean(attachment.label), 50, 1);
    const frame = (text: string): string => fenced('attachment', `${label}:\n${text}`);
    parts.push(part(cleaned(masks, attachment.text).trimEnd(), WEIGHTS.attachment, 0.3, frame));
  }

  const room = budget - OVERHEAD - tokensIn(system + question + remark);
  const history = new History(asked.history, masks, room);
  const [forHistory = 0, ...rooms] = shares([{ wants: history.wants, weight: WEIGHTS.history }, ...parts], room);
  const { messages, opening } = history.within(forHistory);
  const texts = parts.map((each, index) => each.within(rooms[index] ?? 0));
  const lacking = texts.includes('') ? '[More context was left out for lack of room.]' : '';
  return {
    system,
    messages: [...messages, { role: 'user', content: paragraphs(opening, ...texts, lacking, remark, question) }],
  };
}

function remarkOn(terminal: Knowledge['terminal'], command: number | undefined): string {
  if (typeof terminal === 'string') return `[There is no terminal context: ${terminal}.]`;
  if (terminal.paused)
    return "[There is no terminal context: the session's recording is paused, and nothing from a pause is sent to you.]";
  return command === undefined || terminal.focus === command
    ? ''
    : '[The command that the question is about is not available: it is too old, or was given in a pause.]';
}

/** Whole facts only, since half of one may say the opposite. The oldest are left out first. */
function factsPart(facts: string[]): Part {
  const frame = (lines: string[]): string => fenced('facts that people in this workspace saved', lines.join('\n'));
  const lines = facts.map((fact) => `- ${fact.replaceAll('\n', '\n  ')}`);
  const around = tokensIn(frame(['[200 older facts left out]'])) + 6;
  return {
    wants: lines.reduce((sum, line) => sum + tokensIn(line) + 1, around),
    weight: WEIGHTS.facts,
    within(tokens) {
      let left = tokens - around;
      const kept = lines.toReversed().filter((line) => (left -= tokensIn(line) + 1) >= 0);
      const dropped = lines.length - kept.length;
      if (kept.length === 0) return '';
      return frame([...(dropped > 0 ? [`[${dropped} older facts left out]`] : []), ...kept.reverse()]);
    },
  };
}
