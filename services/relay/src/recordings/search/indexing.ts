import type { Made } from '@ptyline/recording/making';
import type { Db } from '../../store/store.ts';

/** Puts a chunk's text into the index. The chunk's row is there, and deleting it deletes the text. */
export async function indexChunk(_tx: Db, _recordingId: string, _chunk: Made): Promise<void> {
  // UNBUILT
}
