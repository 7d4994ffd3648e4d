import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@ptyline/client';
import { hasCode } from '@ptyline/protocol';
import { osUser } from '@ptyline/system';
import { connectLocal, using } from '../connect.ts';
import { Invocation } from '../invocation.ts';
import { stopHost } from '../launch/host.ts';
import { fail, ok, warn, type Finding } from './finding.ts';

const SWITCH = 'PTYLINE_SHELL_INTEGRATION';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const WITHOUT = 'so exec and the list of commands do not work in it';

/** Starts the person's shell as a session would, under a host of its own, so that nothing is recorded or shared. */
export async function checkShell({ script, env }: Invocation, timeout: number): Promise<Finding> {
  const scratch = new Invocation(script, [], {
    ...env,
    PTYLINE_HOME: mkdtempSync(join(tmpdir(), 'ptyline-')),
    PTYLINE_AGENT: '',
  });
  const { shell } = osUser(env);
  // A session outlives whoever started it, so Ctrl-C must end this one first.
  const interrupted = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => interrupted.abort(signal);
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    return await using(connectLocal(scratch), (client) =>
      probe(client, shell, env[SWITCH], timeout, interrupted.signal),
    );
  } catch (error) {
    if (hasCode(error, 'cannot_execute'))
      return fail(error.message, 'Set SHELL to a shell that is installed. If it is, install ptyline again.');
    throw error;
  } finally {
    await stopHost(scratch.home, 'any');
    rmSync(scratch.home.root, { recursive: true, force: true });
    for (const signal of SIGNALS) process.off(signal, interrupt);
    if (interrupted.signal.aborted) process.kill(process.pid, interrupted.signal.reason as NodeJS.Signals);
  }
}

async function probe(
  client: Client,
  shell: string,
  switched: string | undefined,
  timeout: number,
  interrupted: AbortSignal,
): Promise<Finding> {
  const name = basename(shell);
  const { id: session } = await client.call('session.start', { env: switched ? { [SWITCH]: switched } : {} });
  try {
    if (/^(0|false|no|off)$/i.test(switched ?? ''))
      return warn(`${SWITCH} turns integration off for ${name}, ${WITHOUT}.`, `unset ${SWITCH}`);
    if (!/^(bash|zsh|fish)$/.test(name))
      return warn(`${shell} has no integration, ${WITHOUT}.`, 'Use bash, zsh or fish: chsh -s "$(command -v bash)"');
    for (const giveUp = performance.now() + timeout; performance.now() < giveUp; await sleep(50)) {
      const status = await client.call('session.status', { session });
      if (status.shell?.atPrompt) return ok(`${shell} starts, and reports its prompt.`);
      if (!status.alive || interrupted.aborted) break;
    }
    const last = (await client.call('session.view', { session })).lines.findLast((line) => line.trim());
    return fail(
      `${shell} did not report a prompt, ${WITHOUT}.${last ? ` It shows: ${last.trim()}` : ''}`,
      'Use bash 4.4, fish 3.4 or later, or zsh. Where PTYLINE_SESSION_ID is set, start-up files must not wait for input, exit, or start tmux or another shell. If they are only slow, raise --timeout.',
    );
  } finally {
    // An interactive shell ignores TERM, and `stop` would wait for it.
    await client.call('session.signal', { session, signal: 'SIGKILL' }).catch(() => undefined);
    await client.call('session.stop', { session });
  }
}
