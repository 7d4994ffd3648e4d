import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { momentAfter, type Entry } from '../entries.ts';
import { Masker, Masks } from './index.ts';
import { LONGEST_HELD } from './sieve.ts';

const masks = new Masks();
/** Tokens are put together here, so that no scanner takes this file for a leak. */
const body = (length: number, from = 'Zq7Kp2Xw9Lm4Tn8Rb3'): string => from.repeat(length).slice(0, length);
const stars = (length: number): string => '*'.repeat(length);
const github = `ghp_${body(36)}`;
const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  .privateKey.export({ type: 'pkcs8', format: 'pem' })
  .toString();
const pemLines = pem.trim().split('\n');

/** A number is a mark. */
function entriesOf(parts: (Uint8Array | string | number)[]): Entry[] {
  let at = { cursor: 0, offset: 0, time: 0 };
  return parts.map((part, time) => {
    const entry: Entry =
      typeof part === 'number'
        ? { ...at, time, type: 'mark' }
        : { ...at, time, type: 'output', data: Buffer.from(part) };
    at = momentAfter(entry);
    return entry;
  });
}

const textOf = (entries: Entry[]): string =>
  Buffer.concat(entries.map((entry) => ('data' in entry ? entry.data : Buffer.from('|')))).toString();

function through(entries: Entry[], using = masks): Entry[] {
  const masker = new Masker(using);
  return [...entries.flatMap((entry) => masker.push(entry)), ...masker.end()];
}

describe('the well-known shapes', () => {
  it.each([
    ['AKIA', body(16, 'Q7KP2X')],
    ['aws_secret_access_key = ', body(40)],
    ['"SecretAccessKey": "', body(40), '",'],
    ['ghs_', body(36)],
    ['github_pat_', `${body(22)}_${body(59)}`],
    ['glpat-', `${body(27)}.01.${body(9)}`, '.'],
    ['xoxb-1', `2345678901-123456789012-${body(24)}`],
    ['https://hooks.slack.com/services/', `T0000/B0000/${body(24)}`],
    ['sk_live_', body(24)],
    ['AIza', body(35)],
    ['sk-proj-', body(120)],
    ['sk-ant-', `api03-${body(95)}`],
    ['key=sk-', body(48)],
    ['_authToken=npm_', body(36)],
    ['eyJ', `${body(20)}.eyJ${body(40)}.${body(86)}`],
    ['https://relay.example.com/invite#', body(40, '9f3a')],
    ['ptyline host --code ', body(40, '9f3a')],
    ['postgres://app:', 'p@ss:w0rd', '@db.example.com/app'],
    ['curl -H "Authorization: Bearer ', body(12), '"'],
  ])('masks what follows %s', (before, secret, after = '') => {
    expect(masks.apply(`a ${before}${secret}${after} b`)).toBe(`a ${before}${stars(secret.length)}${after} b`);
  });

  it('leaves hashes, ids, paths and placeholders', () => {
    const text = [
      `commit ${body(40, '9f3a')} sha256:${body(64, '9f3a')} 123e4567-e89b-12d3-a456-426614174000`,
      `/var/lib/task-${body(40)}/npm_config_cache sk-learn-is-a-library-with-a-rather-long-name`,
      'https://example.com:8080/a@b ssh://git@example.com:22/x https://ci:${TOKEN}@example.com',
      `Authorization: Bearer $TOKEN  sha512-${body(86)}== é漢😀`,
      `${pemLines[0]} is how a key begins\nand\nthis\nis\nnone ${body(64)}`,
    ].join('\n');
    expect(masks.apply(text)).toBe(text);
  });

  it.each([
    ['whole', pemLines.join('\r\n')],
    ['cut off', pemLines.slice(0, 3).join('\r\n')],
    ['in a diff', pemLines.map((line) => `\x1b[31m-${line}\x1b[m`).join('\r\n')],
    ['in a log', pemLines.map((line) => `2026-01-02 web-1 | ${line}`).join('\n')],
    ['in JSON', JSON.stringify({ key: pem })],
    ['on one line', pemLines.join(' ')],
  ])('masks a private key %s', (_, text) => {
    const masked = masks.apply(`${text}\r\n$ ls\r\n`);
    for (const line of pemLines.slice(1, -1)) expect(masked).not.toContain(line.slice(0, 8));
    expect(masked).toContain(pemLines[0]);
    expect(masked.endsWith('\r\n$ ls\r\n')).toBe(true);
  });
});

describe("a workspace's patterns", () => {
  it.each([
    ['corp-\\d{4}', 'corp-12 corp-1234.', 'corp-12 *********.'],
    ['(?i)pin: (?<secret>\\d+)', 'PIN: 1234 ok', 'PIN: **** ok'],
    ['^pw=[^ ]+$', 'pw=a b\r\npw=ab\r\nxpw=c', 'pw=a b\r\n*****\r\nxpw=c'],
    ['\\bcat\\b', 'cat concat cats', '*** concat cats'],
    ['pä[ßs]+', 'a päß b', 'a ***** b'],
    ['\\d+', '\x1b[31m7\x1b]0;8\x07', '\x1b[31m*\x1b]0;*\x07'],
  ])('masks %s', (pattern, text, masked) => {
    expect(new Masks([pattern]).apply(text)).toBe(masked);
  });

  it.each([
    ['a*', 'matches an empty text'],
    ['\\b|x', 'matches an empty text'],
    ['(a', 'not a regular expression'],
    ['(a)\\1', 'refers back'],
    ['a(?=b)', 'looks ahead'],
    ['a.*?b', 'lazy'],
    ['((a{100}){100}){100}', 'repeats too much'],
    ['\\w{3000}', 'slow every session'],
  ])('refuses %s', (pattern, why) => {
    expect(() => new Masks([pattern])).toThrow(why);
  });

  it('gets through what would keep a backtracking engine for ever', () => {
    const line = `${'a'.repeat(20_000)}!`;
    expect(new Masks(['(a+)+b', '(a|aa)+$', 'a.*c']).apply(line)).toBe(line);
  });
});

describe('a stream', () => {
  const [head, tail] = [github.slice(0, 20), github.slice(20)];
  it.each([
    ['colour', '\x1b[01;31m\x1b[K'],
    ["readline's wrap", ' \r'],
    ["zsh's wrap", ` \r\x1b[K${tail[0]}\r`],
    ['a key that was rubbed out', `${tail[0]}\b \b`],
    ['a redraw', `\x1b[20D${head}`],
    ['a link', '\x1b]8;;file:///a\x1b\\'],
  ])('is masked across %s', (_, between) => {
    const keys = [...`${head}${between}${tail}\r\n`];
    for (const using of [masks, new Masks(null, [github])]) {
      const masked = textOf(through(entriesOf(keys), using));
      expect(masked.endsWith(`${stars(tail.length)}\r\n`)).toBe(true);
      expect(masked.slice(4, 20)).toBe(stars(16));
      expect(masked.match(/\x1b\[[\d;]*\w|\x1b\].*\\|[\r\b]/g)).toEqual(
        keys.join('').match(/\x1b\[[\d;]*\w|\x1b\].*\\|[\r\b]/g),
      );
    }
  });

  it('is masked across marks, and in titles and links', () => {
    const link = (token: string): string => `\x1b]0;${token}\x07\x1b]8;id=1;https://example.com/?t=${token}\x1b\\`;
    expect(textOf(through(entriesOf([head, 0, tail, ` ${link(github)}`])))).toBe(
      `ghp_${stars(16)}|${stars(20)} ${link(`ghp_${stars(36)}`)}`,
    );
  });

  it('holds back only a word, and shows the start of a secret masked', () => {
    const masker = new Masker(masks);
    expect(textOf(entriesOf(['done\r\n$ git -C . ', head]).flatMap((entry) => masker.push(entry)))).toBe(
      'done\r\n$ git -C . ',
    );
    expect(textOf(masker.held())).toBe(`ghp_${stars(16)}`);
    const endless = entriesOf([body(5 * LONGEST_HELD + 7)]);
    expect(textOf(endless.flatMap((entry) => new Masker(masks).push(entry)))).toHaveLength(5 * LONGEST_HELD);
  });

  it('masks the start of a secret before a gap', () => {
    const to = { cursor: 99, offset: 99, time: 1 };
    const gap: Entry = {
      type: 'gap',
      cursor: 20,
      offset: 20,
      time: 1,
      cause: 'paused',
      reason: '',
      cols: 80,
      rows: 24,
      to,
    };
    expect(textOf(through([...entriesOf([head]), gap]))).toBe(`ghp_${stars(16)}|`);
  });

  it('is the same however it is cut, and whenever a new masker takes over', () => {
    const own = new Masks(['^pin \\d+', 'é+x\\b']);
    const pieces = [
      head,
      tail,
      github,
      ...pemLines,
      pem,
      'pin 12',
      'éé',
      'x',
      ' ',
      '\r',
      '\r\n',
      '\b',
      '\x1b',
      '\x1b[1m',
    ];
    const more = ['\x1b]0;', '\x07', '\x1b\\', 'a://u:p', '@', '😀', body(LONGEST_HELD / 2)];
    const stream = fc.array(fc.constantFrom(...pieces, ...more), { maxLength: 30, size: 'max' });
    const cuts = fc.array(
      fc.tuple(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 200 })), fc.boolean()),
      { maxLength: 200, size: 'max' },
    );
    fc.assert(
      fc.property(stream, cuts, fc.boolean(), (texts, steps, plain) => {
        const using = plain ? masks : own;
        const bytes = Buffer.from(texts.join(''));
        let at = 0;
        const parts = [...steps.map(([length]) => bytes.subarray(at, (at += length))), bytes.subarray(at)];
        const entries = entriesOf(parts.filter(({ length }) => length > 0));
        const given: Entry[] = [];
        let masker = new Masker(using);
        for (const [index, entry] of entries.entries()) {
          given.push(...masker.push(entry));
          if (!steps[index]?.[1]) continue;
          const last = given.at(-1);
          const from = last ? momentAfter(last).cursor : 0;
          masker = new Masker(using);
          const data = bytes.subarray(from, momentAfter(entry).cursor);
          expect(masker.push({ ...entry, type: 'output', cursor: from, offset: from, data })).toEqual([]);
        }
        given.push(...masker.end());
        expect(textOf(given)).toBe(using.apply(texts.join('')));
        expect([...given.map(({ cursor }) => cursor), bytes.length]).toEqual([
          0,
          ...given.map((each) => momentAfter(each).cursor),
        ]);
      }),
      { seed: 4, numRuns: 120 },
    );
  });
});
