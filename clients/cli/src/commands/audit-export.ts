import { auditFile } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import { exportFile, formatIn, formatOfFile } from '../exchange/export.ts';
import { save } from '../exchange/saving.ts';
import { usage, type Invocation } from '../invocation.ts';
import { chooseRelay } from '../login.ts';

const FORMATS = { jsonl: ['ndjson'], csv: [] };

interface Options {
  format?: keyof typeof FORMATS;
  output?: string;
  actor?: string;
  action?: string;
  since?: string;
  refused?: boolean;
  limit?: number;
}

/** Its filters are the options of `audit` itself. */
export function addAuditExport(audit: Command, invocation: Invocation): void {
  examples(
    audit.command('export').description('write the audit log as a file, oldest first'),
    'ptyline audit export -o audit.csv',
    'ptyline audit export --format jsonl --actor oncall --since 7d',
  )
    .option('--format <FORMAT>', "jsonl or csv; by default the file's extension, or jsonl", formatIn(FORMATS))
    .option('-o, --output <FILE>', 'write this file, and not standard output')
    .action((_options, command: Command) => {
      const { output, actor, action, since, refused, limit, ...given } = command.optsWithGlobals<Options>();
      if (limit !== undefined)
        throw usage('An export has every row that matches. Narrow it with --since, not --limit.');
      const format = given.format ?? formatOfFile(FORMATS, output) ?? 'jsonl';
      const outcome = refused ? ('refused' as const) : undefined;
      const filters = { session: invocation.namedSession(), actor, action, since, outcome };
      if (!invocation.options.local && chooseRelay(invocation))
        return exportFile(invocation, 'audit.export', { ...filters, format }, output);
      return using(connect(invocation), (client) =>
        save(
          invocation,
          output,
          auditFile(format, (page) => client.call('audit.list', { ...filters, ...page })),
        ),
      );
    });
}
