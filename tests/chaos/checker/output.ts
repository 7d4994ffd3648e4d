import { sum, tally } from './tally.ts';

/** Of a desk's output other than bursts, what each view and the recording must have. A burst may be skipped whole. */
const LEAST_SHARE = 0.5;

/** How much of what was printed from byte `from` on, leaving out bursts, is in these pieces. */
export function shareOf(printed, pieces, from = 0) {
  const marked = printed.replace(/burst \d+ \d+\r\n/g, (line) => '\0'.repeat(line.length));
  const steady = (start, end) => marked.slice(Math.max(from, start), end).replaceAll('\0', '').length;
  const all = steady(from, printed.length);
  return all === 0 ? 1 : sum(pieces, ({ offset, text = '' }) => steady(offset, offset + text.length)) / all;
}

function* tooLittle(name, share) {
  if (share < LEAST_SHARE) yield `${name} has only ${Math.floor(100 * share)}% of the output outside bursts`;
}

/** Where `text` departs from what was printed at `offset`, if it does. */
function departure(printed, offset, text) {
  if (printed.startsWith(text, offset)) return null;
  let at = 0;
  while (text[at] === printed[offset + at]) at++;
  const [has, wanted] = [text.slice(at, at + 40), printed.slice(offset + at, offset + at + 40)];
  return `has ${JSON.stringify(has)} at byte ${offset + at}, where the program printed ${JSON.stringify(wanted)}`;
}

/** A view has what the program printed, byte for byte, but for where a keyframe told it that it had skipped ahead. */
export function* views({ sessions }) {
  for (const { printed, views = [] } of sessions)
    for (const { name, openedAt, stretches } of views) {
      let end = null;
      for (const { offset, full, screen, text } of stretches) {
        if (end !== null && offset < end) yield `${name} was taken back from byte ${end} to ${offset}`;
        if (end !== null && offset > end && full) yield `${name} was not told that it skipped from ${end} to ${offset}`;
        const lastLine = printed
          .slice(Math.max(0, offset - 200), offset)
          .split('\r\n')
          .at(-2);
        if (lastLine && !screen.includes(lastLine)) yield `${name} has a keyframe at ${offset} without "${lastLine}"`;
        const difference = departure(printed, offset, text);
        if (difference) yield `${name} ${difference}`;
        end = offset + text.length;
      }
      if (end !== printed.length) yield `${name} ends at byte ${end} of ${printed.length}`;
      yield* tooLittle(name, shareOf(printed, stretches, openedAt));
    }
}

/**
 * A recording is output and labelled gaps, end to end, and only a full disk makes a gap. A desk's has what it printed,
 * and a shell's each result once.
 */
export function* recordings({ sessions, fullDisks }) {
  for (const { name, host, recording, printed, ran, reported } of sessions) {
    const filled = fullDisks.some((disk) => disk.host === host);
    let [end, difference] = [0, null];
    for (const { offset, text, gap, reason } of recording) {
      if (offset !== end) yield `${name} goes from byte ${end} to ${offset} with no gap`;
      if (text === undefined) {
        if (!reason) yield `${name} has a gap with no reason at byte ${offset}`;
        if (!(gap > 0)) yield `${name} has a gap of ${gap} bytes at byte ${offset}`;
        if (!filled) yield `${name} has a gap at byte ${offset}, though the disk of ${host} was never full`;
      }
      difference ||= printed !== undefined && text && departure(printed, offset, text);
      end = offset + (text?.length ?? gap);
    }
    if (difference) yield `${name} ${difference}`;
    const length = printed?.length ?? reported.outputBytes;
    if (end !== length) yield `${name} ends at byte ${end} of ${length}`;
    if (printed !== undefined) yield* tooLittle(name, shareOf(printed, recording));
    if (ran) yield* results(name, recording, ran);
  }
}

function* results(name, recording, ran) {
  const whole = recording.map(({ text }) => text ?? ' GAP ').join('');
  const marks = whole.match(/(?<=result-)\d+(?=\r)|GAP/g) ?? [];
  const [recorded, executed] = [tally(marks.map(Number)), tally(ran)];
  // Runs go in the order of their numbers, so a missing one belongs just before the next that is there.
  const inGap = (number) => {
    const next = marks.findIndex((mark) => Number(mark) > number);
    return (next < 0 ? marks.at(-1) : marks[next - 1]) === 'GAP';
  };
  for (const number of new Set(ran))
    if (recorded(number) !== executed(number) && !(recorded(number) === 0 && inGap(number)))
      yield `${name} has the result of run ${number} ${recorded(number)} times`;
}
