import { Worker } from './worker.ts';

/** An agent that runs numbered commands in a shell. Each leaves its number in the file `ran`. */
export class Agent extends Worker {
  /** Each is `{ number, answers, refusal }`, with an answer for every call under its key that had one. */
  runs = [];

  constructor(name, client, random, shell) {
    super(name, client, random);
    this.shell = shell;
  }

  pause() {
    return this.random.between(50, 400);
  }

  async step() {
    const answered = this.runs.slice(-20).filter(({ answers }) => answers.length > 0);
    // As after an answer that was lost.
    if (answered.length > 0 && this.random.chance(0.2)) return void (await this.exec(this.random.pick(answered)));
    const run = { number: this.runs.length + 1, answers: [], refusal: null };
    this.runs.push(run);
    try {
      if ((await this.exec(run))?.status === 'done') this.done++;
    } catch (error) {
      run.refusal = error.code;
      throw error;
    }
  }

  async exec({ number, answers }, key = `run-${number}`) {
    const command = `echo ${number} >>ran; sleep 0.${number % 4}; printf 'result-%d\\n' ${number}; (exit ${number % 3})`;
    const answer = await this.persist('run.exec', { session: this.shell.id, command }, key);
    if (!answer) return null;
    const { runId, status, exitCode, output } = answer;
    answers.push({ runId, status, exitCode, output });
    return answer;
  }
}
