/** How often each value occurs. The function that it gives has 0 for any other. */
export function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return (value) => counts.get(value) ?? 0;
}

export const sum = (list, amountOf) => list.reduce((total, item) => total + amountOf(item), 0);
