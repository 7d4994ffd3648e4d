import { found, type Context } from '../context.ts';
import type { Relay } from '../relay.ts';
import { change } from '../store/store.ts';
import { nameOf, targetOf, type Place } from './places.ts';

/** Rows in one statement, which takes at most 32,767 values. */
const BATCH = 500;

export interface AuditedFile {
  path: string;
  size?: number;
  sha256?: string | null;
  [detail: string]: unknown;
}

/** One row for each file, in the workspace through which the place was reached. */
export async function auditFiles(
  { db, audit }: Relay,
  context: Context,
  action: string,
  files: AuditedFile[],
  place: Place = found(context, 'place'),
): Promise<void> {
  const { host, workspace, profile } = place;
  const where = { place: nameOf(place), ...(profile && { target: targetOf(profile) }) };
  const entries = files.map((file) => ({
    actor: context.actor,
    action,
    host,
    workspace,
    details: { ...where, ...file },
  }));
  for (let at = 0; at < entries.length; at += BATCH)
    await change(db, (tx) => audit.append(tx, entries.slice(at, at + BATCH)));
}
