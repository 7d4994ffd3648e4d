import type { RecordingTerms, SessionReport } from '@ptyline/protocol';
import { LogReader } from '../log/reader.ts';
import type { Exit } from '../log/records.ts';
import { listSegments } from '../log/segments.ts';
import type { Stored } from '../session/store.ts';
import type { Job, Progress, Tip } from './job.ts';
import { covering, pastStretches, type Stretch } from './stretches.ts';

/** Past this many, the oldest two become one, which withholds what was between them. */
const MOST_STRETCHES = 1000;

/** Clocks that seem to differ by fewer milliseconds are taken to agree, since a link's delay is measured no better. */
const SAME_CLOCK = 500;

/** What a host stores about a session's recording. */
export interface Keeping {
  stretches: Stretch[];
  /** What a relay has said. `at` is on its clock. */
  told: { by: string | null; at: number; committed: number; finished: boolean };
  /** Digests of the steps that began in a pause and have not ended. */
  steps: string[];
}

/** A session, running or stopped, as far as its recording goes. */
export interface Source {
  stored: Stored;
  directory: string;
  /** False if no relay will take it. */
  shared(): boolean;
  /** The end of the log, short of its exit record, and the exit once no more will be written. */
  tip(): Tip;
  exit(): Exit | null;
  /** `stored` has changed, in a way that shows. */
  changed(): void;
  /** The relay has more of the log, or all that it wants. */
  freed(): void;
}

/** Which parts of one session's log are to be recorded, and how far the relay has them. */
export class Spool {
  /** Called when there may be more to upload. */
  grew: () => void = () => undefined;
  /** It is replaced when the session is stopped. */
  source: Source;
  /** How far the log has been read for the relay. Null until it has given its terms on the present link. */
  #read: number | null = null;
  #revision = 0;

  constructor(source: Source) {
    this.source = source;
  }

  get id(): string {
    return this.source.stored.id;
  }

  get keeping(): Keeping {
    const { stored } = this.source;
    const told = { by: stored.sharedAs, at: 0, committed: 0, finished: false };
    stored.recording ??= { stretches: [], told, steps: [] };
    if (stored.recording.told.by !== stored.sharedAs) stored.recording.told = told;
    return stored.recording;
  }

  get state(): SessionReport['recording'] {
    if (this.#open('paused')) return 'paused';
    if (!this.source.shared() || (this.keeping.told.finished && !this.source.exit())) return 'off';
    return this.#open('off', 'full')?.cause ?? 'on';
  }

  /** No relay wants any more of the log. */
  get finished(): boolean {
    const { stretches, told } = this.keeping;
    if (!this.source.shared() || told.finished) return true;
    return (
      this.source.exit() !== null && told.committed === 0 && pastStretches(stretches, 0) >= this.source.tip().cursor
    );
  }

  /** The log before this cursor is not needed for the recording. */
  get keepFrom(): number {
    const { stretches, told } = this.keeping;
    const needless = stretches.filter(({ to }) => to === null || to.cols !== undefined);
    return this.finished ? Infinity : pastStretches(needless, told.committed);
  }

  get heard(): boolean {
    return this.#read !== null;
  }

  /** Cursor positions that wait to be uploaded. The end of a session or of a run of output counts as one. */
  get backlog(): number {
    if (this.#read === null || this.finished) return 0;
    const { tip, next } = this.#reach();
    if (typeof next === 'object') return Math.max(1, tip.cursor - this.#read);
    return Math.max(0, tip.cursor - (next === 'stretch' ? this.keeping.told.committed : this.#read));
  }

  pausedAt(cursor: number): boolean {
    const pauses = this.keeping.stretches.filter(({ cause }) => cause === 'paused');
    return covering(pauses, cursor) !== undefined;
  }

  /** From the tip on. False if that is how it was already. */
  setPaused(paused: boolean): boolean {
    const pause = this.#open('paused');
    if (paused === (pause !== undefined)) return false;
    if (pause) this.#end(pause);
    else this.#withhold({ cause: 'paused', from: this.source.tip().cursor, time: Date.now(), to: null });
    return true;
  }

  /** `age` is how long ago the relay gave them. */
  hear({ state, committed, stored, finished, lapses, now }: RecordingTerms, age: number): void {
    const { told } = this.keeping;
    const [before, refusal] = [JSON.stringify([this.state, this.keeping.stretches]), this.#open('off', 'full')];
    if (this.#read === null) [this.#read, told.committed, told.finished] = [stored, committed, finished];
    told.finished ||= finished;
    const measured = Math.round(Date.now() - age - now);
    const ahead = Math.abs(measured) < SAME_CLOCK ? 0 : measured;
    for (const { from, to } of refusal ? [] : lapses.filter((lapse) => lapse.to > told.at))
      this.#withholdBetween(Math.max(from, told.at) + ahead, to + ahead);
    told.at = now;
    if (refusal && refusal.cause !== state) this.#end(refusal);
    // The relay takes no more, so what it does not have yet is part of the gap.
    if (state !== 'on' && refusal?.cause !== state) this.#withhold({ cause: state, from: stored, time: 0, to: null });
    if (before !== JSON.stringify([this.state, this.keeping.stretches])) {
      this.#revision++;
      this.source.changed();
    }
    this.source.freed();
    this.grew();
  }

  /** The log has been rewritten, so no recorder that has read it may go on. */
  erased(stretch: Stretch | null): void {
    if (stretch) this.#withhold(stretch);
    this.#revision++;
  }

  /** The link has dropped. The terms may change before it is back. */
  unhear(): void {
    this.#read = null;
  }

  job(): Job {
    const { stored, directory } = this.source;
    const { tip, next } = this.#reach();
    const stretches = this.keeping.stretches.flatMap((stretch) =>
      stretch.to ? stretch : typeof next === 'object' ? { ...stretch, to: tip } : [],
    );
    const startedAt = Date.parse(stored.createdAt);
    return { id: stored.id, directory, startedAt, tip, stretches, revision: this.#revision, next };
  }

  /** Takes the outcome of a job. False if it got nowhere. */
  advance({ next }: Job, { committed, read, more }: Progress): boolean {
    const { told } = this.keeping;
    const complete = !more && typeof next === 'object';
    const advanced = complete || committed > told.committed || read > (this.#read ?? 0);
    [told.committed, told.finished] = [committed, told.finished || complete];
    if (this.#read !== null) this.#read = more ? committed : read;
    if (!more && next === 'stretch') this.source.changed();
    this.source.freed();
    return advanced;
  }

  /** How far a job may read, and what comes after that. */
  #reach(): Pick<Job, 'tip' | 'next'> {
    const [tip, exit] = [this.source.tip(), this.source.exit()];
    const open = this.keeping.stretches.filter(({ to }) => to === null).map(({ from }) => from);
    if (exit || open.length === 0) return { tip, next: exit ?? 'output' };
    return { tip: { ...tip, cursor: Math.min(tip.cursor, ...open) }, next: 'stretch' };
  }

  #open<Cause extends Stretch['cause']>(...causes: Cause[]): (Stretch & { cause: Cause }) | undefined {
    const isOpen = (stretch: Stretch): stretch is Stretch & { cause: Cause } =>
      stretch.to === null && causes.includes(stretch.cause as Cause);
    return this.keeping.stretches.find(isOpen);
  }

  #end(stretch: Stretch): void {
    const tip = this.source.tip();
    stretch.to = this.source.exit() ? tip : { ...tip, time: Date.now() };
  }

  #withholdBetween(from: number, to: number): void {
    const [log, tip] = [new LogReader(this.source.directory), this.source.tip()];
    const [start, end] = [log.positionAt(from) ?? tip, log.positionAt(to) ?? tip];
    const until = end.cursor < tip.cursor ? end : tip;
    if (start.cursor < until.cursor)
      this.#withhold({ cause: 'off', from: start.cursor, time: from, to: { ...until, time: to } });
  }

  /** A stretch is kept for as long as the log has any of it, since a relay that is restored asks for old parts again. */
  #withhold(stretch: Stretch): void {
    const { keeping } = this;
    const needed = Math.min(keeping.told.committed, listSegments(this.source.directory)[0]?.cursor ?? 0);
    const kept = keeping.stretches.filter(({ from, to }) => !to || to.cursor > Math.max(from, needed));
    const [first, second] = kept.filter(({ to }) => to).sort((a, b) => (a.to?.cursor ?? 0) - (b.to?.cursor ?? 0));
    if (kept.length >= MOST_STRETCHES && first && second) {
      Object.assign(second, { from: Math.min(first.from, second.from), time: first.time });
      kept.splice(kept.indexOf(first), 1);
    }
    keeping.stretches = [...kept, stretch];
  }
}
