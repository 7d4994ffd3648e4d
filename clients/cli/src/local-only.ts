import { connectToHost } from '@ptyline/client/node';
import { hasCode, PtylineError } from '@ptyline/protocol';
import { isListening } from '@ptyline/system';
import { using } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { chooseRelay, isRelayAgent } from './login.ts';

/** Says where this machine's sessions are that no relay knows, to someone whose calls go through one. */
export async function describeLocalOnly(
  invocation: Invocation,
  wanted: (name: string) => boolean = () => true,
): Promise<string[]> {
  const { hostSocket } = invocation.home;
  if (invocation.options.local || isRelayAgent(invocation) || !(await isListening(hostSocket))) return [];
  const client = Promise.resolve(connectToHost(hostSocket));
  const sessions = await using(client, (host) => host.call('session.list', {}, { timeout: 1000 })).catch(() => []);
  return sessions
    .filter(({ hostId, name }) => hostId === 'local' && wanted(name))
    .map(
      ({ name }) =>
        `${name} is local to this machine. Use --local, or share it with: ptyline move -s ${name} WORKSPACE`,
    );
}

/** Adds that to an error about a session which the relay does not have, or whose name is taken. */
export async function explainLocalOnly(invocation: Invocation, error: PtylineError): Promise<PtylineError> {
  const aboutSession = hasCode(error, 'not_found', 'conflict') && /\bsession\b/.test(error.message);
  if (!aboutSession || invocation.options.local || !chooseRelay(invocation)) return error;
  const named = [...invocation.args, invocation.namedSession()];
  const lines = await describeLocalOnly(invocation, (name) => named.includes(name));
  return new PtylineError(error.code, [error.message, ...lines].join('\n'));
}
