import type { Client } from '@ptyline/client';
import { FILES, hasCode, joinPath, toPtylineError, type FileEntry } from '@ptyline/protocol';
import { withHostKey } from '../ssh/host-key.ts';
import { isFolder } from './disk.ts';
import { splitPath } from './names.ts';
import type { Place } from './place.ts';

/** Of one directory. They are sorted and filtered in the page. */
const MOST_ENTRIES = 50_000;

const collator = new Intl.Collator(undefined, { numeric: true });
const inOrder = (a: FileEntry, b: FileEntry): number =>
  Number(isFolder(b)) - Number(isFolder(a)) || collator.compare(a.name, b.name);

/** The directory that a person is looking at. If another cannot be opened, it stays. */
export class Folder {
  /** Absolute, and empty until one has opened. */
  path = $state('');
  entries = $state.raw<FileEntry[]>([]);
  /** More than `entries` while they load, and in a directory that is too large. */
  total = $state(0);
  loading = $state(false);
  error = $state<string | null>(null);
  filter = $state('');
  /** The name of the entry that the keyboard is at. */
  current = $state('');
  /** The name of the file that is being previewed. */
  previewed = $state<string | null>(null);
  readonly shown = $derived.by(() => {
    const wanted = this.filter.trim().toLowerCase();
    return wanted ? this.entries.filter(({ name }) => name.toLowerCase().includes(wanted)) : this.entries;
  });
  readonly client: Client;
  readonly place: Place;
  #turn = 0;
  #asked = '';

  constructor(client: Client, place: Place) {
    this.client = client;
    this.place = place;
  }

  pathOf(name: string): string {
    return joinPath(this.path, name);
  }

  /** Goes to a directory, and to its entry `current`. A file's path opens its directory and previews it. */
  async open(path: string, current?: string): Promise<void> {
    const turn = ++this.#turn;
    [this.#asked, this.loading, this.error] = [path, true, null];
    try {
      await withHostKey(this.client, () => this.#load(turn, path, current)).catch(async (error: unknown) => {
        if (!hasCode(error, 'conflict')) throw error;
        const file = await this.client.call('file.stat', { ...this.place.ref, path, follow: true });
        const { directory, name } = splitPath(file.path);
        await this.#load(turn, directory, name);
        if (turn === this.#turn) this.previewed = name;
      });
    } catch (error) {
      if (turn === this.#turn) this.error = toPtylineError(error).message;
    }
    if (turn === this.#turn) this.loading = false;
  }

  enter(entry: FileEntry): void {
    this.current = entry.name;
    if (isFolder(entry)) void this.open(this.pathOf(entry.name));
    else this.previewed = entry.name;
  }

  up(): void {
    const { directory, name } = splitPath(this.path);
    if (name) void this.open(directory, name);
  }

  refresh(current?: string): Promise<void> {
    return this.open(this.path || this.#asked, current);
  }

  /** Lists it again, unless the person is elsewhere or on their way there. */
  changed(directory: string, current?: string): void {
    if (directory === (this.loading ? this.#asked : this.path)) void this.open(directory, current);
  }

  retry(): Promise<void> {
    return this.open(this.#asked);
  }

  /** Lets go of a directory that is still loading. */
  close(): void {
    this.#turn++;
  }

  async #load(turn: number, path: string, current: string | undefined): Promise<void> {
    const entries: FileEntry[] = [];
    for (let after: string | undefined; ;) {
      const page = await this.client.call('file.list', { ...this.place.ref, path, after, limit: FILES.page.most });
      if (turn !== this.#turn) return;
      entries.push(...page.entries);
      const [moved, last] = [page.path !== this.path, page.next === null || entries.length >= MOST_ENTRIES];
      if (moved) [this.path, this.filter, this.current] = [page.path, '', ''];
      if (moved || (last && !entries.some(({ name }) => name === this.previewed))) this.previewed = null;
      if (moved || last) this.entries = entries.toSorted(inOrder);
      if (moved || last) this.total = page.next === null ? entries.length : page.total;
      if (last) break;
      after = page.next ?? undefined;
    }
    if (current === undefined) return;
    this.current = current;
    if (!this.shown.some(({ name }) => name === current)) this.filter = '';
  }
}
