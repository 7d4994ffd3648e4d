import { upload } from '@ptyline/client';
import {
  COPY_ADVICE,
  hasCode,
  joinPath,
  PtylineError,
  showPath,
  toPtylineError,
  type TransferProgress,
} from '@ptyline/protocol';
import { RELAY_URL } from '../address.ts';
import { withHostKey } from '../ssh/host-key.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { counted } from '../wording.ts';
import { sizeOf, type Chosen } from './chosen.ts';
import { settleNames, type Settled } from './clashes.ts';
import type { Place } from './place.ts';
import { uploadsOf } from './uploads.ts';

/** How long one that went well stays in the list. */
const DONE_MS = 4000;

const total = (items: Chosen[]): number => items.reduce((sum, each) => sum + sizeOf(each), 0);

function describeFailure(error: unknown): string {
  const { message } = toPtylineError(error);
  return Object.values(COPY_ADVICE).reduce((text, advice) => text.replace(` ${advice}.`, ''), message);
}

/** What a person chose or dropped in one go, on its way into a directory. */
export class Upload {
  state = $state<'running' | 'stopped' | 'done'>('running');
  /** Null until the names are settled. */
  progress = $state.raw<TransferProgress | null>(null);
  /** Why it has stopped, or what was left out. */
  problems = $state.raw<string[]>([]);
  /** The paths of what has arrived. */
  readonly arrived: string[] = [];
  readonly place: Place;
  /** Absolute, once the place has answered. */
  directory: string;
  /** The latest try is over, and has tidied up. */
  over = Promise.resolve();
  readonly #relay: Relay;
  readonly #ondone: ((paths: string[]) => void) | undefined;
  readonly #cancelled = new AbortController();
  readonly #leftOut: string[] = [];
  #chosen = $state.raw<Chosen[]>([]);
  #left: Settled[] | null = null;
  #sent = 0;

  constructor(relay: Relay, place: Place, directory: string, chosen: Chosen[], ondone?: (paths: string[]) => void) {
    [this.#relay, this.place, this.directory, this.#chosen, this.#ondone] = [relay, place, directory, chosen, ondone];
    uploadsOf(relay).add(this);
    this.run();
  }

  get label(): string {
    const [first, second] = this.#chosen;
    return first && !second ? showPath(first.name) : counted(this.#chosen.length, 'item');
  }

  /** Also goes on from where it stopped. */
  run(): void {
    this.over = this.#try();
  }

  /** Cancels it if it is running. What has arrived whole stays. */
  dismiss(): void {
    this.#cancelled.abort();
    uploadsOf(this.#relay).delete(this);
  }

  async #try(): Promise<void> {
    const hold = (event: Event): void => event.preventDefault();
    [this.state, this.problems] = ['running', []];
    addEventListener('beforeunload', hold);
    try {
      const left = (this.#left ??= await this.#settle());
      if (!left?.length) return this.dismiss();
      for (let next; (next = left[0]); left.shift()) await this.#send(next, total(left));
      [this.state, this.problems] = ['done', this.#leftOut];
      if (this.problems.length === 0) setTimeout(() => this.dismiss(), DONE_MS);
      if (this.arrived.length > 0) this.#ondone?.(this.arrived);
    } catch (error) {
      [this.state, this.problems] = ['stopped', [...this.#leftOut, describeFailure(error)]];
    } finally {
      removeEventListener('beforeunload', hold);
    }
  }

  async #settle(): Promise<Settled[] | null> {
    const { client } = this.#relay;
    const look = () => client.call('file.stat', { ...this.place.ref, path: this.directory, follow: true });
    this.directory = (await withHostKey(client, look)).path;
    const settled = await settleNames(client, this.place, this.directory, this.#chosen);
    this.#chosen = [...(settled ?? [])];
    return settled;
  }

  /** `unsent` is the size of this one and those after it. */
  async #send(item: Settled, unsent: number): Promise<void> {
    const { name, content, force } = item;
    const link = { url: RELAY_URL, client: this.#relay.client };
    const progress = (now: TransferProgress): void =>
      void (this.progress = { ...now, bytes: this.#sent + now.bytes, totalBytes: this.#sent + unsent });
    try {
      const target = { ...this.place.ref, path: this.directory, name, force };
      const { failures } = await upload(link, target, content, { progress, signal: this.#cancelled.signal });
      // Once there is room, a folder goes on with what is missing.
      const full = failures.find(({ error }) => error.code === 'disk_full');
      if (full) throw PtylineError.from(full.error);
      this.#leftOut.push(...failures.map(({ error }) => describeFailure(PtylineError.from(error))));
      this.arrived.push(joinPath(this.directory, name));
    } catch (error) {
      // These are about this one name, and no repeat would mend them.
      if (this.#cancelled.signal.aborted || !hasCode(error, 'conflict', 'invalid_input', 'too_large')) throw error;
      this.#leftOut.push(describeFailure(error));
    }
    this.#sent += sizeOf(item);
  }
}
