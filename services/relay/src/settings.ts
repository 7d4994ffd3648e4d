import { join, resolve } from 'node:path';
import { nameSchema, parseDuration, PtylineError, validate } from '@ptyline/protocol';
import type { RelayLaunch } from '@ptyline/system';
import { z } from 'zod';
import type { Endpoint } from './assistant/providers/endpoint.ts';
import { readEndpoint } from './assistant/providers/settings.ts';
import { readSsoSettings, type SsoSettings } from './auth/sso/settings.ts';
import { readRedisUrl } from './cluster/settings.ts';
import { readPublicUrl } from './transport/base-path.ts';
import type { TlsFiles } from './transport/certificate.ts';
import { readTrust, type Trust } from './transport/forwarded.ts';

export interface Settings {
  port: number;
  listen: string;
  publicUrl: string | undefined;
  metrics: { port: number; listen: string } | undefined;
  tls: TlsFiles | undefined;
  trustProxy: Trust | undefined;
  databaseUrl: string | undefined;
  /** With it, this relay is one of several nodes. */
  redisUrl: string | undefined;
  keyring: string;
  /** Milliseconds that an access token lasts. */
  accessTtl: number;
  /** Milliseconds between signs of life on a call that waits. */
  heartbeat: number;
  /** Milliseconds that an approval waits for its answer. */
  approvalTtl: number;
  /** Milliseconds that a host is away before anyone is told. */
  offlineAfter: number;
  /** Milliseconds for which one of several nodes serves its sockets without the database. */
  databaseGrace: number;
  /** Bytes that one workspace's recordings may take. */
  recordingQuota: number;
  /** Refusals a minute that are audited for one user, or one address that has not signed in. The rest are only logged. */
  auditedRefusals: number;
  owner: string | undefined;
  sso: SsoSettings | undefined;
  ai: {
    /** It wins over the provider that an admin has stored. */
    endpoint: Endpoint | undefined;
    /** Milliseconds of silence in an answer that make a stall. */
    timeout: number;
    /** Requests a minute that one user may make to the provider. */
    rate: number;
    fetch: typeof fetch;
  };
  logLevel: string;
}

const schema = z.object({
  PTYLINE_PORT: z.coerce.number().int().min(0).max(65_535).default(7420),
  PTYLINE_LISTEN: z.string().default('127.0.0.1'),
  PTYLINE_PUBLIC_URL: z.string().optional(),
  PTYLINE_METRICS_PORT: z.coerce.number().int().min(1).max(65_535).optional(),
  PTYLINE_METRICS_LISTEN: z.string().default('127.0.0.1'),
  PTYLINE_TLS_CERT: z.string().optional(),
  PTYLINE_TLS_KEY: z.string().optional(),
  PTYLINE_TRUST_PROXY: z.string().optional(),
  PTYLINE_KEYRING: z.string().optional(),
  PTYLINE_ACCESS_TTL: z.string().default('15m'),
  PTYLINE_HEARTBEAT: z.string().default('15s'),
  PTYLINE_APPROVAL_TTL: z.string().default('15m'),
  PTYLINE_OFFLINE_AFTER: z.string().default('2m'),
  PTYLINE_DATABASE_GRACE: z.string().default('5m'),
  PTYLINE_RECORDING_QUOTA_MB: z.coerce
    .number()
    .positive()
    .max(2 ** 32)
    .default(10_240),
  PTYLINE_AUDITED_REFUSALS: z.coerce.number().int().min(1).default(300),
  PTYLINE_AI_TIMEOUT: z.string().default('30s'),
  PTYLINE_AI_RATE: z.coerce.number().int().min(1).default(300),
  PTYLINE_OWNER: nameSchema.optional(),
  PTYLINE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  DATABASE_URL: z.string().optional(),
  REDIS_URL: z.string().optional(),
});

export function readSettings(launch: RelayLaunch): Settings {
  const env = validate(schema, Object.fromEntries(Object.entries(launch.env).filter(([, value]) => value)));
  const metricsPort = env.PTYLINE_METRICS_PORT;
  return {
    port: launch.port ?? env.PTYLINE_PORT,
    listen: addressOf(launch.listen ?? env.PTYLINE_LISTEN),
    metrics: metricsPort ? { port: metricsPort, listen: addressOf(env.PTYLINE_METRICS_LISTEN) } : undefined,
    publicUrl: readPublicUrl(launch.publicUrl ?? env.PTYLINE_PUBLIC_URL),
    tls: tlsFiles(launch.tlsCert ?? env.PTYLINE_TLS_CERT, launch.tlsKey ?? env.PTYLINE_TLS_KEY),
    trustProxy: readTrust(launch.trustProxy ?? env.PTYLINE_TRUST_PROXY),
    databaseUrl: env.DATABASE_URL,
    redisUrl: readRedisUrl(env.REDIS_URL, env.DATABASE_URL),
    keyring: env.PTYLINE_KEYRING ?? join(launch.home.relay, 'keyring.json'),
    accessTtl: durationOf('PTYLINE_ACCESS_TTL', env.PTYLINE_ACCESS_TTL, '2s', '24h'),
    heartbeat: durationOf('PTYLINE_HEARTBEAT', env.PTYLINE_HEARTBEAT, '100ms', '10m'),
    approvalTtl: durationOf('PTYLINE_APPROVAL_TTL', env.PTYLINE_APPROVAL_TTL, '1s', '24h'),
    offlineAfter: durationOf('PTYLINE_OFFLINE_AFTER', env.PTYLINE_OFFLINE_AFTER, '1s', '24h'),
    databaseGrace: durationOf('PTYLINE_DATABASE_GRACE', env.PTYLINE_DATABASE_GRACE, '1s', '24h'),
    recordingQuota: Math.ceil(env.PTYLINE_RECORDING_QUOTA_MB * 1024 * 1024),
    auditedRefusals: env.PTYLINE_AUDITED_REFUSALS,
    owner: env.PTYLINE_OWNER,
    sso: readSsoSettings(launch.env),
    ai: {
      endpoint: readEndpoint(launch.env),
      timeout: durationOf('PTYLINE_AI_TIMEOUT', env.PTYLINE_AI_TIMEOUT, '100ms', '5m'),
      rate: env.PTYLINE_AI_RATE,
      fetch: launch.fetch ?? fetch,
    },
    logLevel: env.PTYLINE_LOG_LEVEL,
  };
}

function addressOf(text: string): string {
  const address = text.replace(/^\[|\]$/g, '');
  // To Node, no address means all of them.
  if (address) return address;
  throw new PtylineError('invalid_input', 'The address to listen on is empty. For every address, use 0.0.0.0.');
}

function tlsFiles(cert: string | undefined, key: string | undefined): TlsFiles | undefined {
  if (cert === undefined && key === undefined) return undefined;
  if (cert && key) return { cert: resolve(cert), key: resolve(key) };
  throw new PtylineError('invalid_input', 'To serve TLS, give both --tls-cert FILE and --tls-key FILE.');
}

function durationOf(setting: string, text: string, least: string, most: string): number {
  let duration = NaN;
  try {
    duration = parseDuration(text);
  } catch {
    // The error below names the setting.
  }
  if (duration >= parseDuration(least) && duration <= parseDuration(most)) return duration;
  throw new PtylineError('invalid_input', `${setting} must be a duration from ${least} to ${most}. "${text}" is not.`);
}
