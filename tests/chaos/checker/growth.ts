/** What the last third of a soak may have above the middle third: the larger of an amount and a share. */
const SLACK = { memory: { amount: 4, share: 0.1 }, descriptors: { amount: 3, share: 0.1 } };

/** The lower quartile, which garbage that awaits collection and work under way hardly move. */
const floorOf = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 4)];

/** Each process's megabytes and descriptors in each third of the samples, with a verdict. The first is for warming up. */
export function growthOf(samples) {
  const length = Math.floor(samples.length / 3);
  const thirds = [0, 1, 2].map((third) => samples.slice(third * length, (third + 1) * length));
  return Object.fromEntries(
    Object.keys(samples[0]).map((name) => {
      const [row, growing] = [{}, []];
      for (const [what, { amount, share }] of Object.entries(SLACK)) {
        const floors = thirds.map((third) => floorOf(third.map((sample) => sample[name][what])));
        row[what] = floors.map((floor) => floor.toFixed(what === 'memory' ? 1 : 0)).join(' → ');
        if (floors[2] - floors[1] > Math.max(amount, share * floors[1])) growing.push(what);
      }
      return [name, { ...row, verdict: growing.length > 0 ? `grows: ${growing.join(', ')}` : 'flat' }];
    }),
  );
}

/** In a soak, sessions came and went, and no process grew. */
export function* growth({ soak }) {
  if (!soak) return;
  const { ms, visits, lastError, samples } = soak;
  if (visits < ms / 30_000) yield `only ${visits} sessions came and went (last: ${lastError})`;
  for (const [name, { verdict }] of Object.entries(growthOf(samples)))
    if (verdict !== 'flat') yield `${name} ${verdict}`;
}
