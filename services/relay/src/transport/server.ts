import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { ERROR_STATUS, LIMITS, PtylineError, toPtylineError, type Peer } from '@ptyline/protocol';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { WebSocketServer } from 'ws';
import { transferRoutes } from '../files/transfers/routes.ts';
import { acceptTransfer } from '../files/transfers/transfers.ts';
import { acceptHost } from '../hosts/accept.ts';
import { healthRoutes } from '../monitoring/health.ts';
import { signals } from '../monitoring/signals.ts';
import { acceptUploads } from '../recordings/keeping/upload.ts';
import type { Relay } from '../relay.ts';
import { basePathOf, withoutBase } from './base-path.ts';
import { readPresented } from './browser.ts';
import type { Certificate } from './certificate.ts';
import { Connection } from './connection.ts';
import { fileRoutes } from './files.ts';
import { senderOf } from './forwarded.ts';
import { limitStranger } from './greeting.ts';
import { refuseForeignCookie } from './inner-client.ts';
import { mcpRoutes } from './mcp.ts';
import { describeApi } from './openapi.ts';
import { takePort } from './port.ts';
import { restRoutes } from './rest.ts';
import { streamRoutes } from './streams.ts';
import { webRoutes } from './web.ts';

/** Milliseconds: longer than proxies keep an idle connection, so that it is not closed under their next request. */
const IDLE_CONNECTION = 125_000;
/** Milliseconds for a request to arrive. An import is read only as fast as it is stored. */
const LONGEST_UPLOAD = 3_600_000;

const SELF = ["'self'"];
const NONE = ["'none'"];
const CONTENT_POLICY = {
  defaultSrc: NONE,
  baseUri: NONE,
  frameAncestors: NONE,
  formAction: SELF,
  scriptSrc: SELF,
  connectSrc: SELF,
  fontSrc: SELF,
  manifestSrc: SELF,
  imgSrc: [...SELF, 'data:'],
  // xterm.js writes its colours into style elements and attributes.
  styleSrc: [...SELF, "'unsafe-inline'"],
};

/** Takes the port first, so that a port in use is reported before anything slow. It answers 503 until `serve`. */
export async function listen(
  port: number,
  address: string,
  certificate: Certificate | undefined,
): Promise<{ server: Server; port: number; renew(this: void, renewed: Certificate): void }> {
  const timeouts = { keepAliveTimeout: IDLE_CONNECTION, requestTimeout: LONGEST_UPLOAD };
  const secure = certificate && createTlsServer({ ...timeouts, ...certificate.pem });
  const server: Server = secure ?? createServer(timeouts);
  server.on('request', ({ url }, response) => {
    // A migration may take long, and must not be cut short by whatever restarts a dead relay.
    if (/\/livez(\?|$)/.test(url ?? ''))
      response.writeHead(200, { 'content-type': 'application/json' }).end('{"ok":true}');
    else response.writeHead(503, { 'retry-after': '1' }).end('The relay is starting.\n');
  });
  await takePort(server, port, address, 'Choose another with --port, or --port 0 for a free one.');
  return { server, port: (server.address() as AddressInfo).port, renew: ({ pem }) => secure?.setSecureContext(pem) };
}

/** Returns the way to close it. */
export function serve(relay: Relay, server: Server, webDirectory: string): () => Promise<void> {
  const base = basePathOf(relay.url);
  let description: object | undefined;
  const app = new Hono()
    .use(
      secureHeaders({ contentSecurityPolicy: CONTENT_POLICY, strictTransportSecurity: false, xFrameOptions: 'DENY' }),
    )
    .route('/', healthRoutes(relay))
    .get('/api/openapi.json', (http) => http.json((description ??= describeApi(relay.url))))
    .route('/api/v1', streamRoutes(relay))
    .route('/api/v1', fileRoutes(relay))
    .route('/api/v1', transferRoutes(relay))
    .route('/api/v1', restRoutes(relay))
    .route('/', mcpRoutes(relay))
    .all('/api/*', (http) => {
      throw new PtylineError('unknown_method', `There is no ${http.req.method} route at this path.`);
    })
    .route('/', webRoutes(webDirectory, base))
    .onError((thrown, http) => {
      const error = toPtylineError(thrown);
      return http.json({ error }, ERROR_STATUS[error.code] ?? 500, { 'cache-control': 'no-store' });
    });
  const listener = getRequestListener(app.fetch);
  server.removeAllListeners('request').on('request', (request, response) => {
    request.url = withoutBase(base, request.url);
    void listener(request, response);
  });

  const peers = new Set<Peer>();
  const sockets = {
    '/api/v1/socket': new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LIMITS.clientMessage }),
    '/api/v1/host': new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LIMITS.serverMessage }),
    '/api/v1/upload': new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LIMITS.clientMessage }),
    '/api/v1/transfer': new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: LIMITS.serverMessage,
    }),
  };
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    const path = withoutBase(base, request.url).split('?')[0];
    const { address, header } = senderOf(relay.settings.trustProxy, request);
    const { foreignCookie, token } = readPresented(relay, header, false);
    const refuse = (status: string): void =>
      void socket
        .on('error', () => undefined)
        .end(`HTTP/1.1 ${status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`);
    if (
      path !== '/api/v1/socket' &&
      path !== '/api/v1/host' &&
      path !== '/api/v1/upload' &&
      path !== '/api/v1/transfer'
    )
      return refuse('404 Not Found');
    if (foreignCookie) {
      void refuseForeignCookie(relay, address);
      return refuse('403 Forbidden');
    }
    sockets[path].handleUpgrade(request, socket, head, (opened) => {
      const peer =
        path === '/api/v1/socket'
          ? new Connection(relay, opened, address, token).peer
          : { '/api/v1/host': acceptHost, '/api/v1/upload': acceptUploads, '/api/v1/transfer': acceptTransfer }[path](
              relay,
              opened,
              address,
              limitStranger(request.socket),
            );
      peers.add(peer);
      signals.emit('socket', path, request.socket);
      // A peer's own pings are enough, unless a proxy's time-out has made the heartbeat shorter than theirs.
      const { heartbeat } = relay.settings;
      const pings = heartbeat < LIMITS.heartbeat ? setInterval(() => opened.ping(), heartbeat) : undefined;
      opened.once('close', () => {
        clearInterval(pings);
        peers.delete(peer);
      });
    });
  });

  return async () => {
    const closed = once(server.close(), 'close');
    for (const peer of peers) peer.close(new PtylineError('disconnected', 'The relay is shutting down.'));
    server.closeAllConnections();
    await Promise.race([closed, sleep(1000)]);
  };
}
