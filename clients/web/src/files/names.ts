import { isFileName, joinPath, pathFromBytes, pathToBytes, PtylineError } from '@ptyline/protocol';

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
/** A run of what a paste would drop or act on, or a person would not see; or one character that quotes cannot hold. */
const UNQUOTABLE = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u{10fe80}-\u{10feff}]+|['\\!])/u;

/** The inverse of `showPath`, so that a field of one line can hold any name. */
export function readShown(text: string): string {
  const [, quoted] = /^\$'(.*)'$/s.exec(text.trim()) ?? [];
  if (quoted === undefined) return text.trim();
  return quoted.replace(/(?:\\x[\da-f]{2})+|\\(.)/gi, (match, escaped?: string) =>
    escaped
      ? (ESCAPES[escaped] ?? escaped)
      : pathFromBytes(Uint8Array.from(match.split('\\x').slice(1), (hex) => parseInt(hex, 16))),
  );
}

export function readName(text: string): string {
  const name = readShown(text);
  if (isFileName(name)) return name;
  throw new PtylineError('invalid_input', 'A name cannot be empty, "." or "..", or have a slash in it.');
}

/** A path as someone types or pastes it while they look at `directory`. */
export function readPath(text: string, directory: string): string {
  const path = /^(['"])([/~].*)\1$/.exec(text.trim())?.[2] ?? readShown(text);
  return /^(\/|~$|~\/)/.test(path) ? path : joinPath(directory, path);
}

/** Of an absolute path. The root is its own directory. */
export function splitPath(path: string): { directory: string; name: string } {
  const slash = path.lastIndexOf('/');
  return { directory: path.slice(0, slash) || '/', name: path.slice(slash + 1) };
}

/** As in "site-2.tar.gz". */
export function numbered(name: string, number: number): string {
  return name.replace(/(?<=.)(\.tar)?(\.[^.]*)?$/s, (extension) => `-${number}${extension}`);
}

/**
 * An absolute path as one word with no control character in it. sh, bash, zsh and fish read it alike, since one may be
 * running inside another. Only their escapes for hidden characters differ, and in the wrong shell those run nothing.
 */
export function quotePath(path: string, shell: string): string {
  if (/^\/[\w./-]*$/.test(path)) return path;
  const word = (part: string, index: number): string => {
    if (index % 2 === 0) return part && `'${part}'`;
    if (/^['\\!]$/.test(part)) return `\\${part}`;
    const bytes = Array.from(pathToBytes(part), (byte) => byte.toString(16).padStart(2, '0'));
    return shell === 'fish' ? `\\X${bytes.join('\\X')}` : `$'\\x${bytes.join('\\x')}'`;
  };
  return path.split(UNQUOTABLE).map(word).join('');
}
