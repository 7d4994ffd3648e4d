import { asc, eq, gt, inArray, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { Keyring } from '../keyring.ts';
import type { RecordingRow } from '../recordings/directory.ts';
import { NOTHING, sealOf, toggled } from '../recordings/seals.ts';
import { MILESTONE } from '../store/milestones.ts';
import { recordings } from '../store/recording-schema.ts';
import { sessions } from '../store/schema.ts';
import { rowsOf, type Db } from '../store/store.ts';
import { stretch, type Findings, type Step } from './findings.ts';

/** One query takes so many recordings or audit rows, or fewer recordings if they have so many chunks. */
const PAGE = { rows: 200, chunks: 4000 };
const REMOVALS = ['recording.delete', 'recording.expire'];

/** An audit row about a recording as a whole. */
interface Milestone {
  id: number;
  action: string;
  details: string;
}

interface Stored {
  recording: RecordingRow;
  name: string | null;
  held: [seq: number, mac: string][];
  milestones: Milestone[];
}

/**
 * Checks that each recording has the chunks that it was sealed with, and is no older than the audit log says. Each is
 * read in one statement, and so as one transaction left it. Gives their number.
 */
export async function verifyRecordings(db: Db, keyring: Keyring, findings: Findings, step: Step): Promise<number> {
  let done = 0;
  for (let ids = await idsAfter(db); ids.length > 0; ids = await idsAfter(db, ids.at(-1))) {
    for (const stored of await read(db, ids)) {
      const { id } = stored.recording;
      for (const { problem, ...where } of problemsOf(keyring, stored))
        findings.add('recording', `In the recording of ${stored.name} (${id}), ${problem}.`, {
          recording: id,
          ...where,
        });
    }
    step((done += ids.length));
  }
  await findRemoved(db, findings, () => step(done));
  return done;
}

async function idsAfter(db: Db, last?: string): Promise<string[]> {
  const next = await db
    .select({ id: recordings.id, chunks: recordings.chunks })
    .from(recordings)
    .where(last === undefined ? undefined : gt(recordings.id, last))
    .orderBy(asc(recordings.id))
    .limit(PAGE.rows);
  let total = 0;
  return next.filter(({ chunks }) => (total += Math.max(0, chunks)) - chunks < PAGE.chunks).map(({ id }) => id);
}

async function read(db: Db, ids: string[]): Promise<Stored[]> {
  const parsed = <T>(text: string | null): T[] => JSON.parse(text ?? '[]') as T[];
  const rows = await db
    .select({
      recording: recordings,
      name: sessions.name,
      held: sql<string | null>`(select json_agg(json_build_array(seq, encode(mac, 'hex')) order by seq)::text
        from chunks where recording_id = recordings.id)`,
      milestones: sql<string | null>`(
        select json_agg(json_build_object('id', id, 'action', action, 'details', details) order by id)::text
        from audit where session_id = recordings.id and ${MILESTONE})`,
    })
    .from(recordings)
    .leftJoin(sessions, eq(sessions.id, recordings.id))
    .where(inArray(recordings.id, ids));
  return rows.map((row) => ({ ...row, held: parsed(row.held), milestones: parsed(row.milestones) }));
}

function* problemsOf(
  keyring: Keyring,
  { recording, held, milestones }: Stored,
): Generator<{ problem: string; row?: number; chunk?: number }> {
  if (!recording.seal.equals(sealOf(keyring, recording))) {
    yield { problem: 'its length, times or exit status were changed' };
    return;
  }

  let next = 0;
  for (const [seq] of [...held.filter(([each]) => each >= 0 && each < recording.chunks), [recording.chunks]]) {
    if (seq > next) yield { problem: `${stretch('chunk', next, seq - 1)} missing`, chunk: next };
    next = seq + 1;
  }
  const macs = held.map(([, mac]) => Buffer.from(mac, 'hex'));
  if (held.length >= recording.chunks && !toggled(NOTHING, macs).equals(recording.sum))
    yield { problem: 'a chunk was added, replaced, or put back from an earlier state' };

  const contrary = milestones.find((milestone, index) =>
    REMOVALS.includes(milestone.action) ? index === milestones.length - 1 : !hasPassed(recording, milestone),
  );
  if (contrary)
    yield {
      problem: `all was put back as it was before audit row ${contrary.id} (${contrary.action})`,
      row: contrary.id,
    };
}

const erasure = z.object({ generation: z.int() });

/** A sealed row is one that the relay wrote, so it is enough to know that it is not an earlier one. */
function hasPassed({ complete, generation }: RecordingRow, { action, details }: Milestone): boolean {
  if (action === 'recording.end') return complete;
  try {
    return generation >= erasure.parse(JSON.parse(details)).generation;
  } catch {
    // It tells of no erasure, or was changed, which the chain shows.
    return true;
  }
}

async function findRemoved(db: Db, findings: Findings, step: () => void): Promise<void> {
  for (let after = '0', full = true; full; step()) {
    const page = await rowsOf<{ id: string; session: string; name: string; removed: boolean }>(
      db,
      sql`select id::text, session_id as session, session_name as name,
        not exists (select from recordings where recordings.id = began.session_id) and not exists (
          select from audit where session_id = began.session_id and id > began.id and ${MILESTONE} and action in ${REMOVALS}
        ) as removed
      from audit as began where ${MILESTONE} and action = 'recording.start' and id > ${after}::text::bigint
      order by began.id limit ${PAGE.rows}`,
    );
    for (const { id, session, name } of page.filter(({ removed }) => removed))
      findings.add(
        'recording',
        `The recording of ${name} (${session}) is missing: nobody deleted it, and it did not expire.`,
        {
          recording: session,
          row: Number(id),
        },
      );
    [after, full] = [page.at(-1)?.id ?? after, page.length === PAGE.rows];
  }
}
