import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { PtylineError, type ConfigHost } from '@ptyline/protocol';

const LONGEST_FILE = 8 * 1024 * 1024;
const LONGEST_VALUE = 255;
const SHOWN: Record<string, 'hostName' | 'user' | 'port'> = { hostname: 'hostName', user: 'user', port: 'port' };

/** A line as ssh splits it: a keyword, an optional `=`, and words with quotes and escapes, up to a comment. */
function parseLine(line: string): { keyword: string; words: string[] } {
  const [, keyword = '', rest = ''] = /^\s*"?(\w+)"?(?:\s*=\s*|\s+)(.*)/s.exec(line) ?? [];
  const words = rest.match(/(?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s"'\\])+/g) ?? [];
  const comment = words.findIndex((each) => each.startsWith('#'));
  const unquote = (text: string): string =>
    text.replace(/\\(["'\\ ])|"((?:\\.|[^"\\])*)"|'([^']*)'/g, (_all, ...parts: (string | undefined)[]) =>
      String(parts[0] ?? parts[1] ?? parts[2]),
    );
  return { keyword: keyword.toLowerCase(), words: words.slice(0, comment < 0 ? undefined : comment).map(unquote) };
}

function matcher(glob: string): RegExp {
  const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  const source = glob.replace(/\[(!?)([^\]]+)\]|\*+|[^]/gu, (piece, not?: string, set?: string) => {
    if (set === undefined) return piece.startsWith('*') ? '.*' : piece === '?' ? '.' : literal(piece);
    // A range that runs backwards is empty to glob(3), and an error to RegExp.
    const ranges = set.replace(/(.)-(.)/g, (range, from: string, to: string) => (from > to ? '' : range));
    return `[${not ? '^' : ''}${literal(ranges)}]`;
  });
  return new RegExp(`^${source}$`);
}

/** The paths that glob(3) gives, in its order. */
async function expand(pattern: string): Promise<string[]> {
  let paths = ['/'];
  for (const part of resolve(homedir(), '.ssh', pattern.replace(/^~(?=\/|$)/, homedir)).split('/')) {
    const wanted = matcher(part);
    const matches = async (directory: string): Promise<string[]> =>
      (await readdir(directory).catch(() => []))
        .filter((name) => wanted.test(name) && (part.startsWith('.') || !name.startsWith('.')))
        .sort();
    const found = paths.map(async (directory) =>
      (/[*?[]/.test(part) ? await matches(directory) : [part]).map((name) => join(directory, name)),
    );
    paths = (await Promise.all(found)).flat();
  }
  return paths;
}

/** Null for what is missing or no file, which ssh passes over too. */
async function readConfig(path: string): Promise<{ real: string; text: string } | null> {
  const refuse = (why: string): PtylineError => new PtylineError('ssh_failed', `The host cannot read ${path}: ${why}.`);
  const stats = await stat(path).catch(() => null);
  if (!stats?.isFile()) return null;
  if (stats.size > LONGEST_FILE) throw refuse('it is over 8 MiB');
  const text = await readFile(path, 'utf8').catch(() => Promise.reject(refuse('permission denied')));
  if (text.includes('\0')) throw refuse('it is not UTF-8 text. Save it as that');
  return { real: await realpath(path), text };
}

/** The servers that a config and its includes name. It is only read: ssh would run each `Match exec`. */
export async function listHosts(file: string): Promise<ConfigHost[]> {
  const hosts = new Map<string, ConfigHost>();
  const seen = new Set<string>();

  async function read(path: string, block: ConfigHost[]): Promise<void> {
    const config = await readConfig(path);
    if (!config || seen.has(config.real)) return;
    seen.add(config.real);
    for (const line of config.text.split(/[\r\n]+/)) {
      const { keyword, words } = parseLine(line);
      if (keyword === 'match') block = [];
      else if (keyword === 'host')
        block = words
          .filter((alias) => /^[^*?!]+$/.test(alias) && alias.length <= LONGEST_VALUE && !words.includes(`!${alias}`))
          .map((alias) => {
            const host = hosts.get(alias) ?? { alias, hostName: null, user: null, port: null };
            hosts.set(alias, host);
            return host;
          });
      else if (keyword === 'include')
        for (const pattern of words) for (const included of await expand(pattern)) await read(included, block);
      const field = Object.hasOwn(SHOWN, keyword) && SHOWN[keyword];
      if (field) for (const host of block) host[field] ??= words[0]?.slice(0, LONGEST_VALUE) ?? null;
    }
  }

  await read(file, []);
  return [...hosts.values()];
}
