import { METHODS, PtylineError, toJsonSchema, type Method } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';
import { printValue } from './call.ts';

const TABLE = new Map(Object.entries<Method>(METHODS));

function summary(name: string, { description, permission, agents, servedBy, changes, rest }: Method) {
  return { name, description, permission, agents: agents ?? false, servedBy, changes, route: rest?.join(' ') ?? null };
}

export function listMethods(invocation: Invocation): void {
  invocation.table(
    [...TABLE].map(([name, method]) => summary(name, method)).sort((a, b) => a.name.localeCompare(b.name)),
    { METHOD: ({ name }) => name, DOES: ({ description }) => description },
    '',
  );
}

export function describeMethod(invocation: Invocation, name: string): void {
  const method = TABLE.get(name);
  if (!method) throw new PtylineError('unknown_method', `There is no method "${name}". List them with: ptyline call`);
  const [input, output] = [toJsonSchema(method.input, 'input'), toJsonSchema(method.output, 'output')];
  printValue(invocation, { ...summary(name, method), input, output });
}
