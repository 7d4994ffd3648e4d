import { labelOf, type Hit, type Output } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, moment, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { localTime } from '../time.ts';

const PAGE = 1000;

interface SearchOptions {
  workspace?: string;
  host?: string;
  actor?: string;
  since?: string;
  until?: string;
  limit: number;
}

export function addSearchCommand(program: Command, invocation: Invocation): void {
  examples(
    program
      .command('search')
      .argument('<TEXT>')
      .description('find a text, in any case, in the output and commands of recorded sessions, newest first'),
    "ptyline search 'connection refused'",
    'ptyline search 10.0.3.7 --actor claude --since 2d',
    'ptyline search -s deploy -- --force',
  )
    .option('--workspace <W>', 'only this workspace')
    .option('--host <H>', 'only this host')
    .option('--actor <A>', "only this person's or agent's commands, and their output")
    .option('--since <T>', 'from a time, or from how long ago', moment)
    .option('--until <T>', 'up to a time, or to how long ago', moment)
    .option('--limit <N>', 'at most this many hits', wholeNumber, 100)
    .action((text: string, { limit, ...filters }: SearchOptions) => {
      if (text === '') throw usage('Give a text to search for.');
      if (limit === 0) throw usage('--limit must be at least 1.');
      return using(connect(invocation), async (client) => {
        const query = { text, ...filters, recording: invocation.namedSession() };
        const hits: Hit[] = [];
        let page: string | null | undefined;
        while (page !== null && hits.length < limit) {
          const answer: Output<'recording.search'> = await client.call('recording.search', {
            ...{ ...query, page },
            limit: Math.min(PAGE, limit - hits.length),
          });
          hits.push(...answer.hits);
          page = answer.next;
        }
        invocation.table(
          hits,
          {
            WHEN: ({ at }) => localTime(at),
            SESSION: ({ host, session }) => (host ? `${host}/${session}` : session),
            BY: ({ actor }) => (actor ? labelOf(actor) : ''),
            LINE: ({ kind, line }) => (kind === 'command' ? `$ ${line}` : line),
          },
          filters.host === undefined && filters.actor === undefined
            ? 'Nothing that you may read has this text.'
            : 'Nothing that you may read has this text from that host or author. Is the name right?',
        );
        if (page !== null) invocation.note(`These are the newest ${limit}. For more, raise --limit or use --until.`);
        const [newest] = hits;
        if (newest && !invocation.options.json)
          invocation.note(`To see the newest on screen: ptyline replay ${newest.sessionId} --from ${newest.at}`);
      });
    });
}
