import { readFileSync } from 'node:fs';
import { check } from './checker/check.ts';

const FIELDS = ['sessions', 'audit', 'faults', 'planned', 'fullDisks', 'crashes', 'stalls', 'errors'];

/** The evidence that a round kept. It throws, naming the file, if the checker cannot judge what is there. */
export function readEvidence(file) {
  const text = readFileSync(file, 'utf8');
  try {
    const evidence = JSON.parse(text);
    const missing = FIELDS.find((field) => (evidence?.[field] ?? null) === null);
    if (missing) throw new Error(`it has no "${missing}"`);
    check(evidence);
    return evidence;
  } catch (error) {
    throw new Error(`${file} is not the evidence of a round: ${error.message}`, { cause: error });
  }
}
