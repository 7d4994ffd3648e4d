import { View } from '@ptyline/client';
import { Screen } from '@ptyline/terminal';
import { headlessTerminal } from '@ptyline/terminal/headless';
import { waitFor } from './machine.ts';

/** A view through the client library, on the same emulator as the web app's. It keeps all that it was sent. */
export class TestView {
  keyframes = [];
  refusals = [];
  #chunks = [];
  #gate;

  /** Resolves once it has drawn its first keyframe. */
  static async open(client, session, options = {}) {
    const opened = new TestView(client, session, options);
    await waitFor(
      () => `a view of ${session}: ${opened.view.state.error?.message}`,
      () => opened.keyframes.length > 0 && opened.view.session,
    );
    return opened;
  }

  constructor(client, session, { cols = 80, rows = 24, ...options }) {
    this.xterm = headlessTerminal({ cols, rows }, 5000);
    this.screen = new Screen(this.xterm);
    const display = {
      keyframe: (keyframe) => {
        this.keyframes.push(keyframe);
        this.screen.restore(keyframe, keyframe.full);
      },
      output: (data) => {
        this.#chunks.push(Buffer.from(data));
        this.screen.write(data);
        return this.#gate;
      },
      resize: (size) => this.screen.resize(size),
    };
    this.view = new View(client, { session, display, client: 'test', cols, rows, ...options });
    this.view.on('refused', (reason) => this.refusals.push(reason));
  }

  /** The output that came as bytes, and not in a keyframe. */
  get output() {
    return Buffer.concat(this.#chunks).toString();
  }

  get text() {
    return this.screen.lines.join('\n');
  }

  type(text) {
    this.view.type(Buffer.from(text));
  }

  /** Stops taking output, until the function that it returns is called. */
  pause() {
    let open;
    this.#gate = new Promise((resolve) => (open = resolve));
    return () => {
      this.#gate = undefined;
      open();
    };
  }

  shows(text, timeout) {
    return waitFor(
      () => `a view to show ${text}. It shows:\n${this.text}`,
      () => this.text.includes(text),
      timeout,
    );
  }

  reaches(status, timeout) {
    return waitFor(
      () => `a view to be ${status}. It is ${this.view.state.status}`,
      () => this.view.state.status === status,
      timeout,
    );
  }
}

/** Everything that a session has kept of its output. */
export async function outputOf(client, session) {
  const pages = [];
  for (let since = 0, end = 1; since < end;) {
    const page = await client.call('session.output', { session, since });
    pages.push(Buffer.from(page.data, 'base64'));
    ({ next: since, end } = page);
  }
  return Buffer.concat(pages);
}

/** Waits until a session's status meets the condition, and gives that status. It outlasts a relay or host that is down. */
export function statusWhen(client, session, condition, timeout) {
  let status;
  return waitFor(
    () => `${session} to meet ${condition}. It is ${JSON.stringify(status)}`,
    async () => {
      status = await client.call('session.status', { session }).catch(() => null);
      return status && condition(status) && status;
    },
    timeout,
  );
}

export const sh = (script) => ['sh', '-c', script];
