import { once } from 'node:events';
import { createWriteStream, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { usage, type Invocation } from '../invocation.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Writes to standard output, or to a private file that appears only when it is whole. */
export async function save(
  invocation: Invocation,
  path: string | undefined,
  parts: AsyncIterable<string | Uint8Array>,
): Promise<void> {
  if (path === undefined || path === '-') {
    for await (const part of parts) if (!process.stdout.write(part)) await once(process.stdout, 'drain');
    return;
  }
  const bytes = await writeWhole(path, parts);
  if (invocation.options.json) invocation.result({ file: path, bytes });
  else invocation.note(`Wrote ${bytes} bytes to ${path}.`);
}

/** Gives the size. `check` is given the file before it appears, and may throw. */
export async function writeWhole(
  path: string,
  parts: AsyncIterable<string | Uint8Array>,
  check?: (written: string) => Promise<unknown>,
): Promise<number> {
  const existing = await cannot('write', path, () => statSync(path, { throwIfNoEntry: false }));
  // A device or a pipe cannot be replaced, and a link must stay one.
  const target = existing?.isFile() ? realpathSync(path) : path;
  const partial = existing && !existing.isFile() ? null : `${target}.${process.pid}.part`;
  const file = createWriteStream(partial ?? path, {
    flags: partial ? 'wx' : 'w',
    mode: 0o600,
    flush: partial !== null,
  });
  await cannot('write', path, () => once(file, 'open'));
  const discard = (): void => void (partial && rmSync(partial, { force: true }));
  for (const signal of SIGNALS) process.once(signal, () => (discard(), process.kill(process.pid, signal)));
  try {
    await pipeline(parts, file);
    await check?.(partial ?? path);
    if (partial) renameSync(partial, target);
  } finally {
    discard();
  }
  return file.bytesWritten;
}

/** Runs `open`, and says in plain words why it failed. */
export async function cannot<T>(verb: 'read' | 'write', path: string, open: () => T | Promise<T>): Promise<T> {
  try {
    return await open();
  } catch (error) {
    throw usage(`Cannot ${verb} ${path}: ${(error as Error).message.replace(/^\w+: |,.*/gs, '')}.`);
  }
}
