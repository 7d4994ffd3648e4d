/** Whether at least half of a line is left in another: of its characters at the two ends, or of its words anywhere. */
export function isEditOf(original: string, line: string): boolean {
  const most = Math.min(original.length, line.length);
  let [head, tail] = [0, 0];
  while (head < most && original[head] === line[head]) head++;
  while (head + tail < most && original.at(-1 - tail) === line.at(-1 - tail)) tail++;
  const [words, present] = [original.split(/\s+/), new Set(line.split(/\s+/))];
  return 2 * (head + tail) >= original.length || 2 * words.filter((word) => present.has(word)).length >= words.length;
}
