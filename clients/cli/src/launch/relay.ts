import { fetchFrom } from '@ptyline/client/network';
import { PtylineError } from '@ptyline/protocol';
import { isLoopback, readEnrolment, writeEnrolment, type RelayLaunch, type RunningRelay } from '@ptyline/system';
import type { Invocation } from '../invocation.ts';
import { readLogin, writeLogin } from '../login.ts';
import type { RelayFlags } from './flags.ts';
import { loadService, starting, stopRequested, tellParent } from './service.ts';

export interface RelayOptions extends RelayFlags {
  /** Set by `up`. After a restart nobody needs a new link or code. */
  supervised?: 'first' | 'again';
}

export interface RelayReady {
  url: string;
  localUrl: string;
  port: number;
  loginUrl: string;
  /** For this machine's host, if it is not enrolled here yet. */
  code: string | null;
  /** The other relay that this machine's host belongs to. */
  hostBelongsTo: string | null;
}

export async function runRelay(invocation: Invocation, { supervised, ...flags }: RelayOptions): Promise<void> {
  const { home, env } = invocation;
  const [relay, ready] = await starting(async () => {
    const start = await loadService<RelayLaunch, RunningRelay>('relay');
    const running = await start({ home, env, ...flags, fetch: fetchFrom(invocation) });
    return [
      running,
      supervised === 'again' ? null : await settleIn(invocation, running, supervised !== undefined),
    ] as const;
  });
  const stopped = stopRequested(supervised !== undefined);
  if (supervised) await tellParent({ ready });
  else if (ready) announce(invocation, ready, { relay: process.pid });
  await stopped;
  await relay.close();
}

/** Points this machine's login and host at the relay, whose port may be new. Those of another machine's relay stay. */
async function settleIn(invocation: Invocation, relay: RunningRelay, withHost: boolean): Promise<RelayReady> {
  const { home } = invocation;
  const { relayId, url, localUrl, port, owner } = relay;
  const [login, enrolment] = [readLogin(home), readEnrolment(home)];
  if (login?.relayId === relayId) writeLogin(home, { ...login, url: localUrl });
  else if (!login || (relay.firstRun && isLoopback(login.url)))
    writeLogin(home, { ...(await owner.login()), url: localUrl, relayId });
  else
    invocation.note(
      `This CLI stays signed in to ${login.url}. To use this relay instead, pass the link below to: ptyline login`,
    );

  const ours = enrolment?.relayId === relayId;
  if (enrolment && ours) writeEnrolment(home, { ...enrolment, url: localUrl });
  const hostBelongsTo = enrolment && !ours && !isLoopback(enrolment.url) ? enrolment.url : null;
  const code = withHost && !hostBelongsTo ? await owner.enrolmentCode(ours ? enrolment.hostId : undefined) : null;
  return { url, localUrl, port, code, hostBelongsTo, loginUrl: await owner.loginLink() };
}

export function requireOwnHost(hostBelongsTo: string | null): void {
  if (hostBelongsTo)
    throw new PtylineError(
      'conflict',
      `This machine's host is enrolled with ${hostBelongsTo}. Run "ptyline relay" alone, or set another PTYLINE_HOME.`,
    );
}

export function signInLines({ url, loginUrl }: Pick<RelayReady, 'url' | 'loginUrl'>): string[] {
  return [
    '',
    `ptyline is running at ${url}`,
    '',
    'Open this link to sign in. It works once, for an hour; "ptyline web" makes another.',
    '',
    `  ${loginUrl}`,
  ];
}

export function announce(
  invocation: Invocation,
  { url, loginUrl }: RelayReady,
  pids: { relay: number | undefined; host?: number | undefined },
): void {
  invocation.result(
    { url, loginUrl, pids },
    ...signInLines({ url, loginUrl }),
    '',
    'Ctrl-C stops ptyline. Sessions keep running.',
  );
}
