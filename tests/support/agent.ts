import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BASH } from './machine.ts';

/** How many agents each stack has been given. */
const counts = new WeakMap();

/** A new agent, and a shell of the owner's for it to work in. */
export async function agentAtWork(stack, policy = 'ask', user = stack.owner) {
  const count = (counts.get(stack) ?? 0) + 1;
  counts.set(stack, count);
  const name = `agent-${count}`;
  const directory = join(stack.directory, name);
  mkdirSync(directory);
  const { token } = await user.call('agent.create', { name, workspace: 'ops', policy });
  const { id: session } = await stack.session(`shell-${count}`, BASH, { cwd: directory });
  await stack.owner.call('session.wait', { session, prompt: true });
  const client = await stack.client(token);
  return {
    name,
    token,
    session,
    directory,
    client,
    env: { PTYLINE_URL: stack.url, PTYLINE_TOKEN: token },
    run: (command, more, options) => client.call('run.start', { session, command, ...more }, options),
    result: ({ runId }) => client.insist('run.wait', { run: runId, untilInput: false }),
    file: (path) => (existsSync(join(directory, path)) ? readFileSync(join(directory, path), 'utf8') : null),
    person: (command) => stack.owner.call('run.exec', { session, command }),
  };
}
