import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls, type TLSSocket } from 'node:tls';
import { bareHost } from '@ptyline/system';
import { portOf, type ProxyChoice } from './proxy.ts';

/** Milliseconds that a direct connection has to itself before a spare proxy is tried too. */
const HEAD_START = 1000;

/** How to get to one relay. */
export interface Way {
  proxy: ProxyChoice | null;
  /** The proxy is not in this environment: a host was once run with it. */
  remembered: boolean;
  /** Every authority to trust, where that is more than Node's own. */
  authorities: string[] | undefined;
  /** A certificate that is good whoever signed it. */
  fingerprint: string | null;
}

/** A connection that is ready for HTTP. No error has the proxy's password. */
export async function openConnection(url: URL, way: Way, signal: AbortSignal): Promise<Socket> {
  return url.protocol === 'https:' ? verified(await handshake(url, way, signal), way) : reach(url, way, signal);
}

/** Leaves it to the caller to judge the certificate. */
export async function handshake(url: URL, way: Way, signal: AbortSignal): Promise<TLSSocket> {
  return secure(await reach(url, way, signal), url, way, signal);
}

async function reach(url: URL, way: Way, signal: AbortSignal): Promise<Socket> {
  const { proxy } = way;
  if (!proxy) return dial(url, signal);
  if (!proxy.spare) return throughProxy(url, proxy.url, way, signal);

  signal.throwIfAborted();
  const decided = new AbortController();
  // AbortSignal.any holds its sources weakly, so a time-out could be collected before it fires.
  signal.addEventListener('abort', () => decided.abort());
  const direct = dial(url, decided.signal);
  const proxied = Promise.race([direct.catch(() => null), sleep(HEAD_START, null, { ref: false })]).then(
    (socket) => socket ?? throughProxy(url, proxy.url, way, decided.signal),
  );
  const first = await Promise.any([direct, proxied]).catch(({ errors }: { errors: Error[] }) => {
    throw new Error(errors.map(({ message }) => message).join(', and '));
  });
  decided.abort();
  for (const attempt of [direct, proxied])
    attempt.then((socket) => socket !== first && socket.destroy()).catch(() => undefined);
  return first;
}

async function throughProxy(url: URL, proxy: URL, way: Way, signal: AbortSignal): Promise<Socket> {
  try {
    const plain = await dial(proxy, signal);
    const socket = proxy.protocol === 'https:' ? verified(await secure(plain, proxy, way, signal), way) : plain;
    return await tunnel(socket, url, proxy, signal);
  } catch (error) {
    const why = signal.aborted ? 'no answer' : (error as Error).message;
    const forget = way.remembered ? '. It is remembered from this host; to forget it: HTTPS_PROXY= ptyline host' : '';
    // eslint-disable-next-line preserve-caught-error -- Errors are shown by their innermost cause.
    throw new Error(`the proxy ${proxy.host} failed: ${why}${forget}`);
  }
}

function dial(url: URL, signal: AbortSignal): Promise<Socket> {
  return opened(connect({ host: bareHost(url), port: portOf(url), noDelay: true }), 'connect', signal);
}

function secure(socket: Socket, url: URL, { authorities }: Way, signal: AbortSignal): Promise<TLSSocket> {
  const host = bareHost(url);
  const options = { socket, host, servername: isIP(host) ? '' : host, ca: authorities, rejectUnauthorized: false };
  return opened(connectTls(options), 'secureConnect', signal);
}

function verified(socket: TLSSocket, { fingerprint }: Way): TLSSocket {
  if (socket.authorized || socket.getPeerCertificate().fingerprint256 === fingerprint) return socket;
  socket.destroy();
  throw new Error(`its certificate is refused (${String(socket.authorizationError)})`);
}

async function opened<T extends Socket>(socket: T, event: string, signal: AbortSignal): Promise<T> {
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    socket.on('error', () => undefined).destroy();
    // A name with several addresses fails with one error for each, and no message.
    throw error instanceof AggregateError ? error.errors[0] : signal.aborted ? new Error('no answer') : error;
  }
}

async function tunnel(socket: Socket, url: URL, { username, password }: URL, signal: AbortSignal): Promise<Socket> {
  const path = `${url.hostname}:${portOf(url)}`;
  const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64');
  const headers = {
    host: path,
    connection: 'keep-alive',
    ...(username && { 'proxy-authorization': `Basic ${login}` }),
  };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket });
  try {
    const [{ statusCode = 0 }] = (await once(asking.end(), 'connect', { signal })) as [IncomingMessage];
    if (statusCode >= 200 && statusCode < 300) return socket;
    throw new Error(
      statusCode !== 407
        ? `it answered HTTP ${statusCode} to CONNECT ${path}. Have it allow that, or add ${bareHost(url)} to NO_PROXY`
        : username
          ? 'it refuses the user name or password (HTTP 407)'
          : 'it wants a password (HTTP 407). Give it as http://USER:PASSWORD@HOST:PORT',
    );
  } catch (error) {
    asking.on('error', () => undefined);
    socket.destroy();
    throw error;
  }
}
