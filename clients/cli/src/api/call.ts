import { text } from 'node:stream/consumers';
import { escapeUnit, hasCode, METHODS, PtylineError, type MethodName, type Progress } from '@ptyline/protocol';
import { connect, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';

export async function call(invocation: Invocation, method: string, json = ''): Promise<void> {
  const input = { session: invocation.namedSession(), ...parseInput(json === '-' ? await text(process.stdin) : json) };
  let said: string | undefined;
  const progress = ({ message }: Progress): void => {
    if (message && message !== said) invocation.note(...(said = message).split('\n'));
  };
  const output = await using(connect(invocation), (client) =>
    client.call(method as MethodName, input, { progress }),
  ).catch((error: unknown) => {
    if (hasCode(error, 'unknown_method'))
      throw new PtylineError(error.code, `${error.message} List them with: ptyline call`);
    if (hasCode(error, 'invalid_input'))
      throw usage(`${error.message}\nSee its input with: ptyline call ${method} --schema`);
    if (hasCode(error, 'forbidden') && METHODS[method as MethodName]?.servedBy === 'local')
      throw new PtylineError(error.code, `${error.message} Use: ptyline --local call ${method}`);
    throw error;
  });
  printValue(invocation, output);
}

/** JSON with or without --json: on one line with it, and indented without. */
export function printValue(invocation: Invocation, value: unknown): void {
  // Escaped here, since the way that lines are made printable is not JSON's.
  const indented = JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.replace(/[^]/g, escapeUnit),
  );
  invocation.result(value, ...indented.split('\n'));
}

function parseInput(json: string): object {
  let input: unknown;
  try {
    input = JSON.parse(json.trim() || '{}');
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    throw usage(`The input is not JSON in UTF-8. Quote it for the shell, as in '{"session":"build"}'.`);
  }
  if (typeof input !== 'object' || input === null || Array.isArray(input))
    throw usage(`The input must be a JSON object, such as '{"session":"build"}'.`);
  return input;
}
