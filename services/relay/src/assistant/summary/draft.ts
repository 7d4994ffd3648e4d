import { queryString, type Draft, type RecordingSummary } from '@ptyline/protocol';
import { describeClock } from '@ptyline/recording';
import { firstLines } from '@ptyline/terminal/plain-text';
import { code, prose } from '../../recordings/exchange/markdown-syntax.ts';
import { cleaned } from '../context/data.ts';
import type { Account, Source } from './account.ts';
import { statementsIn } from './statements.ts';

/** Of one statement's commands, and characters of each. */
const MOST = { commands: 8, characters: 200 };

export interface Answer {
  model: string;
  text: string;
  growing: boolean;
  /** What went wrong with it. */
  problems: string[];
}

/** Only a number that the model was given becomes a link. `url` is the relay's. */
export function draftOf(
  answer: Answer,
  account: Account,
  { masks, summary }: Source,
  url: string,
): Omit<Draft, 'sent'> {
  const read = statementsIn(cleaned(masks, answer.text), answer.growing);
  const statements = read.map(({ text, numbers }) => ({
    text,
    commands: numbers
      .flatMap((number) => account.commands.get(number) ?? [])
      .slice(0, MOST.commands)
      .map(({ command, exitCode, cursor, at }) => ({
        command: firstLines(masks.apply(command), MOST.characters),
        exitCode,
        cursor,
        at,
      })),
  }));
  const invented = read.some(({ numbers }) => numbers.some((number) => !account.commands.has(number)));
  const caveats = [
    ...answer.problems,
    ...(invented ? ['The model named commands that it was not shown. Those are not linked.'] : []),
    ...account.caveats,
  ];
  const draft = { model: answer.model, statements, caveats };
  return { ...draft, markdown: markdownOf(draft, answer.growing, summary, `${url}/review/${summary.id}`) };
}

function markdownOf(
  { model, statements, caveats }: Pick<Draft, 'model' | 'statements' | 'caveats'>,
  unfinished: boolean,
  { name, startedAt }: RecordingSummary,
  page: string,
): string {
  const items = statements.map(({ text, commands }) => {
    const links = commands.map(({ cursor, at }) => {
      const since = Math.max(0, Date.parse(at) - Date.parse(startedAt));
      return `[${describeClock(since)}](${page}?${queryString({ t: Math.floor(since / 1000), cursor })})`;
    });
    const words = text.split(/`([^`]+)`/).map((piece, index) => (index % 2 === 1 ? code(piece) : prose(piece)));
    return `- ${words.join('')} (${links.join(', ') || 'no command'})`;
  });
  const notes = [...(unfinished ? ['It is unfinished.'] : []), ...caveats].map(prose);
  const heading = `Summary of [${code(name)}](${page}), drafted by the model ${code(model)}. It may be wrong.`;
  return `${[heading, items.join('\n'), notes.join(' ')].filter(Boolean).join('\n\n')}\n`;
}
