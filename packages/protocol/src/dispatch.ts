import type { z } from 'zod';
import { PtylineError, toPtylineError, type ErrorCode } from './errors.ts';
import type { LinkHandlers, LinkTable } from './link.ts';
import type { Method } from './methods/method.ts';
import { METHODS, type MethodName } from './methods/table.ts';
import type { Request, Waiting } from './peer.ts';

export interface Call extends Waiting {
  name: MethodName;
  method: Method;
  input: Record<string, unknown>;
  key: string | undefined;
  /** How long the request took to get here, in milliseconds. */
  age: number;
}

export interface DispatchSteps<Context> {
  /** Throws unless the caller may make this call. */
  authorise(call: Call, context: Context): void | Promise<void>;
  run(call: Call, context: Context): unknown;
  refused(name: MethodName, error: PtylineError, context: Context): void | Promise<void>;
}

const REFUSALS: ReadonlySet<ErrorCode> = new Set([
  'unauthenticated',
  'token_expired',
  'token_revoked',
  'forbidden',
  'lease_held',
  'taken_over',
  'input_late',
  'rate_limited',
]);

/** The one path of every call, on every transport: validate, authorise, run, and record a refusal. */
export async function dispatch<Context>(
  steps: DispatchSteps<Context>,
  request: Request,
  context: Context,
): Promise<unknown> {
  if (!Object.hasOwn(METHODS, request.method)) throw unknownMethod(request.method);
  const name = request.method as MethodName;
  const method: Method = METHODS[name];
  const call = { ...request, name, method, input: validate(method.input, request.input ?? {}), key: request.key };
  let authorised = false;
  try {
    await steps.authorise(call, context);
    authorised = true;
    return await steps.run(call, context);
  } catch (thrown) {
    const error = toPtylineError(thrown);
    // What a caller may not see is "not found" to them, and is a refusal all the same.
    if (REFUSALS.has(error.code) || (!authorised && error.code === 'not_found'))
      await steps.refused(name, error, context);
    throw thrown;
  }
}

/** Answers a call between a host and its relay. */
export function dispatchLink<T extends LinkTable>(table: T, handlers: LinkHandlers<T>, request: Request): unknown {
  const entry = Object.hasOwn(table, request.method) ? table[request.method] : undefined;
  if (!entry) throw unknownMethod(request.method);
  const handler = handlers[request.method] as (input: unknown, request: Request) => unknown;
  return handler(validate(entry.input, request.input), request);
}

export function validate<S extends z.ZodType>(schema: S, value: unknown): z.output<S> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 3)
    .map((issue) => `${issue.path.join('.').slice(0, 80) || 'input'}: ${issue.message}`);
  throw new PtylineError('invalid_input', `Bad ${[...new Set(problems)].join('; ')}.`);
}

function unknownMethod(name: string): PtylineError {
  return new PtylineError(
    'unknown_method',
    `There is no method "${name.slice(0, 64)}". The other side may be an older version.`,
  );
}
