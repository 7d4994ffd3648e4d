import { isRunning, waitFor } from '../support/machine.ts';
import { readRecording } from '../support/recording.ts';

/**
 * The evidence of a crew at rest, as plain data: what the programs themselves wrote down, what each client was told,
 * and what the relay now says. It judges nothing.
 */
export async function gather(scene, crew) {
  const owner = { call: (method, input) => scene.owner.insist(method, input) };
  await Promise.all(scene.sessions.filter(({ kind }) => kind === 'desk').map(({ id }) => journalSent(owner, id)));
  const sessions = [];
  for (const session of scene.sessions) {
    const { name, kind, id, pid, read } = session;
    const status = await owner.call('session.status', { session: id });
    const people = crew.people.filter(({ desk }) => desk === session);
    sessions.push({
      ...{ name, kind, id, host: session.host.name },
      program: { pid, running: isRunning(pid) },
      reported: { pid: status.pid, state: status.state, online: status.online, outputBytes: status.outputBytes },
      recording: await recordingOf(owner, id, status.outputBytes),
      ...(kind === 'desk'
        ? {
            printed: read('printed'),
            typed: linesOf(read('typed')),
            sent: people.flatMap(({ lines }) => lines),
            leases: people.flatMap(({ leases }) => [...leases]),
            views: people.map(({ name, openedAt, stretches }) => ({ name, openedAt, stretches })),
          }
        : { ran: linesOf(read('ran')).map(Number), runs: crew.agents.find(({ shell }) => shell === session).runs }),
    });
  }
  return structuredClone({
    sessions,
    audit: {
      rows: await auditRows(owner),
      verified: await owner.call('audit.verify', { heads: [...crew.clerk.heads].slice(-10_000) }),
      changes: crew.clerk.changes,
    },
    crashes: scene.services.flatMap(({ crashes }) => crashes),
    stalls: crew.stalls,
    errors: Object.fromEntries(crew.all.map(({ name, errors }) => [name, errors])),
  });
}

const linesOf = (text) => text.split(/\r?\n/).filter(Boolean);

/**
 * A change of control ends the open stretch of typing, and a host sends its events in order. So once that change has
 * its row, no earlier event is still on its way. If it never has, the checker reports what is missing.
 */
async function journalSent(client, session) {
  try {
    const { epoch } = await client.call('lease.take', { session, force: true });
    const latest = () => client.call('audit.list', { session, limit: 100 });
    await waitFor('a journal', async () => (await latest()).some(({ details }) => details.epoch === epoch), 60_000);
  } catch (error) {
    console.error(`The audit log may be behind: ${error.message}`);
  }
}

/** A host's link for uploads may come back later than its other one, so this waits a while for the end. */
async function recordingOf(client, id, bytes) {
  const whole = async () => (await client.call('recording.describe', { recording: id })).outputBytes >= bytes;
  await waitFor('a recording', whole, 60_000).catch(() => undefined);
  const { entries } = await readRecording(client, id);
  return entries.flatMap(({ type, offset, data, to, reason }) => {
    if (type === 'gap') return [{ offset, gap: to.offset - offset, reason }];
    return type === 'output' ? [{ offset, text: Buffer.from(data).toString('latin1') }] : [];
  });
}

async function auditRows(client) {
  const rows = [];
  for (;;) {
    const page = await client.call('audit.list', { after: rows.at(-1)?.id ?? 0, oldest: true, limit: 1000 });
    if (page.length === 0) return rows;
    rows.push(...page);
  }
}
