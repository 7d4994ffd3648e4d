/**
 * A path is bytes. As text, each byte that is not part of valid UTF-8 is the private-use character U+10FE00 plus its
 * value. Unlike a lone surrogate, that passes through JSON, a URL and Postgres. A name that really has one of those
 * characters has it spelled as four such bytes, so every name comes back the same.
 */
const RAW = 0x10fe00;
const RAW_BYTE = /([\u{10fe80}-\u{10feff}])/u;
/** Over bytes read as Latin-1: one valid character, or else one byte. */
const CHARACTER =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[\x80-\xff]/g;
const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}\u{10fe80}-\u{10feff}]/u;
const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\', "'": "\\'" };

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const encoder = new TextEncoder();

export function pathFromBytes(bytes: Uint8Array): string {
  const text = decoder.decode(bytes);
  if (!text.includes('\ufffd') && !RAW_BYTE.test(text)) return text;
  const latin = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  return latin.replace(CHARACTER, (match) => {
    const own = Uint8Array.from(match, (each) => each.charCodeAt(0));
    const character = decoder.decode(own);
    return own.length > 1 && !RAW_BYTE.test(character)
      ? character
      : String.fromCodePoint(...Array.from(own, (byte) => RAW + byte));
  });
}

export function pathToBytes(path: string): Uint8Array {
  if (!RAW_BYTE.test(path)) return encoder.encode(path);
  const parts = path.split(RAW_BYTE);
  return Uint8Array.from(
    parts.flatMap((part, index) => (index % 2 ? [(part.codePointAt(0) ?? 0) - RAW] : [...encoder.encode(part)])),
  );
}

/** A path to print: as it is, or if any of it is hidden or could act on a terminal, as bash and zsh would read `$'…'`. */
export function showPath(path: string): string {
  if (!HIDDEN.test(path) && !/^\$'|^\s|\s$/.test(path)) return path;
  const hex = (character: string): string =>
    Array.from(pathToBytes(character), (byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
  return `$'${Array.from(path, (each) => NAMED[each] ?? (HIDDEN.test(each) ? hex(each) : each)).join('')}'`;
}

/** Whether a directory could have an entry of this name. */
export function isFileName(name: string): boolean {
  return name !== '' && name !== '.' && name !== '..' && !/[/\0]/.test(name);
}

export function joinPath(directory: string, name: string): string {
  return directory === '' || name === '' || directory.endsWith('/') ? directory + name : `${directory}/${name}`;
}

/** What a source is called in a directory. `.`, `~` and `/` have no name, so what they hold goes there itself. */
export function nameOfSource(path: string): string | undefined {
  const trimmed = path.replace(/\/+$/, '');
  const name = trimmed.slice(trimmed.lastIndexOf('/') + 1);
  return trimmed !== '~' && isFileName(name) ? name : undefined;
}
