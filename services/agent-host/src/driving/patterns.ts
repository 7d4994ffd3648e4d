import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { LIMITS, PtylineError } from '@ptyline/protocol';
import type { Passage } from '@ptyline/terminal';

/** A thread with nothing to search for this long is ended, since it takes some megabytes. */
const IDLE = 30_000;
const LONGEST_MATCH = 1000;

export interface Match {
  pattern: string;
  text: string;
}

/** A caller's regular expression. `^` and `$` go by lines, and a leading `(?i)` ignores case. */
export function compile(pattern: string): RegExp {
  const [prefix = '', letters = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const [source, flags] = [pattern.slice(prefix.length), [...new Set(`gm${letters}`)].join('')];
  try {
    // Unicode mode refuses needless escapes such as "\:", which people write.
    return new RegExp(source, /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source) ? `${flags}u` : flags);
  } catch (error) {
    const why = (error as Error).message.split(': ').at(-1);
    throw new PtylineError(
      'invalid_input',
      `"${pattern}" is not a regular expression: ${why}. For the characters themselves, put \\ before each of ( ) [ ] { } . * + ? ^ $ | \\`,
    );
  }
}

/** The first of the patterns that is in any of the passages. */
export async function firstMatch(patterns: string[], passages: Passage[]): Promise<Match | null> {
  const found = (await search(patterns, passages)).filter((each) => each !== null);
  const [first] = found.sort((a, b) => a.index - b.index);
  return first ? { pattern: patterns[first.index] ?? '', text: first.text.slice(0, LONGEST_MATCH) } : null;
}

export async function whichMatch(pattern: string, lines: string[]): Promise<boolean[]> {
  const passages = lines.map((text) => ({ text }));
  return (await search([pattern], passages)).map(Boolean);
}

type Found = ({ index: number; text: string } | null)[];

/** It runs in the thread, so it refers to nothing outside itself. */
function searchPassages(expressions: RegExp[], passages: Passage[]): Found {
  return passages.map(({ text, fresh }) => {
    // "$ " must match a prompt, and "done$" a line that is padded with spaces.
    const trimmed = text
      .split('\n')
      .map((line) => line.trimEnd())
      .join('\n');
    for (const [index, expression] of expressions.entries())
      for (const form of new Set([trimmed, text]))
        for (const { 0: match, index: at } of form.matchAll(expression))
          if (fresh?.slice(at, at + match.length).includes('+') ?? true) return { index, text: match };
    return null;
  });
}

/** An expression can take for ever, so it runs in another thread, where V8 can interrupt it. It answers null then. */
const THREAD = `
  const { parentPort } = require('node:worker_threads');
  const { runInThisContext } = require('node:vm');
  globalThis.search = ${searchPassages.toString()};
  parentPort.on('message', (job) => {
    globalThis.job = job;
    try {
      parentPort.postMessage(runInThisContext('search(...job)', { timeout: ${LIMITS.patternTime} }));
    } catch {
      parentPort.postMessage(null);
    }
  });`;

let thread: Worker | null = null;
let idle: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();

async function search(patterns: string[], passages: Passage[]): Promise<Found> {
  const expressions = patterns.map(compile);
  const answer = queue.then(async () => {
    clearTimeout(idle);
    const worker = (thread ??= new Worker(THREAD, { eval: true }).once('error', () => (thread = null)));
    worker.unref();
    worker.postMessage([expressions, passages]);
    const [found] = (await once(worker, 'message')) as [Found | null];
    idle = setTimeout(() => {
      thread = null;
      void worker.terminate();
    }, IDLE).unref();
    return found;
  });
  queue = answer.catch(() => undefined);
  const found = await answer;
  if (found) return found;
  throw new PtylineError(
    'invalid_input',
    `The regular expression was stopped after ${LIMITS.patternTime / 1000} s. Write it without nested repeats such as (a+)+.`,
  );
}
