import {
  copy,
  queryString,
  type CopyOptions,
  type Copied,
  type Input,
  type TransferSink,
  type TransferSource,
} from '@ptyline/protocol';
import type { Client } from './client.ts';
import { endAt, type Exchange } from './steps.ts';

/** A relay's address, and a connection to it. */
export interface RelayLink {
  url: string;
  client: Client;
  /** In place of `fetch`. */
  exchange?: Exchange;
}

export type TransferOptions = Pick<CopyOptions, 'progress' | 'signal'>;

/** A file of an upload, or with no `blob` a directory. `path` is inside the directory that is uploaded. */
export interface UploadEntry {
  path: string;
  blob?: Blob;
}

export interface UploadTarget {
  place: string;
  workspace?: string | undefined;
  /** A directory, in which the upload is called `name`. Without a `name`, the upload's own path. */
  path: string;
  name?: string | undefined;
  force?: boolean | undefined;
}

export async function openDownload(relay: RelayLink, input: Input<'transfer.download'>): Promise<TransferSource> {
  return endAt(relay.url, await redialled(relay).call('transfer.download', input), relay.exchange);
}

export async function openUpload(relay: RelayLink, input: Input<'transfer.upload'>): Promise<TransferSink> {
  return endAt(relay.url, await redialled(relay).call('transfer.upload', input), relay.exchange);
}

function redialled({ client }: RelayLink): Client {
  client.persist();
  client.retryNow();
  return client;
}

/**
 * Uploads a file, or a directory's entries. It goes on by itself after a cut link, and a repeat takes up what an upload
 * that failed has left. It rejects if the file or the directory itself fails: with `conflict` if the name is taken.
 */
export async function upload(
  relay: RelayLink,
  { path, name, ...target }: UploadTarget,
  what: Blob | UploadEntry[],
  options: TransferOptions = {},
): Promise<Copied> {
  const { sendBlobs } = await import('./blobs.ts');
  const entries = Array.isArray(what) ? [{ path: '' }, ...what] : [{ path: '', blob: what }];
  // The last `.` refuses a directory that is not there.
  const into = {
    path: name === undefined ? path : `${path || '~'}/.`,
    name,
    source: JSON.stringify(['upload', path, name]),
  };
  return copy({
    ...options,
    openSource: () => Promise.resolve(sendBlobs(name ?? path, entries)),
    openSink: (terms) => openUpload(relay, { ...target, ...into, ...terms }),
  });
}

/** Where a GET gives a file as an attachment, or a directory as a ZIP archive. It takes the login cookie or a token. */
export function downloadPath({
  place,
  ...query
}: {
  place: string;
  path: string;
  workspace?: string | undefined;
}): string {
  return `/api/v1/places/${encodeURIComponent(place)}/file?${queryString({ path: query.path, workspace: query.workspace })}`;
}
