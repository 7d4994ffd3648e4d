import type { Output } from '@ptyline/protocol';
import { asc, gt } from 'drizzle-orm';
import { GENESIS, type AuditLog } from '../audit/log.ts';
import { audit } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { Findings, stretch, type Step } from './findings.ts';

const PAGE = 500;

/** Walks the audit log to its end. `rows` and `head` are of the part before the first break. */
export async function verifyChain(
  db: Db,
  log: AuditLog,
  { heads = [], findings = new Findings(), step }: { heads?: string[]; findings?: Findings; step?: Step } = {},
): Promise<Pick<Output<'audit.verify'>, 'ok' | 'rows' | 'head' | 'firstBadRow'>> {
  const unseen = new Set(heads.map((head) => head.toLowerCase()));
  let last = { id: 0, hash: GENESIS };
  let sound = last;
  let firstBadRow: number | null = null;
  const report = (row: number, message: string): void => {
    firstBadRow ??= sound.id + 1;
    findings.add('row', message, { row });
  };

  for (let after: number | undefined, full = true; full;) {
    const page = await db
      .select()
      .from(audit)
      .where(after === undefined ? undefined : gt(audit.id, after))
      .orderBy(asc(audit.id))
      .limit(PAGE);
    for (const row of page) {
      if (row.id < 1) {
        report(row.id, `Audit row ${row.id} was added before the first.`);
        continue;
      }
      if (row.id > last.id + 1) report(last.id + 1, `Audit ${stretch('row', last.id + 1, row.id - 1)} missing.`);
      else if (Number.isNaN(row.at.getTime()) || !log.follows(last.hash, row))
        report(row.id, `Audit row ${row.id} was changed, moved or forged.`);
      else if (!log.vouchesForDetails(row)) report(row.id, `The details of audit row ${row.id} were changed.`);
      unseen.delete(row.hash.toString('hex'));
      last = row;
      if (firstBadRow === null) sound = row;
    }
    [after, full] = [page.at(-1)?.id, page.length === PAGE];
    step?.(last.id);
  }
  for (const head of unseen)
    findings.add(
      'head',
      `The head ${head} is not in the audit log, which ends at row ${last.id}. Its row was cut off, or it is another relay's.`,
    );
  return { ok: firstBadRow === null, rows: sound.id, head: sound.hash.toString('hex'), firstBadRow };
}
