import { METHODS } from '@ptyline/protocol';
import { found, type Handlers, type Handling } from '../context.ts';
import { checkAnswer } from '../hosts/answers.ts';
import type { Relay } from '../relay.ts';
import { forward } from './forward.ts';

/** Methods to which the relay adds nothing once it has authorised them. */
const PASSED = [
  'session.view',
  'session.output',
  'session.write',
  'session.keys',
  'session.mouse',
  'session.signal',
  'session.wait',
  'command.list',
] as const;
export type Passed = (typeof PASSED)[number];

export function passedHandlers(relay: Relay): Pick<Handlers, Passed> {
  const pass = async (_input: unknown, context: Handling): Promise<unknown> => {
    const session = found(context, 'session');
    return checkAnswer(session.host, METHODS[context.call.name].output, await forward(relay, context, session));
  };
  return Object.fromEntries(PASSED.map((name) => [name, pass])) as Pick<Handlers, Passed>;
}
