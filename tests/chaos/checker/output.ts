import { tally } from './tally.ts';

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
    for (const { name, stretches } of views) {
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
    }
}

/** A recording is output and labelled gaps, end to end. A desk's has what it printed, and a shell's each result once. */
export function* recordings({ sessions }) {
  for (const { name, recording, printed, ran, reported } of sessions) {
    let [end, difference] = [0, null];
    for (const { offset, text, gap, reason } of recording) {
      if (offset !== end) yield `${name} goes from byte ${end} to ${offset} with no gap`;
      if (text === undefined && !reason) yield `${name} has a gap with no reason at byte ${offset}`;
      difference ||= printed !== undefined && text && departure(printed, offset, text);
      end = offset + (text?.length ?? gap);
    }
    if (difference) yield `${name} ${difference}`;
    const length = printed?.length ?? reported.outputBytes;
    if (end !== length) yield `${name} ends at byte ${end} of ${length}`;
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
