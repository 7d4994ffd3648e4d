import { PtylineError, type Parsed } from '@ptyline/protocol';
import { describeGap } from '@ptyline/recording';
import { renderedText } from '@ptyline/recording/making';
import { floorFor } from '../../access/floor.ts';
import { loadPrincipal } from '../../access/principal.ts';
import type { Download } from '../../context.ts';
import { findKnown, recordedOf } from '../directory.ts';
import { castOf } from './cast-writer.ts';
import { htmlOf } from './html.ts';
import { markdownOf } from './markdown.ts';
import { entriesIn, firstScreen, type Source } from './source.ts';

type Wanted = Omit<Parsed<'recording.export'>, 'recording'>;
type Parts = AsyncIterable<string | Uint8Array>;

/** Bytes that are sent between two looks at the caller's rights. */
const BLOCK = 256 * 1024;
const BYTES = 'application/octet-stream';

const FORMATS: Record<
  Wanted['format'],
  { extension: string; type: string; of(source: Source, version: number): Parts }
> = {
  cast: { extension: 'cast', type: 'application/x-asciicast', of: castOf },
  text: { extension: 'txt', type: 'text/plain; charset=utf-8', of: textOf },
  raw: { extension: 'raw', type: BYTES, of: rawOf },
  markdown: { extension: 'md', type: 'text/markdown; charset=utf-8', of: markdownOf },
  // Not as HTML, so that no browser takes it for one of the relay's own pages.
  html: { extension: 'html', type: BYTES, of: htmlOf },
};

export function filenameOf(name: string, format: Wanted['format']): string {
  return `${name}.${FORMATS[format].extension}`;
}

export function exportOf(source: Source, wanted: Wanted, signal?: AbortSignal): Download {
  const format = FORMATS[wanted.format];
  const body = guarded(source, format.of(source, wanted.version), signal);
  return { filename: filenameOf(source.session.name, wanted.format), type: format.type, body };
}

async function* textOf(source: Source): AsyncGenerator<string> {
  yield* renderedText(await firstScreen(source), entriesIn(source), (gap) => `[${describeGap(gap)}]`);
}

async function* rawOf(source: Source): AsyncGenerator<Uint8Array> {
  for await (const entries of entriesIn(source))
    yield Buffer.concat(entries.flatMap((entry) => (entry.type === 'output' ? [entry.data] : [])));
}

/** The last block is checked too: a recording that was deleted meanwhile would just seem to end. */
async function* guarded(source: Source, parts: Parts, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const block: Uint8Array[] = [];
  let size = 0;
  const release = async (): Promise<Uint8Array> => {
    await mustStillRead(source);
    size = 0;
    return Buffer.concat(block.splice(0));
  };
  for await (const part of parts) {
    if (signal?.aborted) throw new PtylineError('disconnected', 'The connection closed.');
    const bytes = typeof part === 'string' ? Buffer.from(part) : part;
    block.push(bytes);
    if ((size += bytes.length) >= BLOCK) yield await release();
  }
  yield await release();
}

/** A download outlasts its token's expiry, which a login's reaches every few minutes, but nothing else. */
async function mustStillRead({ relay, principal, session }: Source): Promise<void> {
  const caller = await loadPrincipal(relay.db, principal.credential.id, Infinity);
  const now = await recordedOf(relay.db, await findKnown(relay, caller, session.id, {}));
  if (
    now.recording.generation !== session.recording.generation ||
    floorFor(caller, now).cursor > floorFor(principal, session).cursor
  )
    throw new PtylineError('conflict', `Part of ${session.name} was erased or hidden meanwhile. Export it again.`);
}
