import { setTimeout as sleep } from 'node:timers/promises';
import { post } from '@ptyline/client';
import { hasCode, PtylineError, type Output } from '@ptyline/protocol';
import { isLoopback } from '@ptyline/system';
import type { Invocation } from '../invocation.ts';

type Pairing = Output<'pairing.begin'>;

const RETRY = 2000;
/** Tries in a row, with the network down, before giving up. */
const MOST_FAILURES = 15;

export async function beginPairing(url: string, label: string): Promise<Pairing> {
  const pairing = await post(url, 'pairing.begin', { label }).catch((error: unknown) => {
    if (!hasCode(error, 'unknown_method')) throw error;
    throw new PtylineError('needs_relay', 'This relay is too old to sign a CLI in through a browser. Use a password.');
  });
  // A relay behind a tunnel may know only its loopback address.
  return isLoopback(pairing.link) && !isLoopback(url) ? { ...pairing, link: `${url}/device#${pairing.code}` } : pairing;
}

export function showPairing(invocation: Invocation, { link, code }: Pairing): void {
  invocation.note(
    'Open this link in a browser, on any machine, within 10 minutes:',
    '',
    `  ${link}`,
    '',
    `Confirm there if it shows the code ${code}.`,
  );
}

export async function awaitAnswer(
  url: string,
  { secret }: Pairing,
  signal?: AbortSignal,
): Promise<Output<'auth.refresh'>> {
  for (let failures = 0; ; signal?.throwIfAborted()) {
    try {
      const { login } = await post(url, 'pairing.wait', { secret });
      if (login) return login;
      failures = 0;
    } catch (error) {
      if (!hasCode(error, 'unreachable') || ++failures > MOST_FAILURES) throw error;
      await sleep(RETRY);
    }
  }
}
