import { spawnSync } from 'node:child_process';
import type { Client, Output } from '../../dist/client/index.js';
import { RARE } from './corpus.ts';

/** A first page. */
const HITS = 100;

export const TERMS = {
  'a common phrase': 'unused variable',
  'a file name on a few lines': 'ledger_vault.c',
  'part of an id on one line': RARE.slice(-12),
  'an absent phrase': 'segmentation fault',
  'an absent id': '7f3a9c0e51d24b86',
  'an absent phrase of common words': 'parses the ledger of a gcc',
  'two absent characters': '~>',
};

export interface Searched {
  hits: number;
  ms: number;
}

/** Up to the hundredth hit, or to knowing that there are no more. */
export async function search(client: Client, text: string): Promise<Searched> {
  const began = performance.now();
  let hits = 0;
  for (let page: string | null | undefined; page !== null && hits < HITS;) {
    const answer: Output<'recording.search'> = await client.call('recording.search', {
      text,
      page,
      limit: HITS - hits,
    });
    [hits, page] = [hits + answer.hits.length, answer.next];
  }
  return { hits, ms: performance.now() - began };
}

export function grep(raw: string, text: string): Searched {
  const began = performance.now();
  const { stdout, error } = spawnSync('grep', ['-aciF', '-m', String(HITS), '-e', text, raw], {
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
    encoding: 'utf8',
  });
  if (error) throw error;
  return { hits: Number(stdout), ms: performance.now() - began };
}
