import { readFileSync } from 'node:fs';
import { PtylineError, type Output } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { callRelay, connectRelay, using } from '../connect.ts';
import { cannot } from '../exchange/saving.ts';
import { usage, type Invocation } from '../invocation.ts';
import { showProgress } from '../progress.ts';

const HEAD = /\b[0-9a-f]{64}\b/gi;
/** The longest that a timer can wait, in milliseconds. A relay that has gone is noticed by its silence. */
const AS_LONG_AS_IT_TAKES = 2 ** 31 - 1;

export function addEvidenceCommands(audit: Command, invocation: Invocation): void {
  examples(
    audit.command('head').description("print the audit log's newest hash, to keep elsewhere; for relay admins"),
    'ptyline audit head >> heads.txt',
  ).action(async () => {
    const result = await callRelay(invocation)('audit.head', {});
    invocation.result(result, result.head);
  });

  examples(
    audit.command('verify').description('check that the audit log and the recordings are as written; for relay admins'),
    'ptyline audit verify',
    'ptyline audit verify --head heads.txt',
  )
    .option(
      '--head <HEAD|FILE>',
      'an earlier head, or a file of them, that must still be in the log',
      (value, earlier: string[] = []) => [...earlier, value],
    )
    .action(async ({ head = [] }: { head?: string[] }) => {
      const heads = [...new Set((await Promise.all(head.map(headsIn))).flat())];
      const result = await using(connectRelay(invocation), (client) =>
        showProgress(invocation, (show) =>
          client.call(
            'audit.verify',
            { heads },
            { timeout: AS_LONG_AS_IT_TAKES, progress: ({ message }) => message && show(message) },
          ),
        ),
      );
      if (!result.ok) return fail(invocation, result);
      const { rows, recordings, chunks } = result;
      invocation.result(
        result,
        `All ${rows} rows are as they were written. The head is ${result.head}.`,
        `Also checked: recordings ${recordings}, chunks ${chunks}, earlier heads ${heads.length}.`,
      );
    });
}

/** A file may hold whatever `audit head` and `audit verify` have printed. */
async function headsIn(given: string): Promise<string[]> {
  if (given.trim().match(HEAD)?.[0] === given.trim()) return [given.trim()];
  const text = await cannot('read', given, () => readFileSync(given === '-' ? 0 : given, 'utf8'));
  const heads = text.match(HEAD);
  if (!heads) throw usage(`${given} has no head in it. A head is the 64 hex digits that "ptyline audit head" prints.`);
  return heads;
}

/** With --json the value is the whole result, and has the usual `error` too. */
function fail(invocation: Invocation, result: Output<'audit.verify'>): void {
  const { findings, moreFindings } = result;
  const lines = [...findings.map(({ message }) => message), ...(moreFindings > 0 ? [`And ${moreFindings} more.`] : [])];
  const error = new PtylineError('conflict', ['The evidence is not as it was written.', ...lines].join('\n'));
  invocation.fail(error, result);
}
