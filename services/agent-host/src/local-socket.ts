import { chmodSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import {
  dispatch,
  LIMITS,
  localAgent,
  nameSchema,
  Peer,
  PROTOCOL_VERSION,
  PtylineError,
  readHello,
  sessionNamedIn,
  toPtylineError,
  validate,
  type Actor,
  type Call,
  type DispatchSteps,
  type Parsed,
  type Request,
  type Subscription,
  type Welcome,
} from '@ptyline/protocol';
import { listenOn, VERSION } from '@ptyline/system';
import { WebSocketServer, type WebSocket } from 'ws';
import { isSession } from './calls/remembered.ts';
import type { Host } from './host.ts';
import { createLocalCalls, describeSession, withoutHost, type LocalCalls } from './local-calls.ts';
import { Port } from './port.ts';
import type { Session } from './session/session.ts';

export interface LocalSocket {
  readonly clients: number;
  close(): void;
}

/** Serves the relay's own protocol to this OS user, with no relay and no token. */
export async function serveLocalSocket(host: Host): Promise<LocalSocket> {
  const path = host.options.home.hostSocket;
  const server = createServer();
  const calls = createLocalCalls(host);
  const clients = new Set<LocalClient>();
  rmSync(path, { force: true });
  await listenOn(server, path);
  chmodSync(path, 0o600);
  new WebSocketServer({ server, maxPayload: LIMITS.clientMessage }).on('connection', (socket) => {
    const client: LocalClient = new LocalClient(host, calls, socket, () => clients.delete(client));
    clients.add(client);
  });
  host.sessions.on('changed', (session) => clients.forEach((client) => client.changed(session)));
  host.sessions.on('removed', () => clients.forEach((client) => client.removed()));
  return {
    get clients() {
      return clients.size;
    },
    close() {
      server.close();
      rmSync(path, { force: true });
      for (const client of clients) client.peer.close(new PtylineError('host_offline', 'The host is stopping.'));
    },
  };
}

class LocalClient {
  readonly peer: Peer;
  readonly #host: Host;
  readonly #calls: LocalCalls;
  readonly #port: Port;
  readonly #subscriptions = new Map<number, Subscription>();
  #greeted = false;
  #agent: Actor | null = null;
  #watching = false;

  constructor(host: Host, calls: LocalCalls, socket: WebSocket, closed: () => void) {
    this.#host = host;
    this.#calls = calls;
    this.peer = new Peer(socket, {
      request: (request) => this.#request(request),
      frame: (channel, frame) =>
        frame.type === 'ack' ? this.#subscriptions.get(channel)?.ack(frame.frames) : this.#port.frame(channel, frame),
      closed: () => {
        this.#port.close('its connection closed');
        closed();
      },
    });
    this.#port = new Port(this.peer, (channel) => {
      this.#subscriptions.get(channel)?.close();
      this.#subscriptions.delete(channel);
    });
  }

  changed(session: Session): void {
    const views = [...this.#port.attachments].filter(([, attachment]) => attachment.session === session);
    for (const [channel, { view }] of views)
      this.#subscriptions.get(channel)?.setPacing(session.control.controllingView === view);
    if (this.#watching || views.length > 0) this.peer.emit('session.changed', describeSession(this.#host, session));
  }

  removed(): void {
    if (this.#watching) this.peer.emit('list.changed', { lists: ['sessions'] });
  }

  get #actor(): Actor {
    return this.#agent ?? this.#host.localActor;
  }

  #request(request: Request): unknown {
    this.peer.checkLoad();
    if (this.#greeted) return dispatch(this.#steps, request, {});
    readHello(request);
    const { agent } = request.input as { agent?: unknown };
    this.#agent = agent === undefined ? null : localAgent(validate(nameSchema, agent));
    this.#greeted = true;
    return {
      protocol: PROTOCOL_VERSION,
      version: VERSION,
      actor: this.#actor,
      relayId: null,
    } satisfies Welcome;
  }

  readonly #steps: DispatchSteps<{ session?: Session }> = {
    // The socket's file mode is the authentication, and its user may do everything.
    authorise: ({ input, method }, context) => {
      if (typeof input.host === 'string' && method.servedBy !== 'relay') withoutHost(this.#host, `${input.host}/`);
      if (typeof input.session === 'string') input.session = withoutHost(this.#host, input.session);
      const session = this.#host.sessions.lookUp(sessionNamedIn(input));
      if (session) context.session = session;
    },
    run: (call) => this.#run(call),
    refused: (name, { code, message }, { session }) =>
      session?.journal(this.#actor, name, { code, reason: message }, 'refused'),
  };

  async #run(call: Call): Promise<unknown> {
    const host = this.#host;
    if (Object.hasOwn(this.#calls, call.name))
      return (this.#calls[call.name as keyof LocalCalls] as (input: unknown, actor: Actor) => unknown)(
        call.input,
        this.#actor,
      );
    if (call.name === 'events.watch') return ((this.#watching = true), {});
    if (call.name === 'view.refresh')
      return (this.#subscriptions.get(call.input.channel as number)?.refresh(call.input.skip === true), {});
    if (call.name === 'session.start' && call.input.workspace !== 'private') {
      throw new PtylineError(
        'needs_relay',
        'Workspaces need a relay. Start one with "ptyline up", or run this without --local.',
      );
    }
    if (call.name === 'view.attach' && this.#port.attachments.size >= LIMITS.viewsPerConnection) {
      throw new PtylineError('busy', `One connection has at most ${LIMITS.viewsPerConnection} views.`);
    }
    const result = await host.calls(call, {
      actor: this.#actor,
      can: { control: true, manage: true },
      port: this.#port,
      sharedAs: host.enrolment?.hostId ?? null,
      isOwner: true,
    });
    if (call.name === 'view.attach') this.#subscribe(call.input as Parsed<'view.attach'>);
    return isSession(result) ? describeSession(host, result) : result;
  }

  #subscribe({ channel, cursor }: Parsed<'view.attach'>): void {
    const { session, view } = this.#port.find(channel);
    const { fanout } = session.stream;
    this.#subscriptions.set(
      channel,
      fanout.subscribe(
        {
          send: (frame) => this.peer.sendFrame(channel, frame),
          failed: (error) => view.end(toPtylineError(error)),
        },
        cursor !== undefined && cursor <= fanout.cursor ? cursor : undefined,
        session.control.controllingView === view,
      ),
    );
  }
}
