import { once } from 'node:events';
import { METHODS, Peer, PROTOCOL_VERSION, PtylineError } from '@ptyline/protocol';
import WebSocket from 'ws';
import { waitFor } from './machine.ts';

/** Calls a method over HTTP, and gives the whole response. */
export function request(url, method, input = {}, { token, headers, signal } = {}) {
  const [verb, pattern] = METHODS[method].rest;
  const rest = Object.fromEntries(
    Object.entries(input).filter(([field, value]) => value !== undefined && !pattern.includes(`:${field}`)),
  );
  const path = pattern.replace(/:(\w+)/g, (_whole, field) => encodeURIComponent(input[field]));
  const query = Object.entries(rest).flatMap(([field, value]) => [value].flat().map((each) => [field, each]));
  return fetch(`${url}/api/v1${path}${verb === 'GET' ? `?${new URLSearchParams(query)}` : ''}`, {
    method: verb,
    signal,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body: verb === 'GET' ? undefined : JSON.stringify(rest),
  });
}

/** Calls a method over HTTP, and gives its output or throws its error. */
export async function rest(...args) {
  const body = await (await request(...args)).json();
  if (body.error) throw PtylineError.from(body.error);
  return body;
}

/** `ok`, or the code that a call failed with. */
export function outcome(call) {
  return call.then(
    () => 'ok',
    (error) => error.code ?? error.message,
  );
}

/** A socket to a relay with none of the client's manners: it never renews, redials or holds back what it may not send. */
export class Wire {
  events = [];
  frames = [];
  /** Why it closed. */
  error = null;
  #nextChannel = 1;
  #seq = 0;

  static async open(stack, { path = 'socket', headers, serve, url = stack.url } = {}) {
    const socket = new WebSocket(`${url.replace('http', 'ws')}/api/v1/${path}`, { headers });
    const wire = new Wire();
    socket.once('open', () => wire.#listen(socket, serve));
    await once(socket, 'open');
    stack.onClose(() => socket.terminate());
    return wire;
  }

  static async as(stack, token, options) {
    const wire = await Wire.open(stack, options);
    wire.welcome = await wire.hello(token);
    return wire;
  }

  hello(token, protocol = PROTOCOL_VERSION) {
    return this.call('hello', { protocol, token });
  }

  call(method, input = {}, options = {}) {
    return this.peer.call(method, input, options);
  }

  /** Attaches a view, and gives the session with the view's channel and id. */
  async attach(session, more = {}) {
    const [channel, view] = [this.#nextChannel++, crypto.randomUUID()];
    return {
      ...(await this.call('view.attach', { session, channel, view, cols: 80, rows: 24, ...more })),
      channel,
      view,
    };
  }

  /** Sends one input frame as a writer of its own, and gives its receipt. */
  async type({ channel, epoch }, text, at = performance.now()) {
    const writer = ++this.#seq + Math.floor(Math.random() * 2 ** 40);
    this.peer.sendFrame(channel, {
      type: 'input',
      epoch,
      writer,
      seq: 1,
      at: this.peer.toRemoteTime(at),
      data: Buffer.from(text),
    });
    return (await waitFor('a receipt', () => this.frames.find((frame) => frame.writer === writer))).receipt;
  }

  /** Waits for the relay to end a view, and gives the reason. */
  async ended({ channel }) {
    return (
      await waitFor('the view to end', () =>
        this.events.find(({ name, data }) => name === 'view.ended' && data.channel === channel),
      )
    ).data.error;
  }

  closed() {
    return waitFor('the socket to close', () => this.error);
  }

  #listen(socket, serve) {
    this.socket = socket;
    this.peer = new Peer(socket, {
      request: serve,
      event: (name, data) => this.events.push({ name, data }),
      frame: (channel, frame) => this.frames.push({ channel, ...frame }),
      closed: (error) => (this.error = error),
    });
  }
}

/** The code in a login or invitation link. */
export function codeOf(link) {
  return new URL(link).hash.slice(1);
}

/** Gives a function that reads the audit rows written from now on, as one client sees them. */
export async function auditFromNow(client) {
  const [{ id: after }] = await client.call('audit.list', { limit: 1 });
  // A host uploads when it likes, so these two come only to a test that asks for them.
  const uploaded = ({ action }) => ['recording.start', 'recording.end'].includes(action);
  return async (filter = {}) =>
    (await client.call('audit.list', { after, limit: 1000, ...filter })).filter(
      (row) => filter.action || !uploaded(row),
    );
}

/** An audit row in a few words, such as `oncall lease.take refused`. */
export function summary({ actor, action, outcome: result }) {
  return `${actor.name} ${action}${result === 'ok' ? '' : ` ${result}`}`;
}
