import { Graph } from './graph.ts';
import { Matcher } from './matcher.ts';
import { SHAPES } from './shapes.ts';
import { sift } from './sieve.ts';

/** A matcher gets faster with use, so those of this many sets of patterns are shared. */
const MOST_SHARED = 32;
const shared = new Map<string, Matcher>();

/** The well-known token shapes, and a workspace's own patterns. */
export class Masks {
  readonly matcher: Matcher;

  /** Throws `invalid_input`, naming the pattern, for one that cannot be used. `only` is for a text that is being erased. */
  constructor(patterns: readonly string[] | { only: string } = []) {
    const graph = new Graph();
    if ('only' in patterns) {
      graph.addText(patterns.only);
      this.matcher = new Matcher(graph);
      return;
    }
    const key = JSON.stringify(patterns);
    let matcher = shared.get(key);
    if (!matcher) {
      for (const pattern of patterns) graph.addPattern(pattern);
      graph.checkCost();
      for (const shape of SHAPES) graph.addPattern(shape);
      matcher = new Matcher(graph);
    }
    shared.delete(key);
    shared.set(key, (this.matcher = matcher));
    for (const oldest of [...shared.keys()].slice(0, -MOST_SHARED)) shared.delete(oldest);
  }

  /** The same text, with each byte of each secret as `*`. */
  apply(text: string): string {
    const bytes = Buffer.from(text).toString('latin1');
    const masked = sift(this.matcher, bytes);
    return masked === bytes ? text : Buffer.from(masked, 'latin1').toString();
  }
}
