import type { AuditRow } from '@ptyline/protocol';

const PAGE = 1000;

export function describeDetails({ details: { cursor: _cursor, ...details } }: AuditRow): string {
  return Object.entries(details)
    .filter(([, value]) => value !== '' && value !== null)
    .map(
      ([field, value]) => `${field}=${typeof value === 'string' && !/\s/.test(value) ? value : JSON.stringify(value)}`,
    )
    .join(' ');
}

/** The newest rows that `read` gives, oldest first. Pages go backwards. */
export async function newestRows(
  most: number,
  read: (page: { before: number | undefined; limit: number }) => Promise<AuditRow[]>,
): Promise<AuditRow[]> {
  let rows: AuditRow[] = [];
  for (let full = true; full && rows.length < most;) {
    const page = await read({ before: rows[0]?.id, limit: Math.min(PAGE, most - rows.length) });
    rows = [...page, ...rows];
    full = page.length === PAGE;
  }
  return rows;
}
