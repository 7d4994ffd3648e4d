/** What hosts report to the audit log. Only a host that was killed while its disk was full may have lost any of it. */
import { sum, tally } from './tally.ts';

export function* hostEvents({ sessions, audit, fullDisks }) {
  for (const session of sessions) {
    const rows = audit.rows.filter(({ sessionId, outcome }) => sessionId === session.id && outcome === 'ok');
    const kills = fullDisks.filter(({ host, killed }) => killed && host === session.host);
    for (const rule of session.kind === 'shell' ? [commands] : [epochs, typing]) yield* rule(session, rows, kills);
  }
}

/** A run that is done has a start and an end, unless it was under way between a disk's filling and the kill. */
function* commands({ name, runs }, rows, kills) {
  const mayBeLost = (number) => kills.some(({ before, after }) => number > before.doneRun && number <= after.sentRun);
  for (const action of ['command.start', 'command.end']) {
    const details = rows.filter((row) => row.action === action).map((row) => row.details);
    // A host that has forgotten a run reports its command with no id.
    const cursors = details.map(({ cursor }) => cursor);
    const [atCursor, ofRun] = [tally(cursors), tally(details.map(({ runId }) => runId))];
    for (const cursor of new Set(cursors))
      if (atCursor(cursor) > 1) yield `${name} has ${atCursor(cursor)} rows of ${action} at ${cursor}`;
    for (const { number, answers } of runs) {
      const done = answers.find(({ status }) => status === 'done');
      if (done && ofRun(done.runId) === 0 && !mayBeLost(number))
        yield `run ${number} in ${name} is done, but has no row of ${action}`;
    }
  }
}

/** No epoch has two rows, and each that a view saw with a holder has one. */
function* epochs({ name, leases }, rows, kills) {
  const changes = rows
    .filter(({ action, details }) => action.startsWith('lease.') && details.epoch !== undefined)
    .map(({ details }) => details)
    .sort((a, b) => a.epoch - b.epoch);
  const times = tally(changes.map(({ epoch }) => epoch));
  const seen = [...new Set(leases.map((lease) => parseInt(lease)))];

  // Events go up in order, so the lost ones are the killed host's last. The next host then frees the lease, and says why.
  function mayBeLost(epoch) {
    const next = changes.find((change) => change.epoch > epoch);
    if (next?.reason !== 'it could not be stored') return false;
    const lastLost = Math.max(...seen.filter((each) => each < next.epoch));
    return kills.findLast(({ before }) => before.epoch < lastLost)?.before.epoch < epoch;
  }

  for (const epoch of new Set([...seen, ...changes.map((change) => change.epoch)]))
    if (times(epoch) > 1 || (times(epoch) === 0 && !mayBeLost(epoch)))
      yield `epoch ${epoch} of ${name} has ${times(epoch)} rows`;
}

/** The rows count the bytes that the program read. After a kill, those that the disk had no row for may count again. */
function* typing({ name, typed, sent }, rows, kills) {
  const bytesOf = (lines) => sum(lines, (text) => `${text}\r\n`.length);
  const epochOf = new Map(sent.map(({ text, epoch }) => [text, epoch]));
  // The last keys of one epoch may get their row during the next.
  const again = sum(kills, ({ before, after }) =>
    bytesOf(typed.slice(0, after.typedLines).filter((text) => epochOf.get(text) >= before.epoch - 1)),
  );
  const read = bytesOf(typed);
  const counted = sum(rows, ({ action, details }) => (action === 'session.input' ? details.bytes : 0));
  if (counted < read || counted > read + again) yield `${name} read ${read} bytes, and its rows count ${counted}`;
}
