import { createHash } from 'node:crypto';
import {
  joinPath,
  PtylineError,
  showPath,
  type Parsed,
  type TransferEntry,
  type TransferPart,
} from '@ptyline/protocol';
import type { FileAct } from './acts.ts';

type Entry = NonNullable<Parsed<'transfer.upload'>['promised']>[number];

/** What an upload has said that it will send. */
export class Promised {
  readonly #entries: Map<string, Entry>;

  constructor(entries: Entry[]) {
    this.#entries = new Map(entries.toSorted((a, b) => (a.path < b.path ? -1 : 1)).map((each) => [each.path, each]));
  }

  /** For its approval. A tree's hash covers the name, mode and content of all that is in it. */
  get act(): Pick<FileAct, 'content' | 'mode'> {
    const entries = [...this.#entries.values()];
    const [only] = entries;
    if (entries.length === 1 && only?.kind === 'file' && only.path === '')
      return { content: { size: only.size, sha256: only.sha256 }, mode: only.mode?.toString(8) };
    const files = entries.filter((each) => each.kind === 'file');
    const sha256 = createHash('sha256').update(JSON.stringify(entries)).digest('hex');
    const size = files.reduce((sum, file) => sum + file.size, 0);
    return { content: { files: files.length, size, sha256, listing: entries.map(describe).join('\n') } };
  }

  /** Why a step may not be passed on, if it strays. A host keeps a file only if its bytes have its last part's hash. */
  breachBy(step: object): PtylineError | null {
    const { entries = [], parts = [] } = step as { entries?: TransferEntry[]; parts?: TransferPart[] };
    const stray = entries.find((entry) => !this.#hasEntry(entry)) ?? parts.find((part) => !this.#hasPart(part));
    if (!stray) return null;
    const what = stray.path === '' ? 'What was sent' : showPath(stray.path);
    return new PtylineError('conflict', `${what} has changed since the upload was asked for. Repeat the copy.`);
  }

  #hasEntry(entry: TransferEntry): boolean {
    const [offered, promised]: Record<string, unknown>[] = [entry, this.#entries.get(entry.path) ?? {}];
    return ['kind', 'size', 'mode', 'target'].every((field) => offered?.[field] === promised?.[field]);
  }

  #hasPart({ path, offset, length, sha256 }: TransferPart): boolean {
    const file = this.#entries.get(path);
    return file?.kind === 'file' && offset + length <= file.size && (sha256 ?? file.sha256) === file.sha256;
  }
}

function describe(entry: Entry): string {
  const [mode, path] = [entry.mode?.toString(8) ?? '   ', showPath(joinPath('.', entry.path))];
  if (entry.kind === 'symlink') return `${mode} ${path} -> ${showPath(entry.target)}`;
  return entry.kind === 'file' ? `${mode} ${path} (${entry.size.toLocaleString('en-US')} B)` : `${mode} ${path}/`;
}
