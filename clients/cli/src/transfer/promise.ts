import { inSteps, listAll, TRANSFER, type Input, type TransferSource } from '@ptyline/protocol';

type Promised = Input<'transfer.upload'>['promised'];

/** Bytes of JSON, about 6,000 files, which fit in one call. A larger tree is approved as "any content". */
const MOST = 1_000_000;
/** No content has it, so a file that cannot be read now is not sent later. */
const NO_HASH = '0'.repeat(64);

/** Reads a source through, for the hashes that an agent's approval will cover. */
export async function promiseOf(source: TransferSource, signal: AbortSignal): Promise<Promised> {
  try {
    const entries = (await listAll(source)).filter((entry) => entry.kind !== 'skipped');
    const files = entries.filter(({ kind }) => kind === 'file').map(({ path }) => ({ path }));
    const hashes = new Map<string, string>();
    const promised = (): Promised =>
      entries.map((entry) => (entry.kind === 'file' ? { ...entry, sha256: hashes.get(entry.path) ?? NO_HASH } : entry));
    if (Buffer.byteLength(JSON.stringify(promised())) > MOST) return undefined;
    for (const wants of inSteps(files, TRANSFER.piece)) await source.want({ wants });
    for (let more = files.length > 0; more && !signal.aborted;) {
      const batch = await source.read({ budget: TRANSFER.piece });
      for (const { path, sha256 } of batch.parts) if (sha256) hashes.set(path, sha256);
      more = batch.more;
    }
    return promised();
  } finally {
    await source.end({ how: 'done' });
  }
}
