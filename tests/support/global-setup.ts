import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { once } from 'node:events';

export default async function setup(project) {
  const directory = mkdtempSync(join(tmpdir(), 'ptyline-empty-'));
  const worker = new Worker(new URL('../../dist/relay/pglite.js', import.meta.url), {
    workerData: join(directory, 'database'),
  });
  await once(worker, 'message');
  worker.postMessage('close');
  await once(worker, 'message');
  await worker.terminate();
  project.provide('emptyDatabase', join(directory, 'database'));
  return () => rmSync(directory, { recursive: true, force: true });
}
