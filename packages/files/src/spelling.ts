import { pathFromBytes, pathToBytes } from '@ptyline/protocol';

/** False for nearly every path, which then needs no converting. Raw bytes are surrogate pairs in a string. */
export const hasRawBytes = (path: string): boolean => /[\ud800-\udfff]/.test(path);

/** The same bytes can be spelled as text in more than one way, and paths are compared as text. */
export const canonical = (path: string): string => (hasRawBytes(path) ? pathFromBytes(pathToBytes(path)) : path);
