import { setTimeout as sleep } from 'node:timers/promises';
import { View } from '@ptyline/client';
import { headlessScreen } from '@ptyline/terminal/headless';
import { SIZE } from './scene.ts';
import { Worker } from './worker.ts';

/** A desk's log starts with its size, and has only output after that. */
const offsetAt = (cursor) => cursor - 1;

/** A real view that notes all that it is given: each keyframe, and the bytes from there to the next. */
export function watch(client, session, options = {}) {
  const stretches = [];
  const display = {
    keyframe(keyframe) {
      const screen = headlessScreen(SIZE, 0);
      screen.restore(keyframe);
      stretches.push({ offset: offsetAt(keyframe.cursor), full: keyframe.full, screen: screen.lines, text: '' });
    },
    output: (data) => void (stretches.at(-1).text += Buffer.from(data).toString('latin1')),
    resize: () => undefined,
  };
  return { stretches, view: new View(client, { session, display, client: 'chaos', ...SIZE, ...options }) };
}

/** Someone at a desk, who takes control from the others there and types numbered lines. */
export class Person extends Worker {
  /** Each is `{ text, by, epoch, outcome }`. */
  lines = [];
  /** Each lease that this view was told of, as `epoch name`. */
  leases = new Set();
  /** The view's channel, and the last epoch under which it had control. */
  #channel;
  #formerEpoch = null;
  #writer = 0;

  constructor(name, client, random, desk) {
    super(name, client, random);
    this.desk = desk;
    /** How much the desk had printed when this view was opened. */
    this.openedAt = desk.read('printed').length;
    const openChannel = client.openChannel.bind(client);
    client.openChannel = (...args) => (this.#channel = openChannel(...args));
    Object.assign(this, watch(client, desk.id));
    this.view.on('session', ({ epoch, controller }) => controller && this.leases.add(`${epoch} ${controller.name}`));
    this.view.on('refused', (reason) => (this.lastError = reason));
  }

  pause() {
    return this.random.between(30, 200);
  }

  async step() {
    const { view, random } = this;
    if (view.state.status !== 'live')
      return void (this.lastError = `${view.state.status}: ${view.state.error?.message}`);
    if (view.controlling) return this.#type(random.between(1, 3));
    if (random.chance(0.1)) return void (await this.takeControl());
    // As a client would that has missed a change of control, or ignores it.
    const epoch = random.pick([view.session.epoch, this.#formerEpoch]);
    if (epoch !== null && random.chance(0.3)) this.send(this.line(epoch, 'uncontrolled').text, epoch);
  }

  /** Takes control and types, until a line is acknowledged or the view has closed. */
  async insistOnLine() {
    for (const before = this.done; this.done === before && this.view.state.status !== 'closed'; await sleep(20))
      await this.takeControl().then(
        () => this.view.controlling && this.#type(1),
        (error) => this.note(error),
      );
  }

  /** Gives the epoch, which the view may not have heard of yet. */
  async takeControl() {
    return (await this.client.call('lease.take', { session: this.desk.id, view: this.view.id, force: true })).epoch;
  }

  /** Notes the next line. */
  line(epoch, outcome) {
    const line = { text: `${this.name} ${this.lines.length + 1}`, by: this.name, epoch, outcome };
    this.lines.push(line);
    return line;
  }

  /** Sends a line on the view's channel, and not through the view. */
  send(text, epoch) {
    const { peer } = this.client;
    const writer = this.name.charCodeAt(this.name.length - 1) * 2 ** 32 + ++this.#writer;
    const at = peer?.toRemoteTime(performance.now());
    peer?.sendFrame(this.#channel, { type: 'input', epoch, writer, seq: 1, at, data: Buffer.from(`${text}\r\n`) });
  }

  async #type(count) {
    const epoch = (this.#formerEpoch = this.view.session.epoch);
    const lines = Array.from({ length: count }, () => this.line(epoch, 'unknown'));
    const written = await Promise.all(lines.map(({ text }) => this.view.deliver(Buffer.from(`${text}\r\n`))));
    if (written.every(Boolean)) {
      for (const line of lines) line.outcome = 'acknowledged';
      this.done++;
    } else {
      // A refusal says that something was not typed, so it is sure only of the last.
      lines.at(-1).outcome = 'refused';
    }
  }
}
