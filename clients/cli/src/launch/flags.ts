import { resolve } from 'node:path';
import type { Environment, RelayLaunch } from '@ptyline/system';

export type RelayFlags = Omit<RelayLaunch, 'home' | 'env'>;

export type Variables = Record<string, string>;

/** Each of the relay's flags, and the variable that means the same. */
const FLAGS = [
  ['port', '--port', 'PTYLINE_PORT'],
  ['listen', '--listen', 'PTYLINE_LISTEN'],
  ['publicUrl', '--public-url', 'PTYLINE_PUBLIC_URL'],
  ['tlsCert', '--tls-cert', 'PTYLINE_TLS_CERT'],
  ['tlsKey', '--tls-key', 'PTYLINE_TLS_KEY'],
  ['trustProxy', '--trust-proxy', 'PTYLINE_TRUST_PROXY'],
] as const;

const PATH_VARIABLE = /^(PTYLINE_(TLS_CERT|TLS_KEY|KEYRING|\w+_FILE)|NODE_EXTRA_CA_CERTS)$/;

export function asVariables(flags: RelayFlags): Variables {
  return Object.fromEntries(
    FLAGS.flatMap(([option, , name]) => (flags[option] === undefined ? [] : [[name, String(flags[option])]])),
  );
}

/** The command line for those variables that have a flag. */
export function asArguments(variables: Variables): string[] {
  return FLAGS.flatMap(([, flag, name]) => (variables[name] === undefined ? [] : [flag, variables[name]]));
}

export function hasFlag(name: string): boolean {
  return FLAGS.some(([, , variable]) => variable === name);
}

/** The variables that are `wanted`, with paths that hold in any directory. */
export function pick(env: Environment, wanted: (name: string) => boolean): Variables {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value !== undefined && wanted(name) ? [[name, value && PATH_VARIABLE.test(name) ? resolve(value) : value]] : [],
    ),
  );
}
