import { PtylineError } from '@ptyline/protocol';

/** No message has the URL, which may hold a password. */
export function readRedisUrl(url: string | undefined, databaseUrl: string | undefined): string | undefined {
  if (url === undefined) return undefined;
  if (!URL.canParse(url) || !/^rediss?:$/.test(new URL(url).protocol))
    throw new PtylineError(
      'invalid_input',
      'REDIS_URL must look like redis://:password@host:6379, or rediss:// for TLS.',
    );
  if (databaseUrl) return url;
  throw new PtylineError(
    'invalid_input',
    'REDIS_URL makes this relay one of several nodes, which share a Postgres. Set DATABASE_URL too, or unset REDIS_URL.',
  );
}
