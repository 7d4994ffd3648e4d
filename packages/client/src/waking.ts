import type { Peer } from '@ptyline/protocol';

/** Milliseconds that a link has to answer before a second is dialled beside it. A slower one can still win. */
export const PROBE_HEAD_START = 200;
/** Milliseconds after which, with neither link heard from, the client counts as offline. */
const PROBE_PATIENCE = 3000;
/** How many HTTP/1.1 connections a browser keeps to one server. */
const KEPT_CONNECTIONS = 6;

/**
 * Pings a link that may have died unnoticed, and races a new one against the answer. `replace` dials that one and takes
 * it into use. The old link is closed unless it answers first, or `unwanted` aborts.
 */
export async function probe(
  peer: Peer,
  replace: (unwanted: AbortSignal) => Promise<void>,
  unwanted: AbortSignal,
): Promise<void> {
  const decided = new AbortController();
  const timers = [
    setTimeout(() => void replace(decided.signal).then(giveUp, giveUp), PROBE_HEAD_START),
    setTimeout(giveUp, PROBE_PATIENCE),
  ];
  function giveUp(): void {
    if (!decided.signal.aborted) peer.close();
  }
  function decide(): void {
    timers.forEach(clearTimeout);
    decided.abort();
  }
  unwanted.addEventListener('abort', decide);
  await peer.ping();
  decide();
}

/** By this device's clock, so it is only a hint that asking for a new token first will save a round of dialling. */
export function looksExpired(token: string | undefined): boolean {
  try {
    const payload = token?.split('.')[1]?.replaceAll('-', '+').replaceAll('_', '/') ?? '';
    return (JSON.parse(atob(payload)) as { exp: number }).exp * 1000 < Date.now();
  } catch {
    return false;
  }
}

/**
 * Asks again beside a request that is slow, and gives the first outcome. A browser sends a request down a connection
 * that it kept from before, which may be dead too.
 */
export function hedged<T>(ask: () => Promise<T>): Promise<T> {
  const timers: ReturnType<typeof setTimeout>[] = [];
  return new Promise<T>((resolve, reject) => {
    for (let turn = 0; turn < KEPT_CONNECTIONS; turn++)
      timers.push(setTimeout(() => void ask().then(resolve, reject), turn * PROBE_HEAD_START));
  }).finally(() => timers.forEach(clearTimeout));
}
