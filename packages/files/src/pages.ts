import { joinPath, PtylineError, type FileEntry } from '@ptyline/protocol';
import { ignore } from './failures.ts';
import { inBatches, sortedEntries, statOfListed } from './listing.ts';
import { locate } from './locate.ts';
import type { Listed, Stat, Volume } from './volume.ts';

/** How long a listing waits for its next page to be asked for. */
const KEPT_FOR = 30_000;
/** The years 0 to 9999, which is all that a time can say. */
const [EARLIEST, LATEST] = [-62_167_219_200_000, 253_402_300_799_000];

export async function entryOf(volume: Volume, real: string, stat: Stat): Promise<FileEntry> {
  const { kind, size, mode } = stat;
  const modifiedAt = new Date(Math.min(LATEST, Math.max(EARLIEST, stat.modified))).toISOString();
  const entry = { name: real.slice(real.lastIndexOf('/') + 1) || '/', kind, size, mode, modifiedAt, link: null };
  if (kind !== 'symlink') return entry;
  const [target, end] = await Promise.all([
    volume.readlink(real).catch(ignore),
    locate(volume, real, true).catch(ignore),
  ]);
  const leadsTo = end?.stat?.kind ?? null;
  return { ...entry, link: { target: target ?? '', kind: leadsTo === 'symlink' ? null : leadsTo } };
}

/** One entry that cannot be looked at, such as another user's FUSE mount, must not hide the rest. */
function unknown(error: unknown): Stat {
  if (error instanceof PtylineError) throw error;
  return { kind: 'other', size: 0, mode: 0, modified: 0, owner: null, id: null };
}

export interface Page {
  entries: FileEntry[];
  total: number;
  next: string | null;
}

/** Pages of a directory. The last one that had more pages is kept, so that each of them does not read it all again. */
export class Pages {
  readonly #volume: Volume;
  #kept: { real: string; listed: Listed[]; timer: NodeJS.Timeout } | null = null;

  constructor(volume: Volume) {
    this.#volume = volume;
  }

  async page(real: string, after: string | undefined, limit: number): Promise<Page> {
    const kept = after !== undefined && this.#kept?.real === real ? this.#kept.listed : null;
    const listed = kept ?? (await sortedEntries(this.#volume, real));
    const start = after === undefined ? 0 : indexAfter(listed, after);
    const wanted = listed.slice(start, start + limit);
    const more = start + limit < listed.length;
    if (more || this.#kept?.real === real) {
      clearTimeout(this.#kept?.timer);
      this.#kept = more ? { real, listed, timer: setTimeout(() => (this.#kept = null), KEPT_FOR).unref() } : null;
    }
    const entries: FileEntry[] = [];
    for (const batch of inBatches(wanted)) {
      const described = batch.map(async (each) => {
        const stat = await statOfListed(this.#volume, real, each).catch(unknown);
        return stat ? [await entryOf(this.#volume, joinPath(real, each.name), stat)] : [];
      });
      entries.push(...(await Promise.all(described)).flat());
    }
    return { entries, total: listed.length, next: more ? (wanted.at(-1)?.name ?? null) : null };
  }
}

function indexAfter(listed: Listed[], name: string): number {
  let [low, high] = [0, listed.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((listed[middle]?.name ?? '') <= name) low = middle + 1;
    else high = middle;
  }
  return low;
}
