import { hostEvents } from './host-events.ts';
import { tally } from './tally.ts';

/** The chain verifies and still has every head that was seen. It has each change and host's event once. */
export function* audit(evidence) {
  const { rows, verified, changes } = evidence.audit;
  if (!verified.ok) yield `audit.verify fails: ${verified.findings.map(({ message }) => message).join(' ')}`;
  const detail = (action, field) =>
    rows.filter((row) => row.action === action && row.outcome === 'ok').map(({ details }) => details[field]);

  const created = tally(detail('workspace.create', 'name'));
  for (const { name, acknowledged, refusal } of changes) {
    if (created(name) > 1 || (acknowledged && created(name) === 0)) yield `${name} has ${created(name)} rows`;
    if (refusal && created(name) > 0) yield `${name} has a row, though it was refused: ${refusal}`;
  }
  const gaps = rows
    .filter(({ action }) => action === 'session.gap')
    .map((row) => `${row.session} at ${row.details.cursor}`);
  const gapRows = tally(gaps);
  for (const gap of new Set(gaps)) if (gapRows(gap) > 1) yield `the gap in ${gap} has ${gapRows(gap)} rows`;
  for (const action of ['command.start', 'command.end']) {
    const ids = detail(action, 'runId').filter(Boolean);
    const times = tally(ids);
    for (const id of new Set(ids)) if (times(id) > 1) yield `run ${id} has ${times(id)} rows of ${action}`;
  }
  yield* hostEvents(evidence);
}
