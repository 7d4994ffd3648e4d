import type { WireChunk } from '@ptyline/protocol';
import { decodeEntries, type Entry } from './entries.ts';

export type ChunkHead = Omit<WireChunk, 'keyframe' | 'data'>;

/** Rows of scrollback in a keyframe, and in whatever plays one: as many as a resize can pull onto the tallest screen. */
export const SCROLLBACK = 500;

/** A chunk that is ready to play. */
export interface Unpacked extends ChunkHead {
  keyframe: Uint8Array | null;
  entries: Entry[];
}

export async function unpack({ keyframe, data, ...head }: WireChunk): Promise<Unpacked> {
  return {
    ...head,
    keyframe: keyframe === null ? null : await inflate(keyframe),
    entries: decodeEntries(await inflate(data), head),
  };
}

async function inflate(base64: string): Promise<Uint8Array> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
