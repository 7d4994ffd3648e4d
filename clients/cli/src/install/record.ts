import { join } from 'node:path';
import { PROXY_VARIABLE } from '@ptyline/client/network';
import { isLocked, readJson, readOwnRelay, type Environment, type Home } from '@ptyline/system';
import { pick, type Variables } from '../launch/flags.ts';

export type Kind = 'up' | 'host';

/** The service that runs this home. Its settings may be secret, so they are here, in a private file, and not in its unit. */
export interface ServiceRecord {
  kind: Kind;
  /** Its unit or agent. */
  file: string;
  /** Node and the script. */
  program: [string, string];
  settings: Variables;
}

const FOR_SESSIONS = /^(LANG|LANGUAGE|LC_\w+|TZ|SHELL)$/;
const FOR_HOST = /^(PTYLINE_(SCROLLBACK|TAIL_MB|SPOOL_\w+|SSH_(CONFIG|IDLE)|LOG_LEVEL)|NODE_EXTRA_CA_CERTS)$/;
const FOR_RELAY = /^(PTYLINE_\w+|DATABASE_URL|REDIS_URL|PG[A-Z]+)$/;
const FOR_COMMANDS = /^PTYLINE_(HOME|URL|TOKEN|AGENT|SESSION\w*|MENU_KEY|SHELL_INTEGRATION)$/;

export const recordFile = (home: Home): string => join(home.root, 'service.json');

export function readRecord(home: Home): ServiceRecord | null {
  return readJson(recordFile(home)) as ServiceRecord | null;
}

/** Whether a variable goes from the shell that installs a service to that service. */
export function isCarried(kind: Kind, name: string): boolean {
  if ([FOR_SESSIONS, FOR_HOST, PROXY_VARIABLE].some((names) => names.test(name))) return true;
  return kind === 'up' && isRelaySetting(name);
}

/** A service's settings. Later sources win, and an empty value removes one. */
export function carried(kind: Kind, ...sources: Environment[]): Variables {
  const settings = new Map<string, [name: string, value: string]>();
  for (const source of sources) {
    // Another provider starts afresh, and a key goes only to the URL that it was given for.
    const differs = (name: string): boolean => name in source && source[name] !== (settings.get(name)?.[1] ?? '');
    const stale = differs('PTYLINE_AI_PROVIDER')
      ? ['URL', 'MODEL', 'CONTEXT', 'KEY']
      : differs('PTYLINE_AI_URL')
        ? ['KEY']
        : [];
    for (const name of stale) settings.delete(`PTYLINE_AI_${name}`);
    // https_proxy and HTTPS_PROXY are one setting, and the lower case wins by sorting last.
    for (const entry of Object.entries(pick(source, (name) => isCarried(kind, name))).sort())
      settings.set(entry[0].toUpperCase(), entry);
  }
  return Object.fromEntries([...settings.values()].filter(([, value]) => value));
}

export function isRelaySetting(name: string): boolean {
  return FOR_RELAY.test(name) && !FOR_COMMANDS.test(name) && !FOR_HOST.test(name);
}

/** For commands that work on the relay's files or database: what the shell does not set is as its service has it. */
export function inheritRelaySettings(home: Home, env: Environment): void {
  for (const [name, value] of Object.entries(readRecord(home)?.settings ?? {}))
    if (isRelaySetting(name)) env[name] ??= value;
}

/** For commands that work on the keyring: a running relay's may not be in its home, where an earlier copy may lie. */
export async function inheritKeyring(home: Home, env: Environment): Promise<void> {
  const running = (await isLocked(home.relay)) ? readOwnRelay(home)?.keyring : undefined;
  if (running) env.PTYLINE_KEYRING ||= running;
  inheritRelaySettings(home, env);
}
