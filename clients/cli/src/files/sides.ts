import { readFileSync } from 'node:fs';
import { nameOfSource, pathFromBytes, shellWords, showPath } from '@ptyline/protocol';
import { usage } from '../invocation.ts';

/** A path on a host or profile, or with no place on this machine. */
export interface Side {
  place: string | null;
  path: string;
}

/** As scp reads it: a colon before any slash ends a place's name, so `./a:b` is a local file. */
export function sideOf(word: string): Side {
  const [, place, path] = /^([^/:]+):(.*)$/s.exec(word) ?? [];
  return place === undefined || path === undefined ? { place: null, path: word } : { place, path };
}

export function remoteSideOf(word: string): Side & { place: string } {
  const { place, path } = sideOf(word);
  if (place !== null) return { place, path };
  throw usage(
    `Write ${shellWords([word])} as HOST:PATH or PROFILE:PATH. List them with: ptyline hosts, ptyline ssh list`,
  );
}

/** Several sources can only go into a directory, which a last `/.` asks for. */
export function targetFor(sources: Side[], given: Side): Side {
  return sources.length > 1 ? { ...given, path: `${given.path || '~'}/.` } : given;
}

/** In one directory, the later of two namesakes would replace the earlier. */
export function mustDifferInName(sources: Side[]): void {
  const names = new Set<string>();
  for (const name of sources.flatMap(({ path }) => nameOfSource(path) ?? [])) {
    if (names.has(name))
      throw usage(`Two sources are named ${showPath(name)}. Give each a command and a destination of its own.`);
    names.add(name);
  }
}

/** These arguments, in order, with the bytes that are not UTF-8. Node replaces those, and only Linux has such names. */
export function exactArguments(words: string[]): string[] {
  if (process.platform !== 'linux' || !words.some((word) => word.includes('\ufffd'))) return words;
  const given = readFileSync('/proc/self/cmdline', 'latin1')
    .split('\0')
    .map((word) => Buffer.from(word, 'latin1'));
  return words.map((word) => {
    const at = word.includes('\ufffd') ? given.findIndex((bytes) => bytes.toString() === word) : -1;
    const [bytes] = at < 0 ? [] : given.splice(at, 1);
    return bytes ? pathFromBytes(bytes) : word;
  });
}
