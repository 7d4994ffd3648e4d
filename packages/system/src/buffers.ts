import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** More than a transfer has in flight, so that few buffers live through two collections and grow old. */
const COLLECTED_EVERY = 8 * 1024 * 1024;

let collect: ((options: { type: 'minor' }) => void) | undefined;
let passed = 0;

/**
 * Call it with the bytes that a stream has passed on. Their buffers are outside the heap, so they bring on no minor
 * collection, and V8 marks the whole heap for every 64 MB of them. That costs more than moving them does.
 */
export function releaseBuffers(bytes: number): void {
  if ((passed += bytes) < COLLECTED_EVERY) return;
  passed = 0;
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as NonNullable<typeof collect>;
  }
  collect({ type: 'minor' });
}
