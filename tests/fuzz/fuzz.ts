import fc from 'fast-check';

const { FUZZ_SEED = '1', FUZZ_TIMES = '1' } = process.env;
if (!/^\d+$/.test(FUZZ_SEED) || !(Number(FUZZ_TIMES) > 0))
  throw new Error('FUZZ_SEED must be a whole number, and FUZZ_TIMES a number above 0.');

/** For `fc.assert`. `runs` is what CI can afford. */
export const runsOf = (runs) => ({ seed: Number(FUZZ_SEED), numRuns: Math.ceil(runs * Number(FUZZ_TIMES)) });

/** A test's time-out. */
export const PATIENCE = 120_000 * Math.max(1, Number(FUZZ_TIMES));

const place = fc.noBias(fc.nat());
const EDITS = {
  flip: (bytes, at, byte) => bytes.map((old, index) => (index === at ? old ^ (1 << (byte % 8)) : old)),
  set: (bytes, at, byte) => bytes.map((old, index) => (index === at ? byte : old)),
  insert: (bytes, at, byte) => Buffer.concat([bytes.subarray(0, at), Buffer.of(byte), bytes.subarray(at)]),
  remove: (bytes, at, byte) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + (byte % 16))]),
  cut: (bytes, at) => bytes.subarray(0, at),
};

/** A few edits. Input that is nearly right gets much further into a parser than random bytes do. */
export const damage = fc.array(fc.tuple(fc.constantFrom(...Object.keys(EDITS)), place, fc.nat(255)), {
  minLength: 1,
  maxLength: 3,
});

export const damaged = (bytes, edits) =>
  edits.reduce((now, [edit, at, byte]) => EDITS[edit](now, at % (now.length || 1), byte), Buffer.from(bytes));

export const cuts = fc.array(place, { maxLength: 6 });

export function cutUp(bytes, places) {
  const ends = [...places.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}
