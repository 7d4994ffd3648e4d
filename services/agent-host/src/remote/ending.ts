/** Tells a connection's end from its program's, by what ssh itself wrote. */
import { explainSsh, failed, tidy } from '../ssh/explain.ts';

/** ssh says this last whenever its terminal closes, and a cause just before it. */
const CLOSED = /^Connection to \S+ closed\.$/;
const CAUSE = /closed by remote host|^(client_loop|Read from remote|Received disconnect|Disconnected from|Bad packet)/;

const linesOf = (said: string): string[] => said.split(/[\r\n]+/).filter(Boolean);

export function whyDropped(said: string, exitCode: number, profile: { name: string }): string | undefined {
  const lines = linesOf(said);
  const closed = CLOSED.test(lines.at(-1) ?? '');
  const words = closed ? lines.slice(0, -1) : lines;
  if (exitCode <= 128 || (closed && !CAUSE.test(words.at(-1) ?? ''))) return undefined;
  if (exitCode !== 255) return failed(profile, `ssh was killed by signal ${exitCode - 128} on the host`).message;
  return explained(words, profile, 'it ended, and gave no reason');
}

/** For a command whose exit code never came. `log` has ssh's debugging lines too. */
export function whyRunFailed(log: string, profile: { name: string }): string {
  const lines = linesOf(log).filter(
    (line) => !/^(debug\d:|Transferred:|Bytes per|Authenticated to|OpenSSH_)/.test(line),
  );
  return explained(lines, profile, 'the connection was cut before the command gave its exit code');
}

function explained(lines: string[], profile: { name: string }, otherwise: string): string {
  const last = tidy(lines.at(-1) ?? '');
  const known = explainSsh(lines.join('\n'), profile);
  return known ? `${known.message} ssh said: ${last}` : failed(profile, last || otherwise).message;
}
