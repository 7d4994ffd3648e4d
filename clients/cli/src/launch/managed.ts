/** `up` and `host` under a service manager, where stdout is a log that no sign-in link may reach. */
import { once } from 'node:events';
import { join } from 'node:path';
import { toPtylineError } from '@ptyline/protocol';
import { connectTo, type Home } from '@ptyline/system';
import { readRecord } from '../install/record.ts';
import type { Invocation } from '../invocation.ts';
import type { Report } from './service.ts';

/** Tells an `install` that is waiting how the start went. It says nothing more after the first time. */
export type Tell = (report: Report<object>) => Promise<void>;

export const installSocket = (home: Home): string => join(home.root, 'install.sock');

export async function runManaged({ home, env }: Invocation, run: (tell: Tell) => Promise<void>): Promise<void> {
  const installer = connectTo(installSocket(home)).on('error', () => undefined);
  const closed = once(installer.resume(), 'close').catch(() => undefined);
  const tell: Tell = async (report) => {
    if (installer.writable) installer.end(JSON.stringify(report), () => installer.destroy());
    await closed;
  };
  try {
    Object.assign(env, readRecord(home)?.settings);
    await run(tell);
  } catch (error) {
    await tell({ error: toPtylineError(error).toJSON() });
    throw error;
  }
}
