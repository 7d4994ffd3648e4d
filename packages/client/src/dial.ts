import { hasCode, isAuthError, type Socket } from '@ptyline/protocol';
import { greet, HttpSocket } from './http-socket.ts';
import { unreachable } from './http.ts';

export const OPEN_TIMEOUT = 10_000;
/** A WebSocket's `readyState`. */
const OPEN = 1;
/** Milliseconds that a WebSocket has to itself before it is suspected of being blocked. */
const HEAD_START = 1500;
/** Where HTTP is slow, a WebSocket gets this many times what HTTP took. */
const SLOWNESS = 3;

export interface Route<Link> {
  address: string;
  open(): Socket | Promise<Socket>;
  /** Takes the socket that won, in the very turn that it opens, so that none of its messages is missed. */
  adopt(socket: Socket): Link;
}

/** Opens a WebSocket, unless `unwanted` aborts first. */
export async function dialSocket<Link>(route: Route<Link>, unwanted?: AbortSignal): Promise<Link> {
  const socket = await route.open();
  socket.binaryType = socket.terminate ? 'nodebuffer' : 'arraybuffer';
  if (socket.readyState === OPEN && !unwanted?.aborted) return route.adopt(socket);
  return new Promise((resolve, reject) => {
    const settle = (): void => {
      clearTimeout(timer);
      unwanted?.removeEventListener('abort', abandon);
    };
    const fail = (why: string | undefined): void => {
      settle();
      reject(unreachable(route.address, why));
    };
    const abandon = (): void => {
      fail(`no answer in ${OPEN_TIMEOUT / 1000} s`);
      socket.close();
    };
    const timer = setTimeout(abandon, OPEN_TIMEOUT);
    unwanted?.addEventListener('abort', abandon);
    socket.addEventListener('error', ({ message }) => fail(message));
    socket.addEventListener('open', () => {
      settle();
      resolve(route.adopt(socket));
    });
    if (unwanted?.aborted) abandon();
  });
}

/**
 * Opens a WebSocket to a relay or, where they are blocked, its stand-in over HTTP. They count as blocked if one fails
 * both before and after the relay answers HTTP: a single failure may be a relay that was only just starting.
 */
export async function dialRelay<Link>(route: Route<Link>, token: string | undefined): Promise<Link> {
  const decided = new AbortController();
  const giveUp = setTimeout(() => decided.abort(), OPEN_TIMEOUT);
  const attempt = (): Promise<Link> =>
    dialSocket({ ...route, adopt: (socket) => (decided.abort(), route.adopt(socket)) }, decided.signal);
  try {
    const first = attempt();
    const early = await within(HEAD_START, first);
    if (early) return early;

    const asked = performance.now();
    try {
      await greet(route.address, token, decided.signal);
    } catch (error) {
      if (!decided.signal.aborted && (isAuthError(error) || hasCode(error, 'forbidden'))) throw error;
      return await first;
    }
    clearTimeout(giveUp);
    const patience = Math.max(HEAD_START, SLOWNESS * (performance.now() - asked));
    const late = await within(patience, decided.signal.aborted ? first : attempt());
    // The first has opened after all, if the second was called off.
    return late ?? (decided.signal.aborted ? await first : route.adopt(new HttpSocket(route.address)));
  } finally {
    clearTimeout(giveUp);
    decided.abort();
  }
}

/** Null if it fails, or takes longer. */
function within<T>(milliseconds: number, promise: Promise<T>): Promise<T | null> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(null), milliseconds);
    void promise.then(resolve, () => resolve(null)).finally(() => clearTimeout(timer));
  });
}
