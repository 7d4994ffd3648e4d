import { joinPath, toPtylineError, type PtylineError, type Step, type StepName } from '@ptyline/protocol';
import type { Context } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { auditFiles, type AuditedFile } from '../audit.ts';
import type { Place } from '../places.ts';

interface Subject {
  place: Place;
  action: 'file.upload' | 'file.download';
  root: string;
}

/** What the audit log has of one end of a transfer. Sizes and hashes are the host's. */
export class Trail {
  readonly root: string;
  readonly #relay: Relay;
  readonly #context: Context;
  readonly #subject: Subject;
  /** Where each download of only a range starts. */
  readonly #ranges = new Map<string, number>();
  /** The file that is half way, and how far. */
  #half: { path: string; size: number } | null = null;
  #announced = false;
  #under = false;

  constructor(relay: Relay, context: Context, subject: Subject) {
    [this.#relay, this.#context, this.#subject, this.root] = [relay, context, subject, subject.root];
  }

  async note(name: StepName, input: object, output: object): Promise<void> {
    if (name === 'want')
      for (const { path, range } of (input as Step<'want', 'input'>).wants)
        if (range) this.#ranges.set(path, range.offset);
    if (name === 'offer') await this.#offered(input as Step<'offer', 'input'>, output as Step<'offer', 'output'>);
    if (name === 'read') await this.#sent(output as Step<'read', 'output'>);
    if (name === 'write') await this.#received(input as Step<'write', 'input'>, output as Step<'write', 'output'>);
  }

  /** Nothing is said of a transfer that was refused before it moved anything. */
  unfinished({ message: reason }: PtylineError): void {
    if (!this.#under) return;
    const file = { path: '', ...this.#half, of: this.#subject.action, reason };
    this.#record('transfer.unfinished', [file]).catch((error: unknown) =>
      this.#relay.logger.error({ reason: toPtylineError(error).message }, 'an unfinished transfer was not audited'),
    );
  }

  async #offered({ entries }: Step<'offer', 'input'>, { failures }: Step<'offer', 'output'>): Promise<void> {
    const failed = new Set(failures.map(({ path }) => path));
    const made = entries.flatMap((entry): AuditedFile[] => {
      if (failed.has(entry.path)) return [];
      if (entry.kind === 'symlink') return [{ path: entry.path, symlink: entry.target }];
      return entry.kind === 'directory' && entry.path === '' ? [{ path: '', directory: true }] : [];
    });
    await this.#record(this.#subject.action, made);
  }

  async #sent({ parts }: Step<'read', 'output'>): Promise<void> {
    const [whole, failed]: [AuditedFile[], AuditedFile[]] = [[], []];
    for (const { path, offset, length, sha256, error } of parts) {
      const from = this.#ranges.get(path);
      if (sha256) whole.push({ path, size: offset + length - (from ?? 0), sha256, offset: from });
      if (error && offset > 0) failed.push({ path, size: offset, reason: error.message });
    }
    await this.#moved(parts, whole, failed);
  }

  async #received({ parts }: Step<'write', 'input'>, { written, failures }: Step<'write', 'output'>): Promise<void> {
    await this.#moved(
      parts,
      written,
      failures.map(({ path, error }) => ({ path, reason: error.message })),
    );
  }

  async #moved(parts: Step<'write', 'input'>['parts'], whole: AuditedFile[], failed: AuditedFile[]): Promise<void> {
    const [last, of] = [parts.at(-1), this.#subject.action];
    if (!last) return;
    const half = (last.sha256 ?? last.error) ? null : { path: last.path, size: last.offset + last.length };
    // A single file that has ended, either way, leaves nothing more to say.
    [this.#half, this.#under] = [half, last.path !== '' || (half !== null && failed.length === 0)];
    // If the relay dies, this row is the only trace of a file that was half way.
    const first = half !== null && !this.#announced;
    this.#announced ||= first;
    await Promise.all([
      this.#record('transfer.begin', first ? [{ path: '', of }] : []),
      this.#record(of, whole),
      this.#record(
        'transfer.unfinished',
        failed.map((file) => ({ ...file, of })),
      ),
    ]);
  }

  #record(action: string, files: AuditedFile[]): Promise<void> {
    const rows = files.map((file) => ({ ...file, path: joinPath(this.root, file.path) }));
    return auditFiles(this.#relay, this.#context, action, rows, this.#subject.place);
  }
}
