import { labelOf, type ListedCommand } from '@ptyline/protocol';
import { describeCredit, describeDuration } from '@ptyline/recording';
import type { Command } from 'commander';
import { examples, moment, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { localTime } from '../time.ts';

const PAGE = 1000;

interface HistoryOptions {
  actor?: string;
  workspace?: string;
  since?: string;
  failed?: boolean;
  limit?: number;
}

export function addHistoryCommand(program: Command, invocation: Invocation): void {
  examples(
    program
      .command('commands')
      .argument('[SESSION]')
      .description('list the commands of a session, or of all, oldest first and whoever typed them'),
    'ptyline commands build',
    'ptyline commands --actor claude --since 12h --failed',
  )
    .option('--actor <A>', 'only this person or agent')
    .option('--workspace <W>', 'only this workspace')
    .option('--since <T>', 'from a time, or from how long ago', moment)
    .option('--failed', 'only those with an exit code other than 0')
    .option('--limit <N>', 'only the newest', wholeNumber)
    .action((name: string | undefined, { limit = Infinity, ...filters }: HistoryOptions) =>
      using(connect(invocation), async (client) => {
        const session = invocation.namedSession(name);
        let all: ListedCommand[] = [];
        for (let page: string | null | undefined; page !== null && all.length < limit;) {
          const query = { ...filters, session, page, limit: Math.min(PAGE, limit - all.length) };
          const answer: { commands: ListedCommand[]; next: string | null } = await client.call(
            'command.history',
            query,
          );
          [all, page] = [[...answer.commands, ...all], answer.next];
        }
        invocation.table(
          all,
          {
            STARTED: ({ startedAt }) => localTime(startedAt),
            ...(session === undefined && { SESSION: (command: ListedCommand) => command.session }),
            BY: (command) => [labelOf(command.actor), describeCredit(command)].filter(Boolean).join(', '),
            EXIT: ({ exitCode, endedAt }) => String(exitCode ?? (endedAt ? 'unknown' : 'running')),
            TOOK: ({ startedAt, endedAt }) =>
              endedAt ? describeDuration(Date.parse(endedAt) - Date.parse(startedAt)) : '',
            DIRECTORY: ({ cwd }) => cwd,
            COMMAND: ({ command, withheld }) => (withheld ? '(not recorded)' : command),
          },
          'No commands match. They are reported by bash, zsh and fish.',
        );
      }),
    );
}
