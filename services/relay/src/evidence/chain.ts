import type { Output } from '@ptyline/protocol';
import { asc, gt } from 'drizzle-orm';
import { GENESIS, type AuditLog } from '../audit/log.ts';
import { audit } from '../store/schema.ts';
import type { Db } from '../store/store.ts';

const PAGE = 2000;

export async function verifyChain(db: Db, log: AuditLog): Promise<Output<'audit.verify'>> {
  let last = { id: 0, hash: GENESIS };
  const result = (firstBadRow: number | null): Output<'audit.verify'> => ({
    ok: firstBadRow === null,
    rows: last.id,
    head: last.hash.toString('hex'),
    firstBadRow,
  });
  for (;;) {
    const page = await db
      .select()
      .from(audit)
      .where(last.id > 0 ? gt(audit.id, last.id) : undefined)
      .orderBy(asc(audit.id))
      .limit(PAGE);
    if (page.length === 0) return result(null);
    for (const row of page) {
      if (row.id !== last.id + 1 || !log.vouchesForDetails(row) || !log.follows(last.hash, row))
        return result(last.id + 1);
      last = row;
    }
  }
}
