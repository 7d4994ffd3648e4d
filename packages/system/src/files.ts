import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { PtylineError } from '@ptyline/protocol';

/** Replaces a private file whole or not at all. With `flush` it survives a power cut too. */
export function replaceFile(path: string, data: string | Uint8Array, flush = true): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, data, { mode: 0o600, flush });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

export function writeJson(path: string, value: unknown, flush = true): void {
  replaceFile(path, `${JSON.stringify(value, null, 2)}\n`, flush);
}

export function readIfPresent(path: string): Buffer | null {
  try {
    return readFileSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
    throw error;
  }
}

/** Null if there is no such file. */
export function readJson(path: string): unknown {
  const bytes = readIfPresent(path);
  try {
    return bytes && JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new PtylineError('invalid_input', `${path} is damaged: it is not JSON. Restore it or remove it.`);
  }
}
