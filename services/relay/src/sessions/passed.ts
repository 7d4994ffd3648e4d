import type { Handlers, Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { askHost } from './forward.ts';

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
  'ssh.input',
  'ssh.output',
] as const;
export type Passed = (typeof PASSED)[number];

export function passedHandlers(relay: Relay): Pick<Handlers, Passed> {
  const pass = (_input: unknown, context: Handling): Promise<unknown> => askHost(relay, context, context.call.name);
  return Object.fromEntries(PASSED.map((name) => [name, pass])) as Pick<Handlers, Passed>;
}
