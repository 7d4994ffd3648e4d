import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning } from '../support/machine.ts';
import { Agent } from './agent.ts';
import { Clerk } from './clerk.ts';
import { Person } from './person.ts';
import { randomFrom } from './random.ts';

/** Milliseconds in which work must go on once no fault is left: a call's time-out, after a link's. */
const RECOVERY = 90_000;

/** Everyone who works in a scene: two people at each desk, an agent at each shell, and a clerk. */
export class Crew {
  people = [];
  agents = [];
  /** What did not happen in time, though no fault was in force. */
  stalls = [];
  #desks;
  #signal;

  /** `route` may put something of its own before a link. */
  static async hire(scene, { seed, signal, route = (_name, url) => url }) {
    const crew = new Crew();
    const { nodes, owner } = scene;
    const urlOf = async (name) => route(name, await scene.link(name));
    crew.#desks = scene.sessions.filter(({ kind }) => kind === 'desk');
    crew.#signal = signal;
    for (const desk of crew.#desks)
      for (const name of [`person-${desk.number}a`, `person-${desk.number}b`]) {
        const { client } = await nodes.user(name, 'admin', await urlOf(name));
        crew.people.push(new Person(name, client, randomFrom(seed, name), desk));
      }
    for (const shell of scene.sessions.filter(({ kind }) => kind === 'shell')) {
      const name = `agent-${shell.number}`;
      const { token } = await owner.call('agent.create', { name, workspace: 'ops', policy: 'auto' });
      crew.agents.push(new Agent(name, await nodes.client(token, await urlOf(name)), randomFrom(seed, name), shell));
    }
    crew.clerk = new Clerk('clerk', await nodes.client(nodes.token, await urlOf('clerk')), randomFrom(seed, 'clerk'));
    nodes.onClose(() => crew.all.forEach((worker) => void worker.stop()));
    return crew;
  }

  get all() {
    return [...this.people, ...this.agents, this.clerk];
  }

  start() {
    for (const desk of this.#desks) for (const file of ['rest', 'resting']) rmSync(desk.path(file), { force: true });
    for (const worker of this.all) worker.start();
  }

  /** How far the work at a host has come. It places a fault among the work without a clock, which may be stepped. */
  placeAt(hostName) {
    const people = this.people.filter(({ desk }) => desk.host.name === hostName);
    const { runs } = this.agents.find(({ shell }) => shell.host.name === hostName);
    return {
      epoch: Math.max(0, ...people.flatMap(({ leases }) => [...leases].map((lease) => parseInt(lease)))),
      typedLines: people[0].desk.read('typed').split('\n').length - 1,
      doneRun: runs.findLast(({ answers }) => answers.some(({ status }) => status === 'done'))?.number ?? 0,
      sentRun: runs.length,
    };
  }

  /** Waits until everyone has done something more. False if someone has not. */
  progress() {
    const before = new Map(this.all.map((worker) => [worker, worker.done]));
    return this.#until(() =>
      this.all
        .filter((worker) => worker.done === before.get(worker))
        .map(({ name, lastError }) => `${name} gets nothing done (last: ${lastError})`),
    );
  }

  /** Stops the work, and waits until a last line at each desk has gone through its program and reached its views. */
  async rest() {
    await this.#all(this.all, (worker) => worker.stop(), 'gets no answer');
    // A desk that has died is for the checker to report.
    const desks = this.#desks.filter(({ pid }) => isRunning(pid));
    for (const desk of desks) writeFileSync(desk.path('rest'), '');
    await this.#until(() =>
      desks.filter(({ path }) => !existsSync(path('resting'))).map(({ name }) => `${name} hangs`),
    );

    const peopleAt = (desk) => this.people.filter((person) => person.desk === desk);
    const last = desks.map((desk) => peopleAt(desk)[0]);
    if (!(await this.#all(last, (person) => person.insistOnLine(), 'cannot type'))) return;
    await this.#until(() =>
      last.flatMap(({ desk, lines }) => {
        const [ending, printed] = [`${lines.at(-1).text}\r\n`, desk.read('printed')];
        if (!printed.endsWith(ending) || !desk.read('typed').endsWith(ending))
          return `${desk.name} lacks its last line`;
        const shows = ({ offset, text } = {}) => offset + text?.length === printed.length || text?.endsWith(ending);
        return peopleAt(desk).flatMap(({ name, stretches }) => (shows(stretches.at(-1)) ? [] : `${name} stays behind`));
      }),
    );
  }

  #all(workers, work, complaint) {
    const busy = new Set(workers);
    for (const worker of workers) void work(worker).then(() => busy.delete(worker));
    return this.#until(() => [...busy].map(({ name, lastError }) => `${name} ${complaint} (last: ${lastError})`));
  }

  async #until(complaints) {
    for (
      const giveUp = Date.now() + RECOVERY;
      complaints().length > 0;
      await sleep(100, null, { signal: this.#signal })
    )
      if (Date.now() > giveUp) return (this.stalls.push(...complaints()), false);
    return true;
  }
}
