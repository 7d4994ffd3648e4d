import { accessSync, chmodSync, constants, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PtylineError } from '@ptyline/protocol';
import { readIfPresent, replaceFile } from '@ptyline/system';
import type { Format, Path } from './format.ts';

export interface Settings {
  get(path: Path): unknown;
  set(path: Path, value: unknown): void;
}

/** What one of a client's files should become. */
export interface FileEdit {
  path: string;
  /** What ptyline keeps there, for the report. */
  holds: string;
  edit(text: string): string;
}

const BOM = '\ufeff';

/** An edit that merges settings into a file that is mostly someone else's. */
export function merging(format: Format, merge: (settings: Settings) => void): FileEdit['edit'] {
  return (original) => {
    const bom = original.startsWith(BOM) ? BOM : '';
    const newline = original.includes('\r\n') ? '\r\n' : '\n';
    let text = original.slice(bom.length);
    let data = format.parse(text);
    const get = (path: Path): unknown => valueAt(data, path);
    merge({
      get,
      set(path, value) {
        if (isDeepStrictEqual(get(path), value)) return;
        text = format.set(text, path, value, newline);
        data = format.parse(text);
      },
    });
    return bom + text;
  };
}

function valueAt(data: unknown, path: Path): unknown {
  return path.reduce((value, step, depth) => {
    if (value === undefined) return undefined;
    const wantsList = typeof step === 'number';
    if (typeof value === 'object' && value !== null && Array.isArray(value) === wantsList)
      return (value as Record<string | number, unknown>)[step];
    throw new Error(
      `${path.slice(0, depth).join('.') || 'its top level'} is not ${wantsList ? 'a list' : 'an object'}`,
    );
  }, data);
}

/** Works out an edit and writes nothing. Gives the way to save it, or null if the file is already right. */
export function prepare(file: FileEdit): (() => void) | null {
  const { path } = file;
  try {
    const bytes = readIfPresent(path);
    const before = bytes && new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
    const after = file.edit(before ?? '');
    if (after === before) return null;
    if (before === null)
      return () => {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, after, { mode: 0o600 });
      };
    accessSync(path, constants.W_OK);
    return () => {
      const [target, { mode }] = [realpathSync(path), statSync(path)];
      replaceFile(target, after);
      chmodSync(target, mode);
    };
  } catch (error) {
    throw new PtylineError(
      'conflict',
      `Cannot update ${path}: ${(error as Error).message}. It was left alone. Mend it, and run this again.`,
    );
  }
}
