import { unmarked } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, moment, wholeNumber } from '../arguments.ts';
import { describeDetails, newestRows } from '../audit-rows.ts';
import { connect, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { localTime } from '../time.ts';
import { addAuditExport } from './audit-export.ts';
import { addEvidenceCommands } from './evidence.ts';

interface AuditOptions {
  actor?: string;
  action?: string;
  since?: string;
  refused?: boolean;
  limit?: number;
}

export function addAuditCommands(program: Command, invocation: Invocation): void {
  const audit = examples(
    program.command('audit').description('print who did what, oldest first'),
    'ptyline audit -s incident',
    'ptyline audit --actor oncall --since 2h --json',
    'ptyline audit verify',
  )
    .option('--actor <A>', 'only this person')
    .option('--action <ACTION>', 'only this action, or a group such as lease')
    .option('--since <T>', 'from a time, or from how long ago', moment)
    .option('--refused', 'only refusals')
    .option('--limit <N>', 'only the newest rows', wholeNumber)
    .action(({ refused, limit = Infinity, ...filters }: AuditOptions) =>
      using(connect(invocation), async (client) => {
        const query = {
          ...filters,
          session: invocation.namedSession(),
          ...(refused && { outcome: 'refused' as const }),
        };
        const rows = await newestRows(limit, (page) => client.call('audit.list', { ...query, ...page }));
        invocation.table(
          rows,
          {
            TIME: ({ at }) => localTime(at),
            ACTOR: ({ actor: { name, kind } }) =>
              kind === 'user' || kind === name ? name : `${unmarked(name)} (${kind})`,
            ACTION: ({ action, outcome }) => (outcome === 'ok' ? action : `${action} REFUSED`),
            WHERE: ({ session, workspace, host }) => session ?? [workspace, host].filter(Boolean).join(' '),
            DETAILS: describeDetails,
          },
          'No audit rows match.',
        );
      }),
    );

  addAuditExport(audit, invocation);
  addEvidenceCommands(audit, invocation);
}
