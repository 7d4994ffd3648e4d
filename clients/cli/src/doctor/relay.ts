/** What can be learnt of one address without signing in. */
import { once } from 'node:events';
import { wayTo, type Place, type Way } from '@ptyline/client/network';
import { openSocket } from '@ptyline/client/node';
import { checkCertificate } from './certificate.ts';
import { before, fail, ok, reasonOf, skip, warn, type Finding } from './finding.ts';

export type RelayFindings = Record<'reachability' | 'certificate' | 'websockets' | 'clock', Finding>;

/** Seconds. A one-time password is good for about a minute. */
const SKEW = { warn: 10, fail: 60 };

const ASK_PROXY =
  'Check that the proxy works and may reach the relay. Correct HTTPS_PROXY, or add the relay to NO_PROXY.';
const FIXES: [RegExp, string][] = [
  [/^the proxy /, ASK_PROXY],
  [/ENOTFOUND|EAI_AGAIN/, "Check the address, and its name's DNS record."],
  [
    /wrong version number|packet length|record layer/,
    'That port speaks plain HTTP. Use http://, or give the relay --tls-cert.',
  ],
  [
    /other side closed|ECONNRESET/,
    'If the relay serves TLS, use https://. If a tunnel leads to it, check both its ends.',
  ],
  [
    /ECONNREFUSED/,
    'Start the relay, or the proxy in front of it. For other machines it needs --listen 0.0.0.0 or a tunnel.',
  ],
];
const OTHERWISE =
  'Check that the relay runs, and that no firewall is in the way. Where a proxy is required, set HTTPS_PROXY.';

/** `start` is how to start it, if it is this machine's own. */
export async function checkRelay(
  address: string,
  place: Place,
  deadline: AbortSignal,
  start: string | null,
): Promise<RelayFindings> {
  const url = new URL(address);
  const way = wayTo(url, place);
  const [certificate, health, websockets] = await Promise.all([
    checkCertificate(url, way, deadline),
    before(deadline, askHealth(address, way)).catch((error: unknown) => {
      const why = reasonOf(error);
      const fix = (why.includes('ECONNREFUSED') && start) || FIXES.find(([cause]) => cause.test(why))?.[1];
      return {
        reachability: fail(
          `Cannot reach ${address}${through(way)}: ${why}.`,
          fix ?? (way.proxy ? ASK_PROXY : OTHERWISE),
        ),
        clock: null,
      };
    }),
    checkWebSockets(address, deadline),
  ]);
  if (health.clock) return { ...health, certificate, websockets };
  const unknown = skip(`Not checked at ${address}.`);
  const reachability = certificate.status === 'fail' ? ok(`${address} takes connections.`) : health.reachability;
  return { reachability, certificate, websockets: unknown, clock: unknown };
}

const through = ({ proxy }: Way): string =>
  proxy ? `${proxy.spare ? ', directly or' : ''} through the proxy ${proxy.url.host}` : '';

async function askHealth(
  address: string,
  way: Way,
): Promise<{ reachability: Finding; clock: Finding } | { reachability: Finding; clock: null }> {
  const asked = Date.now();
  const response = await fetch(`${address}/healthz`, { redirect: 'manual' });
  const { status, headers } = response;
  const clock = checkClock(address, Date.parse(headers.get('date') ?? ''), asked, Date.now());
  const body = (await response.json().catch(() => null)) as { ok?: unknown } | null;
  if (body?.ok === true) return { reachability: ok(`${address} answers${through(way)}.`), clock };
  if (body?.ok === false)
    return {
      reachability: fail(
        `${address} answers, and its database does not.`,
        "Check Postgres, and the relay's DATABASE_URL.",
      ),
      clock,
    };
  const location = headers.get('location')?.replace(/\/healthz$|\?.*/, '');
  const fix = location
    ? `It redirects to ${location}. Use the relay's final address, with no sign-in page in front.`
    : status >= 502 && status <= 504
      ? 'The relay is starting, or the proxy in front cannot reach it. Check that it runs, and where the proxy points.'
      : 'Check the address. Anything in front must pass every path to the relay, with no password of its own.';
  return { reachability: fail(`${address} answers HTTP ${status}, and not as a relay would.`, fix), clock: null };
}

/** `theirs` is cut to a second, and was read at some time between `asked` and `answered`. */
function checkClock(address: string, theirs: number, asked: number, answered: number): Finding {
  if (Number.isNaN(theirs)) return skip(`${address} does not give its time.`);
  const ahead = asked - (theirs + 1000);
  const seconds = Math.round(Math.max(0, ahead, theirs - answered) / 1000);
  if (seconds < SKEW.warn) return ok(`This machine and ${address} agree on the time.`);
  return (seconds < SKEW.fail ? warn : fail)(
    `This machine is ${seconds} s ${ahead > 0 ? 'ahead of' : 'behind'} ${address}, which upsets expiries and one-time codes.`,
    'On the machine that is wrong, run: sudo timedatectl set-ntp true (macOS: sudo sntp -sS time.apple.com)',
  );
}

async function checkWebSockets(address: string, deadline: AbortSignal): Promise<Finding> {
  const socket = openSocket(address, 'socket').on('error', () => undefined);
  try {
    await before(deadline, once(socket, 'open'));
    // Some proxies pass the handshake and nothing after it.
    socket.ping();
    await before(deadline, once(socket, 'pong'));
    return ok(`They reach ${address}.`);
  } catch (error) {
    return fail(
      `They do not reach ${address} (${reasonOf(error)}). Hosts and terminals need them.`,
      'Have the proxy in front pass them. In nginx: proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;',
    );
  } finally {
    socket.terminate();
  }
}
