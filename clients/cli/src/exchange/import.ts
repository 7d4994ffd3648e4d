import { open } from 'node:fs/promises';
import { parse } from 'node:path';
import type { Readable } from 'node:stream';
import { uploadCast } from '@ptyline/client';
import { nameSchema } from '@ptyline/protocol';
import { toName } from '@ptyline/system';
import { connectRelay, keyOf, relayOf, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { cannot } from './saving.ts';

export async function importCast(
  invocation: Invocation,
  path: string,
  { name = nameFor(path), workspace }: { name?: string; workspace?: string },
): Promise<void> {
  const file = path === '-' ? process.stdin : await openCast(path);
  // Signing in first finds a bad token, or an agent that has a person's, before anything is sent.
  const recording = await using(connectRelay(invocation), () =>
    uploadCast(relayOf(invocation), { name, workspace }, file, keyOf(invocation)),
  );
  if (recording.warnings.length > 0) invocation.note(...recording.warnings.map((warning) => `Warning: ${warning}`));
  invocation.result(
    recording,
    `Imported ${recording.name} into ${recording.workspace}. Play it with: ptyline replay ${recording.id}`,
  );
}

function nameFor(path: string): string {
  const { name } = parse(path);
  return nameSchema.safeParse(name).data ?? toName(name, 'imported');
}

async function openCast(path: string): Promise<Readable> {
  const handle = await cannot('read', path, () => open(path));
  if ((await handle.stat()).isDirectory()) throw usage(`${path} is a directory. Name a .cast file.`);
  return handle.createReadStream();
}
