import { Graph } from './graph.ts';
import { Matcher } from './matcher.ts';
import { SHAPES } from './shapes.ts';
import { sift } from './sieve.ts';

/** A matcher gets faster with use, so those of this many sets of patterns are shared. */
const MOST_SHARED = 32;
/** Ids, times and words of ptyline's own. A broad pattern must not spoil them. */
const OWN_FIELDS = /^(id|\w+Id|\w+At|at|since|until|sum|kind|phase|status|code)$/;
const shared = new Map<string, Matcher>();

/** The well-known token shapes, and a workspace's own patterns. */
export class Masks {
  readonly matcher: Matcher;

  /**
   * Throws `invalid_input`, naming the pattern, for one that cannot be used. `texts` are being erased, and with null for
   * `patterns` nothing else is masked.
   */
  constructor(patterns: readonly string[] | null = [], texts: readonly string[] = []) {
    const key = texts.length === 0 ? JSON.stringify(patterns) : '';
    this.matcher = shared.get(key) ?? compile(patterns, texts);
    if (!key) return;
    shared.delete(key);
    shared.set(key, this.matcher);
    for (const oldest of [...shared.keys()].slice(0, -MOST_SHARED)) shared.delete(oldest);
  }

  /** The same text, with each byte of each secret as `*`. */
  apply(text: string): string {
    const bytes = Buffer.from(text).toString('latin1');
    const masked = sift(this.matcher, bytes);
    return masked === bytes ? text : Buffer.from(masked, 'latin1').toString();
  }

  /** A command's words, masked as the line that they make. */
  applyToWords(words: readonly string[]): string[] {
    const line = Buffer.from(this.apply(words.join(' ')));
    let at = -1;
    return words.map((word) => line.toString('utf8', at + 1, (at += 1 + Buffer.byteLength(word))));
  }

  /** The same JSON value with every text in it masked, but for the fields that programs read. */
  applyWithin<T>(value: T): T {
    return mapTexts(value, (text) => this.apply(text));
  }
}

function compile(patterns: readonly string[] | null, texts: readonly string[]): Matcher {
  const graph = new Graph();
  for (const pattern of patterns ?? []) graph.addPattern(pattern);
  graph.checkCost();
  for (const shape of patterns ? SHAPES : []) graph.addPattern(shape);
  for (const text of texts) graph.addText(text);
  return new Matcher(graph);
}

function mapTexts<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((each: unknown) => mapTexts(each, change)) as T;
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  const fields = Object.entries(value).map(([name, each]: [string, unknown]) => [
    name,
    OWN_FIELDS.test(name) ? each : mapTexts(each, change),
  ]);
  return Object.fromEntries(fields) as T;
}
