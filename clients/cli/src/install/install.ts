import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { post, relayUrl } from '@ptyline/client';
import { rememberProxy } from '@ptyline/client/network';
import { isAuthError, PtylineError } from '@ptyline/protocol';
import {
  freePort,
  isLocked,
  isLoopback,
  readEnrolment,
  writeEnrolment,
  type Home,
  type RelayLaunch,
} from '@ptyline/system';
import type { Invocation } from '../invocation.ts';
import { asVariables, hasFlag, type RelayFlags, type Variables } from '../launch/flags.ts';
import { relayToJoin, stopHost, type HostOptions, type HostReady } from '../launch/host.ts';
import { requireOwnHost, signInLines, type RelayReady } from '../launch/relay.ts';
import { runningUp } from '../launch/running.ts';
import { loadBundle } from '../launch/service.ts';
import { STOP_SECONDS } from './manager.ts';
import { carried, isRelaySetting, readRecord, recordFile, type Kind } from './record.ts';
import { installService, uninstallService, type Installed } from './service.ts';
import { lingerCommand } from './systemd.ts';

const conflict = (message: string): PtylineError => new PtylineError('conflict', message);

export async function installUp(invocation: Invocation, flags: RelayFlags): Promise<void> {
  const { home, env } = invocation;
  const running = await runningUp(home);
  const foreground = running?.managed ? null : running;
  const settings = settingsFor('up', home, foreground?.flags ?? {}, env, asVariables(flags));

  const enrolment = readEnrolment(home);
  if (enrolment && !isLoopback(enrolment.url) && !existsSync(home.relay)) requireOwnHost(enrolment.url);
  if (!running && (await isLocked(home.relay)))
    throw conflict('A relay is running in this home. Stop it with Ctrl-C, and run this again. Sessions keep running.');
  const lacking = foreground?.others.filter((name) => isRelaySetting(name) && !(name in settings) && !(name in env));
  if (lacking?.length)
    throw conflict(
      `The running "ptyline up" has ${lacking.join(', ')} set, and this shell does not. Set the same here, or stop it first.`,
    );
  (await loadBundle<{ check(launch: RelayLaunch): void }>('relay')).check({ home, env: settings });
  // Browsers and hosts must find it at the same port after a restart.
  if (Number(settings.PTYLINE_PORT) === 0) settings.PTYLINE_PORT = String(await freePort());

  const installed = await installService<Pick<RelayReady, 'url' | 'loginUrl'>>(invocation, {
    kind: 'up',
    settings,
    async makeWay() {
      if (foreground) await stopUp(invocation, foreground.pid);
      else if (!running) await stopHost(home, 'any');
    },
  });
  const { ready } = installed;
  report(invocation, 'up', settings, installed, ready ? signInLines(ready) : ['', 'To sign in, run: ptyline web']);
}

export async function installHost(invocation: Invocation, options: HostOptions): Promise<void> {
  const { home, env } = invocation;
  const settings = settingsFor('host', home, env);
  if (await runningUp(home)) throw conflict('"ptyline up" runs this host. To keep both up, run: ptyline up install');
  const [address, { code }, before] = [relayToJoin(invocation, options), options, readEnrolment(home)];
  const url = address && relayUrl(address);
  // The code is used here, so that it is in no file, and a wrong one changes nothing.
  if (url && code)
    await post(url, 'host.redeem', { code }).then(
      (enrolment) => writeEnrolment(home, { ...enrolment, url }),
      (error: unknown) => {
        if (!isAuthError(error) || before?.url !== url) throw error;
        invocation.note(`The code is used or wrong, so the host goes on as ${before.name}.`);
      },
    );
  else if (url && before) writeEnrolment(home, { ...before, url });
  const enrolment = readEnrolment(home);
  if (enrolment) rememberProxy(enrolment.url, invocation);

  const installed = await installService<HostReady>(invocation, {
    kind: 'host',
    settings,
    makeWay: () => stopHost(home, 'any'),
  });
  report(invocation, 'host', settings, installed, [
    '',
    !enrolment
      ? 'It has no relay. To give it one, run: ptyline host install --url URL --code CODE'
      : installed.ready?.online
        ? `It is online at ${enrolment.url} as ${enrolment.name}.`
        : `It is not online at ${enrolment.url} yet. To find out why, run: ptyline doctor`,
  ]);
}

export async function uninstall(invocation: Invocation, kind: Kind): Promise<void> {
  const service = await uninstallService(invocation, kind);
  const other = readRecord(invocation.home)?.kind;
  invocation.result(
    { removed: service !== null, service: service?.name ?? null },
    service
      ? `${service.stopped ? `Stopped and removed ${service.name}` : `Removed ${service.name}, and stopped nothing`}. Sessions keep running, and all data stays.`
      : `No such service is installed.${other ? ` To remove the one that is, run: ptyline ${other} uninstall` : ''}`,
  );
}

/** Those of the last install stay unless given again, so that an upgrade from a bare shell keeps its database. */
function settingsFor(kind: Kind, home: Home, ...sources: Invocation['env'][]): Variables {
  const record = readRecord(home);
  if (record && record.kind !== kind)
    throw conflict(
      `This home has the service of "ptyline ${record.kind} install". Remove that first with "ptyline ${record.kind} uninstall", or set another PTYLINE_HOME.`,
    );
  return carried(kind, record?.settings ?? {}, ...sources);
}

async function stopUp(invocation: Invocation, pid: number): Promise<void> {
  invocation.note(`Taking over from the running "ptyline up" (pid ${pid}).`);
  if ((await runningUp(invocation.home))?.pid === pid) process.kill(pid, 'SIGTERM');
  for (const giveUp = performance.now() + STOP_SECONDS * 1000; await runningUp(invocation.home); await sleep(50))
    if (performance.now() > giveUp) throw conflict(`It does not stop. End pid ${pid}, and run this again.`);
}

function report(
  invocation: Invocation,
  kind: Kind,
  settings: Variables,
  { manager: { name, file, hints }, lingering, ready }: Installed<object>,
  outcome: string[],
): void {
  const kept = Object.keys(settings).filter((each) => /^PTYLINE_|_URL$|^PG|_proxy$/i.test(each) && !hasFlag(each));
  const linger = lingering === false ? lingerCommand(invocation.env) : null;
  invocation.result(
    { service: name, file, ready: ready !== null, lingering, lingerCommand: linger, ...ready },
    `Installed and enabled ${file}.${ready ? '' : ' It has not said yet that it is ready.'}`,
    ...(kept.length > 0 ? [`It has ${kept.join(', ')} from ${recordFile(invocation.home)}.`] : []),
    ...outcome,
    '',
    'Each of these keeps every session:',
    `  Restart  ${hints.restart}`,
    `  Upgrade  install the new ptyline, then: ptyline ${kind} install`,
    `  Remove   ptyline ${kind} uninstall`,
    `Its log: ${hints.logs}`,
    ...(linger
      ? ['', 'Logging out would end it and its sessions. To prevent that, and start it at boot, run:', `  ${linger}`]
      : []),
  );
}
