import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command, Run, Vouched } from '@ptyline/protocol';
import { readIfPresent, replaceFile } from '@ptyline/system';
import type { Credit, HeldSuggestion } from '../questions/suggestions.ts';
import type { Positions } from '../remote/streams.ts';

const KEPT = { commands: 1000, runs: 500 };
/** The file is written afresh once this much has been added to it. */
const MOST_APPENDED = 2 * 1024 * 1024;

export interface ShellState {
  /** The cursor of the last mark that this accounts for. */
  cursor: number;
  /** `entered`: the editor has passed a line on, and may want more. `between`: no command runs, and no prompt is up. */
  phase: 'starting' | 'off' | 'between' | 'drawing' | 'prompt' | 'entered' | 'running';
  cwd: string;
  home: string;
  /** Where the prompt ends. */
  column: number;
  /** The lines of the next command, where the shell gives them one by one. */
  text: string;
  /** Who typed last, and whether the editor may hold any of what was typed. */
  typist: Vouched | null;
  typed: boolean;
  /** Its script can put a suggestion on the line. */
  fills?: boolean;
  /** An answer on the screen has not ended. */
  answering?: boolean;
  suggestion?: HeldSuggestion | null;
}

export interface StoredCommand extends Omit<Command, 'actor' | 'suggestedBy'> {
  /** The cursor of its first mark. */
  id: number;
  actor: Vouched;
  suggestedBy?: Credit;
  /** It began while the recording was paused, so its text and directory stay out of the journal. */
  withheld?: true;
}

export interface StoredRun extends Pick<
  Run,
  'runId' | 'status' | 'command' | 'exitCode' | 'cwd' | 'endedAt' | 'reason'
> {
  actor: Vouched;
  suggestedBy?: Vouched | undefined;
  startedAt: string;
  /** Its idempotency key, and a digest of the input that came with it. */
  key: string | null;
  digest: string | null;
  /** It has a directory of its own. */
  elsewhere: boolean;
  /** The shell's editor has taken it. */
  accepted: boolean;
  offset: number | null;
  endOffset: number | null;
  cancel: { by: string; at: number } | null;
  takenOverBy: string | null;
  /** By actor: where their last read began and ended, its idempotency key, and whether it told of a takeover. */
  read: Record<string, { from: number; next: number; key: string | null; told: boolean }>;
  /** The same for the two streams of an `ssh run`. */
  streamsRead?: Record<string, { from: Positions; next: Positions }>;
}

export function newRun(
  given: Pick<StoredRun, 'runId' | 'key' | 'digest' | 'command' | 'actor' | 'cwd' | 'elsewhere' | 'suggestedBy'>,
): StoredRun {
  return {
    ...given,
    status: 'running',
    startedAt: new Date().toISOString(),
    accepted: false,
    read: {},
    exitCode: null,
    endedAt: null,
    reason: null,
    offset: null,
    endOffset: null,
    cancel: null,
    takenOverBy: null,
  };
}

/** One line of the file. It is taken whole or not at all, and adds to what earlier lines say of its run or command. */
interface Change {
  shell?: ShellState;
  command?: Partial<StoredCommand> & Pick<StoredCommand, 'id'>;
  run?: Partial<StoredRun> & Pick<StoredRun, 'runId'>;
  discarded?: string;
}

/** What a session's shell has done and was asked to do, as lines of JSON that the next host reads. */
export class Ledger {
  shell: ShellState | null = null;
  readonly commands = new Map<number, StoredCommand>();
  readonly runs = new Map<string, StoredRun>();
  readonly #path: string;
  #pending: Change[] = [];
  #appended: number;

  constructor(directory: string) {
    this.#path = join(directory, 'commands.jsonl');
    const lines = readIfPresent(this.#path)?.toString().split('\n') ?? [];
    for (const line of lines) {
      try {
        for (const change of JSON.parse(line) as Change[]) this.#apply(change);
      } catch {
        // A line that was cut short is made good from the log.
      }
    }
    this.#appended = lines.length > 0 ? Infinity : 0;
  }

  /** Takes effect at once, and reaches the disk with the next `save`. */
  change(change: Change): void {
    this.#apply(change);
    // A shell's state is whole, so only its last counts.
    if (change.shell) this.#pending = this.#pending.filter(({ shell }) => !shell);
    this.#pending.push(change);
  }

  /** For an erasure. It throws if the file cannot be written. */
  rewrite(erased: <T extends object>(entry: T) => T): void {
    for (const entry of [...this.commands.values(), ...this.runs.values()]) {
      const { command, cwd, runId, startedAt } = entry;
      Object.assign(entry, erased({ command, cwd, runId, startedAt }));
    }
    // The lines of a command that has started are not needed again.
    const entering = this.shell?.phase === 'entered';
    if (this.shell) this.shell.text = entering ? erased({ text: this.shell.text }).text : '';
    if (this.shell) this.shell.suggestion = null;
    if (this.shell || this.runs.size > 0) {
      this.#appended = Infinity;
      this.save();
    }
  }

  /** After a failure, the next call writes everything. */
  save(): void {
    const asLine = (changes: Change[]): string => `${JSON.stringify(changes)}\n`;
    const line = asLine(this.#pending.splice(0));
    const appended = this.#appended + line.length;
    this.#appended = Infinity;
    if (appended <= MOST_APPENDED) appendFileSync(this.#path, line, { mode: 0o600 });
    else {
      const everything: Change[] = [
        ...[...this.commands.values()].map((command) => ({ command })),
        ...[...this.runs.values()].map((run) => ({ run })),
        ...(this.shell ? [{ shell: this.shell }] : []),
      ];
      replaceFile(this.#path, everything.map((change) => asLine([change])).join(''), false);
    }
    this.#appended = appended <= MOST_APPENDED ? appended : 0;
  }

  #apply({ shell, command, run, discarded }: Change): void {
    if (discarded) this.runs.delete(discarded);
    if (shell) this.shell = shell;
    if (command) merge(this.commands, command.id, command, KEPT.commands);
    if (run) merge(this.runs, run.runId, run, KEPT.runs);
  }
}

/** Only an entry's first change has its actor, so the rest of one that was dropped is dropped too. */
function merge<Key, Entry extends { actor: Vouched }>(
  entries: Map<Key, Entry>,
  key: Key,
  change: Partial<Entry>,
  most: number,
): void {
  const entry = entries.get(key);
  if (entry) Object.assign(entry, change);
  else if (change.actor) entries.set(key, change as Entry);
  if (entries.size > most) entries.delete(entries.keys().next().value as Key);
}
