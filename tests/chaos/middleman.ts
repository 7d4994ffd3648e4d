import { once } from 'node:events';
import { decodeFrame, encodeFrame } from '@ptyline/protocol';
import { WebSocket, WebSocketServer } from 'ws';

/** A WebSocket proxy on loopback that passes everything on, until it is told to meddle with one frame. */
export class Middleman {
  #trap = null;

  /** It closes with `machine`. */
  static async to(url, machine) {
    const middleman = new Middleman();
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    machine.onClose(() => (server.clients.forEach((client) => client.terminate()), server.close()));
    server.on('connection', (client, request) => {
      const relay = new WebSocket(url.replace('http', 'ws') + request.url);
      client.pause();
      relay.on('open', () => client.resume());
      middleman.#pass(client, relay);
      middleman.#pass(relay, client);
    });
    await once(server, 'listening');
    middleman.url = `http://127.0.0.1:${server.address().port}`;
    return middleman;
  }

  /** Sends the frames that `change` gives in place of the next one that is `wanted`. Resolves once it has. */
  meddle(wanted, change) {
    return new Promise((resolve) => (this.#trap = { wanted, change, resolve }));
  }

  #pass(from, to) {
    from.on('error', () => undefined).on('close', () => to.terminate());
    from.on('message', (data, binary) => {
      // Even a paused socket gives up what it holds as it closes.
      if (to.readyState === WebSocket.CONNECTING) return from.terminate();
      const { channel, frame } = (binary && this.#trap && decodeFrame(data)) || {};
      if (!frame || !this.#trap.wanted(frame)) return to.send(data, { binary });
      for (const changed of this.#trap.change(frame)) to.send(encodeFrame(channel, changed));
      this.#trap.resolve();
      this.#trap = null;
    });
  }
}
