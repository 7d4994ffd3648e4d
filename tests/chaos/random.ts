import { createHash } from 'node:crypto';

/** Choices that depend only on a seed and a name, so that one user of them does not disturb another. */
export function randomFrom(seed, name) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (share) => fraction() < share,
    pick: (list) => list[between(0, list.length - 1)],
    shuffled: (list) =>
      list
        .map((item) => [fraction(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
