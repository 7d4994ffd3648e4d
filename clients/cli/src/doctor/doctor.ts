import { relayUrl } from '@ptyline/client';
import { toPtylineError } from '@ptyline/protocol';
import { isLocked, readEnrolment, readOwnRelay } from '@ptyline/system';
import { printable } from '@ptyline/terminal';
import { readRecord } from '../install/record.ts';
import { managerOf } from '../install/service.ts';
import type { Invocation } from '../invocation.ts';
import { readLogin } from '../login.ts';
import { before, fail, skip, type CheckName, type Finding } from './finding.ts';
import { checkDisk, checkLingering, checkService } from './machine.ts';
import { checkHost, checkLogin, checkVersions, publishedVersion, type Seen } from './peers.ts';
import { checkRelay, type RelayFindings } from './relay.ts';
import { checkShell } from './shell.ts';

export interface DoctorOptions {
  url?: string;
  /** Milliseconds. */
  timeout: number;
}

type Check = { name: CheckName } & Finding;

const OF_RELAYS = ['reachability', 'certificate', 'websockets', 'clock'] as const;
const LABELS = { ok: 'ok', skip: '-', warn: 'WARN', fail: 'FAIL' };

/** A check that cannot be made has failed, and the others go on. */
function broken(error: unknown): Finding {
  return fail(`It cannot be checked: ${toPtylineError(error).message}`, 'Correct that, and run this again.');
}

/** Null for a file that is damaged. The check that needs it says so. */
function readable<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

export async function runDoctor(invocation: Invocation, { url, timeout }: DoctorOptions): Promise<void> {
  const { home, env, options } = invocation;
  const deadline = AbortSignal.timeout(timeout);
  const record = readable(() => readRecord(home));
  const manager = managerOf(record?.kind ?? 'up', invocation);
  const restart = record && manager.hints.restart;

  const own = readable(() => readOwnRelay(home));
  const configured = [
    env.PTYLINE_URL ? relayUrl(env.PTYLINE_URL) : readable(() => readLogin(home))?.url,
    readable(() => readEnrolment(home))?.url,
    ...(own && (await isLocked(home.relay)) ? [own.localUrl, own.url] : []),
  ];
  const addresses = url ? [relayUrl(url)] : options.local ? [] : [...new Set(configured.flatMap((each) => each ?? []))];

  const seen = (asking: Promise<Seen>): Promise<Seen> => asking.catch((error: unknown) => ({ finding: broken(error) }));
  const [relays, login, host, published, disk, service, lingering, shell] = await Promise.all([
    Promise.all(
      addresses.map((address) =>
        checkRelay(address, invocation, deadline, address === own?.localUrl ? (restart ?? 'ptyline up') : null).catch(
          (error: unknown): Partial<RelayFindings> => ({ reachability: broken(error) }),
        ),
      ),
    ),
    url || options.local ? null : checkLogin(invocation, deadline),
    seen(checkHost(invocation, restart, deadline)),
    addresses[0] && (url || !readable(() => readLogin(home))) ? publishedVersion(addresses[0], deadline) : {},
    before(deadline, checkDisk(home.root)).catch(broken),
    (async () => checkService(readRecord(home), manager, home, deadline))().catch(broken),
    checkLingering(invocation, record !== null, timeout).catch(broken),
    checkShell(invocation, timeout).catch(broken),
  ]);

  const noRelay = (name: CheckName): Finding =>
    skip(name === 'reachability' ? 'There is no relay. "ptyline up" starts one; --url URL checks one.' : 'No relay.');
  const checks = (name: CheckName, ...findings: (Finding | undefined)[]): Check[] =>
    findings.flatMap((finding) => (finding ? [{ name, ...finding }] : []));
  print(invocation, [
    ...OF_RELAYS.flatMap((name) =>
      checks(name, ...(relays.length > 0 ? relays.map((each) => each[name]) : [noRelay(name)])),
    ),
    ...checks('login', login?.finding),
    ...checks('host', host.finding),
    ...checks('versions', checkVersions([{ versions: published }, login ?? {}, host], restart)),
    ...checks('disk', disk),
    ...checks('service', service),
    ...checks('lingering', lingering),
    ...checks('shell', shell),
  ]);
}

function print(invocation: Invocation, checks: Check[]): void {
  const count = (status: Finding['status']): number => checks.filter((check) => check.status === status).length;
  const counted = (number: number, noun: string): string => `${number || 'no'} ${noun}${number === 1 ? '' : 's'}`;
  const row = (label: string, name: string, text: string): string =>
    label.padEnd(6) + name.padEnd(14) + printable(text);
  invocation.result(
    { ok: count('fail') === 0, checks },
    ...checks.flatMap(({ name, status, message, fix }) => [
      row(LABELS[status], name, message),
      ...(fix ? [row('', '', `Fix: ${fix}`)] : []),
    ]),
    '',
    `Found ${counted(count('fail'), 'failure')} and ${counted(count('warn'), 'warning')}.`,
  );
  if (count('fail') > 0) process.exitCode = 1;
}
