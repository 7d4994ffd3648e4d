import { tally } from './tally.ts';

/** The chain verifies and still has every head that was seen. No change or command is in it twice, and no change is missing. */
export function* audit({ audit: { rows, verified, changes } }) {
  if (!verified.ok) yield `audit.verify fails: ${verified.findings.map(({ message }) => message).join(' ')}`;
  const detail = (action, field) =>
    rows.filter((row) => row.action === action && row.outcome === 'ok').map(({ details }) => details[field]);

  const created = tally(detail('workspace.create', 'name'));
  for (const { name, acknowledged, refusal } of changes) {
    if (created(name) > 1 || (acknowledged && created(name) === 0)) yield `${name} has ${created(name)} rows`;
    if (refusal && created(name) > 0) yield `${name} has a row, though it was refused: ${refusal}`;
  }
  for (const action of ['command.start', 'command.end']) {
    const ids = detail(action, 'runId').filter(Boolean);
    const times = tally(ids);
    for (const id of new Set(ids)) if (times(id) > 1) yield `run ${id} has ${times(id)} rows of ${action}`;
  }
}
