import type { Client } from '@ptyline/client';
import { LIMITS, wasCutOff } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { enrolmentHere, place } from '../placement.ts';

export function addReopenCommand(workspaces: Command, invocation: Invocation): void {
  examples(
    workspaces
      .command('reopen')
      .argument('<W>')
      .description('restart the sessions that a reboot ended, with their names, commands and directories'),
    'ptyline workspace reopen ops',
    'ptyline workspace reopen private --all',
  )
    .option('--all', 'also those whose program ended by itself')
    .action((workspace: string, { all = false }: { all?: boolean }) =>
      using(connectRelay(invocation), async (client) => {
        const tickets = await ticketsFor(invocation, client, all);
        const results = await client.call(
          'workspace.reopen',
          { workspace, all, tickets },
          { timeout: LIMITS.longestWait },
        );
        invocation.table(
          results,
          {
            NAME: ({ name }) => name,
            HOST: ({ host }) => host,
            RESULT: ({ outcome }) => outcome,
            DETAIL: ({ detail }) => detail,
          },
          `${workspace} has no sessions. Start one with: ptyline new --workspace ${workspace}`,
        );
        if (results.some(({ outcome }) => outcome === 'ended') && !invocation.options.json)
          invocation.note('To run those that ended by themselves again, add --all.');
        if (results.some(({ outcome }) => outcome === 'failed' || outcome === 'refused')) process.exitCode = 1;
      }),
    );
}

/** As with `restart`, a host's owner on that machine gives their sessions the environment that they have now. */
async function ticketsFor(invocation: Invocation, client: Client, all: boolean): Promise<Record<string, string>> {
  const here = enrolmentHere(invocation, client);
  const tickets: Record<string, string> = {};
  if (!here?.mine) return tickets;
  const listed = async () => (await client.call('session.list', {})).filter(({ hostId }) => hostId === here.hostId);
  // This starts the machine's host, if nothing has since the reboot.
  if ((await listed()).some(({ online }) => !online)) await place(invocation, client, here.hostId);
  for (const session of await listed()) {
    if (session.alive || !(all || wasCutOff(session))) continue;
    const { ticket } = await place(invocation, client, here.hostId);
    if (ticket) tickets[session.id] = ticket;
  }
  return tickets;
}
