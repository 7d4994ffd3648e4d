import { PtylineError, type Waiting } from '@ptyline/protocol';
import { desc } from 'drizzle-orm';
import { GENESIS } from '../audit/log.ts';
import type { Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { audit } from '../store/schema.ts';
import { verifyChain } from './chain.ts';
import { verifyChunks } from './chunks.ts';
import { verifyCommands } from './commands.ts';
import { Findings, type Step } from './findings.ts';
import { verifyRecordings } from './recordings.ts';

/** Milliseconds between reports of progress. */
const NEWS = 250;

export function evidenceHandlers({
  db,
  audit: log,
  keyring,
}: Pick<Relay, 'db' | 'audit' | 'keyring'>): Pick<Handlers, 'audit.verify' | 'audit.head'> {
  return {
    async 'audit.verify'({ heads }, { call }) {
      const findings = new Findings();
      const chain = await verifyChain(db, log, { heads, findings, step: stepOf(call, 'audit rows') });
      const chunks = await verifyChunks(db, keyring, findings, stepOf(call, 'chunks'));
      const recordings = await verifyRecordings(db, keyring, findings, stepOf(call, 'recordings'));
      await verifyCommands(db, findings, stepOf(call, 'commands'));
      const { listed, count } = findings;
      return { ...chain, ok: count === 0, recordings, chunks, findings: listed, moreFindings: count - listed.length };
    },

    async 'audit.head'() {
      const [last] = await db.select().from(audit).orderBy(desc(audit.id)).limit(1);
      return { rows: last?.id ?? 0, head: (last?.hash ?? GENESIS).toString('hex') };
    },
  };
}

function stepOf({ progress, signal }: Waiting, things: string): Step {
  let told = performance.now();
  return (done) => {
    if (signal?.aborted) throw new PtylineError('disconnected', 'Nobody is waiting for the verification.');
    if (performance.now() - told < NEWS) return;
    told = performance.now();
    progress?.({ message: `Checked ${done} ${things}` });
  };
}
