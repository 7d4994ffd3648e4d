import type { Input } from './methods/table.ts';
import type { AuditRow } from './schemas.ts';
import { escapeUnit, inertJson } from './words.ts';

type Page = Pick<Input<'audit.list'>, 'before' | 'after' | 'limit' | 'oldest'>;

const PAGE = 1000;
const COLUMNS: Record<string, (row: AuditRow) => string | null> = {
  id: ({ id }) => String(id),
  at: ({ at }) => at,
  actor: ({ actor }) => actor.name,
  actor_kind: ({ actor }) => actor.kind,
  actor_id: ({ actor }) => actor.id,
  action: ({ action }) => action,
  outcome: ({ outcome }) => outcome,
  workspace: ({ workspace }) => workspace,
  host: ({ host }) => host,
  session: ({ session }) => session,
  session_id: ({ sessionId }) => sessionId,
  details: ({ details }) => inertJson(details),
};

/** What starts a formula, in its full-width form too, after whatever a spreadsheet strips. */
const FORMULA = String.raw`[\s"\\]*[=+\-@＝＋－＠]`;
const AT_START = new RegExp(`^${FORMULA}`);
/** Where a semicolon separates cells, a spreadsheet splits on it even within quotes that do not start the cell. */
const AFTER_SEMICOLON = new RegExp(`;(?=${FORMULA})`, 'g');

/** The rows that `list` has now, oldest first, a page at a time. */
export async function* auditFile(
  format: 'jsonl' | 'csv',
  list: (page: Page) => Promise<AuditRow[]>,
): AsyncGenerator<string> {
  const [newest] = await list({ limit: 1 });
  if (format === 'csv') yield `${Object.keys(COLUMNS).join()}\r\n`;
  for (let after = 0; newest && after < newest.id;) {
    const rows = await list({ oldest: true, after, before: newest.id + 1, limit: PAGE });
    yield rows.map((row) => (format === 'csv' ? csvLine(row) : `${inertJson(row)}\n`)).join('');
    after = rows.at(-1)?.id ?? newest.id;
  }
}

function csvLine(row: AuditRow): string {
  return `${Object.values(COLUMNS)
    .map((column) => cellOf(column(row) ?? ''))
    .join()}\r\n`;
}

/** The escapes are JSON's, so a cell of JSON keeps its value. */
function cellOf(text: string): string {
  const plain = text.replace(/[\0-\x1f\x7f-\x9f]/g, escapeUnit).replace(AFTER_SEMICOLON, escapeUnit);
  const cell = AT_START.test(plain) ? `'${plain}` : plain;
  return /^[\w.:-]*$/.test(cell) ? cell : `"${cell.replaceAll('"', '""')}"`;
}
