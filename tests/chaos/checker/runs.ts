import { tally } from './tally.ts';

/** No command ran twice. One that is said to be done ran and has its own result, and one that was refused did not run. */
export function* runs({ sessions }) {
  for (const { name, ran, runs = [] } of sessions) {
    const times = tally(ran ?? []);
    for (const { number, answers, refusal } of runs) {
      const run = `run ${number} in ${name}`;
      if (times(number) > 1) yield `${run} was executed ${times(number)} times`;
      if (times(number) > 0 && refusal) yield `${run} was executed, though refused as ${refusal}`;
      if (new Set(answers.map(({ runId }) => runId)).size > 1) yield `${run} has several ids under one key`;
      for (const { exitCode, output } of answers.filter(({ status }) => status === 'done')) {
        if (times(number) === 0) yield `${run} is done, but was not executed`;
        if (exitCode !== number % 3 || output.trim() !== `result-${number}`)
          yield `${run} gave exit code ${exitCode} and ${JSON.stringify(output)}`;
      }
    }
  }
}
