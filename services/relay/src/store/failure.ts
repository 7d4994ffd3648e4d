import { PtylineError, toPtylineError } from '@ptyline/protocol';

/** From the socket, from postgres.js, and from a Postgres that is stopping or starting, or took this node to be frozen. */
const AWAY =
  /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENOTFOUND|EAI_AGAIN|CONNECT(ION)?_\w+|QUERY_TIMEOUT|57P0[1235]|25P03)$/;

/** What to tell a caller whose call threw. The relay dials nothing but its database, so a failed connection is that one. */
export function explain(thrown: unknown): PtylineError {
  for (let cause = thrown; cause instanceof Error; cause = cause.cause) {
    const code = 'code' in cause ? String(cause.code) : '';
    if (AWAY.test(code))
      return new PtylineError(
        'unreachable',
        `The relay cannot reach its database (${code}). It keeps trying; sessions keep running.`,
      );
  }
  return toPtylineError(thrown);
}
