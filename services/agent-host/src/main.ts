/** The host's entry point. The CLI loads it for `ptyline host`. */
import { fileURLToPath } from 'node:url';
import { setEnvironmentData } from 'node:worker_threads';
import { dialFrom } from '@ptyline/client/network';
import { isAuthError } from '@ptyline/protocol';
import { lockDirectory, type HostLaunch, type RunningHost } from '@ptyline/system';
import pino from 'pino';
import { Host } from './host.ts';
import { serveLocalSocket } from './local-socket.ts';
import { readSettings } from './settings.ts';

/** A host that a command started ends once it has had no sessions, clients or relay for about this long. */
const IDLE_EXIT = 30_000;

export async function start({ home, env, onDemand, url, code, stopped }: HostLaunch): Promise<RunningHost> {
  const settings = readSettings(env);
  // A log that cannot be written must not stop the host.
  const logger = pino(
    { name: 'host', level: settings.logLevel, base: {} },
    pino.destination({ dest: 2, sync: true }).on('error', () => undefined),
  );
  await lockDirectory(home.host, 'host');
  // The directory that it was started in may be deleted or unmounted.
  process.chdir(home.root);
  dialFrom({ home, env });
  // The thread that uploads has a connection of its own.
  setEnvironmentData('place', { home, env: { ...env } });

  const close = async (): Promise<void> => {
    socket.close();
    await host.close();
    logger.info('stopped; the sessions keep running');
  };
  const stop = (): void => void close().then(stopped);
  const host = new Host({
    home,
    env,
    settings,
    logger,
    onDemand,
    stop,
    holderScript: fileURLToPath(new URL('holder.cjs', import.meta.url)),
  });
  await host.open(code ? undefined : url);
  const socket = await serveLocalSocket(host);

  if (onDemand) {
    let wasIdle = false;
    setInterval(() => {
      const idle = !host.enrolment && host.sessions.all.length === 0 && socket.clients === 0;
      if (idle && wasIdle) stop();
      wasIdle = idle;
    }, IDLE_EXIT / 2);
  }
  if (url && code) {
    await host.join(url, code).catch((error: unknown) => {
      // A service manager runs the same command line again, long after its code was used.
      if (!isAuthError(error) || host.enrolment?.url !== url) throw error;
      logger.warn(`The code is used or wrong, so the host goes on as ${host.name}.`);
    });
  }

  return { hostId: host.enrolment?.hostId ?? null, online: host.uplink?.accepted ?? Promise.resolve(), close };
}
