import { CONTEXT_TOKENS, PROVIDER_NAMES, PtylineError } from '@ptyline/protocol';
import type { Environment } from '@ptyline/system';
import { endpointOf, type Endpoint } from './endpoint.ts';

const PREFIX = 'PTYLINE_AI_';
const OF_ENDPOINT = ['PROVIDER', 'URL', 'MODEL', 'KEY', 'CONTEXT'];
const NAMES = [...OF_ENDPOINT, 'TIMEOUT', 'RATE'];

function bad(name: string, problem: string): PtylineError {
  return new PtylineError('invalid_input', `${PREFIX}${name} ${problem}`);
}

/** Undefined if the environment names no provider. No value is quoted, since a key may be in the wrong one. */
export function readEndpoint(env: Environment): Endpoint | undefined {
  const given = new Map(
    Object.entries(env).flatMap(([name, value]) =>
      name.startsWith(PREFIX) && value?.trim() ? [[name.slice(PREFIX.length), value.trim()] as const] : [],
    ),
  );
  const unknown = [...given.keys()].find((name) => !NAMES.includes(name));
  if (unknown) throw bad(unknown, `is not a setting. After ${PREFIX} comes one of: ${NAMES.join(', ')}.`);
  const first = OF_ENDPOINT.find((name) => given.has(name));
  if (!first) return undefined;

  const typed = given.get('PROVIDER')?.toLowerCase().replace(/[ _]/g, '-');
  const provider = PROVIDER_NAMES.find((name) => name === typed);
  const problem = typed ? 'must be' : `is needed with ${PREFIX}${first}. Set it to`;
  if (!provider) throw bad('PROVIDER', `${problem} one of: ${PROVIDER_NAMES.join(', ')}.`);
  const { min, max } = CONTEXT_TOKENS;
  const context = given.has('CONTEXT') ? Number(given.get('CONTEXT')) : undefined;
  if (context !== undefined && !(Number.isInteger(context) && context >= min && context <= max))
    throw bad('CONTEXT', `must be a number of tokens from ${min} to ${max}.`);
  const model = given.get('MODEL');
  if (model && model.length > 200)
    throw bad('MODEL', 'has more than 200 characters, so it is not the name of a model.');
  return endpointOf(
    { provider, url: given.get('URL'), model, key: given.get('KEY'), context },
    { url: `${PREFIX}URL`, key: `${PREFIX}KEY` },
  );
}
