import type { Client } from '@ptyline/client';
import { FILES, formatBytes } from '@ptyline/protocol';
import { inert } from '@ptyline/terminal';
import type { Place } from './place.ts';

/** In bytes. More text than this is slow to lay out. */
const MOST = { text: 256 * 1024, image: 20 * 1024 * 1024 };

/** By their first bytes, read as Latin-1. None of these formats can hold a script, as SVG can. */
const RASTERS = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
  'image/avif': /^.{4}ftypavi[fs]/s,
  'image/bmp': /^BM.{4}\0{4}/s,
};

/** `image` is a data URL. `note` says what is not shown. */
export interface Preview {
  size: number;
  text?: string;
  image?: string;
  note?: string | undefined;
}

export async function previewOf(client: Client, { ref }: Place, path: string, signal: AbortSignal): Promise<Preview> {
  let piece = await client.call('file.read', { ...ref, path, length: MOST.text });
  const { size } = piece;
  if (piece.length === 0) return { size, note: 'This file is empty.' };
  if (piece.encoding === 'utf8') {
    const text = piece.data.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, inert);
    return { size, text, note: piece.next === null ? undefined : `This is the first ${formatBytes(MOST.text)}.` };
  }
  let bytes = atob(piece.data);
  const [type] = Object.entries(RASTERS).find(([, start]) => start.test(bytes)) ?? [];
  if (!type) return { size, note: 'Only UTF-8 text and raster images have a preview.' };
  while (piece.next !== null) {
    if (piece.size > MOST.image || bytes.length > MOST.image)
      return { size, note: `An image over ${formatBytes(MOST.image)} has no preview.` };
    signal.throwIfAborted();
    const rest = { offset: piece.next, length: FILES.piece.most, encoding: 'base64' } as const;
    piece = await client.call('file.read', { ...ref, path, ...rest });
    bytes += atob(piece.data);
  }
  return { size, image: `data:${type};base64,${btoa(bytes)}` };
}
