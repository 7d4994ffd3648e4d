import type { Client } from '@ptyline/client';
import { Option, type Command } from 'commander';
import { examples, port } from '../arguments.ts';
import { connect, connectLocal, connectRelay, using } from '../connect.ts';
import { hostsWithVitals, VITALS_COLUMNS } from '../glance.ts';
import { usage, type Invocation } from '../invocation.ts';
import { chooseRelay } from '../login.ts';
import { runHost, stopHost, type HostOptions } from '../launch/host.ts';
import { runRelay, type RelayOptions } from '../launch/relay.ts';
import { runUp } from '../launch/up.ts';

/** Makes this machine a host of the relay that `relay` is connected to. */
export async function enrolHere(
  invocation: Invocation,
  relay: Client,
  name: string,
): Promise<{ hostId: string; name: string }> {
  const { code, url } = await relay.call('host.enroll', { name });
  return using(connectLocal(invocation), (host) =>
    host.call('host.join', { code, url: chooseRelay(invocation)?.url ?? url }),
  );
}

export function addServiceCommands(program: Command, invocation: Invocation): void {
  const listening = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option('--port <N>', 'the port; 0 picks a free one (default: 7420)', port)
      .option('--listen <ADDR>', 'the address to listen on (default: 127.0.0.1)')
      .option('--public-url <URL>', 'the address that people use, if a proxy is in front');

  examples(
    listening('up', "run a relay and this machine's host, and print a login link"),
    'ptyline up',
    'ptyline up --listen 0.0.0.0 --public-url https://ptyline.example.com',
  ).action((options: RelayOptions) => runUp(invocation, options));

  examples(listening('relay', 'run the relay alone'), 'DATABASE_URL=postgres://ptyline@db/ptyline ptyline relay')
    .addOption(new Option('--supervised <when>').hideHelp())
    .action((options: RelayOptions) => runRelay(invocation, options));

  const host = examples(
    program.command('host').description("run this machine's host; or enroll, stop, remove"),
    'ptyline host --url https://ptyline.example.com --code CODE',
    'ptyline host',
  )
    .option('--url <URL>', "the relay's address")
    .option('--code <CODE>', 'a one-time code from "ptyline host enroll"')
    .addOption(new Option('--on-demand').hideHelp())
    .addOption(new Option('--supervised').hideHelp())
    // Since it runs by itself too, commander would take a mistyped subcommand for one argument too many.
    .action((options: HostOptions, { args: [word] }: Command) => {
      if (word !== undefined) throw usage(`unknown command '${word}'\nSee: ptyline host --help`);
      return runHost(invocation, options);
    });

  examples(
    host.command('enroll').alias('enrol').description('print the one-time code that makes a machine your host'),
    'ptyline host enroll --name build-box',
    'ptyline host enroll --name laptop --here',
  )
    .requiredOption('--name <NAME>', "the new host's name")
    .option('--here', 'enrol this machine, in one step')
    .action(({ name, here }: { name: string; here?: boolean }) =>
      using(connectRelay(invocation), async (client) => {
        if (here)
          return invocation.result(await enrolHere(invocation, client, name), `This machine is now the host ${name}.`);
        const enrolment = await client.call('host.enroll', { name });
        invocation.result(enrolment, enrolment.code);
        if (!invocation.options.json)
          invocation.note(
            `On that machine, within an hour, run: ptyline host --url ${enrolment.url} --code ${process.stderr.isTTY ? enrolment.code : 'CODE'}`,
          );
      }),
    );

  examples(
    host.command('stop').description("stop this machine's host; its sessions keep running"),
    'ptyline host stop',
  ).action(async () => {
    const pid = await stopHost(invocation.home, 'any');
    invocation.result(
      { stopped: pid !== null, pid },
      pid === null ? 'No host is running.' : 'The host has stopped. Its sessions keep running.',
    );
  });

  examples(
    host.command('remove').argument('<HOST>').description('revoke one of your hosts'),
    'ptyline host remove build-box',
  ).action((name: string) =>
    using(connectRelay(invocation), async (client) =>
      invocation.result(await client.call('host.remove', { host: name }), `Removed ${name}.`),
    ),
  );

  // After the subcommands, which would inherit it.
  host.allowExcessArguments();

  examples(program.command('hosts').description('list the hosts that you can use'), 'ptyline hosts --json').action(() =>
    using(connect(invocation), async (client) => {
      invocation.table(
        await hostsWithVitals(client),
        {
          NAME: ({ name }) => name,
          STATE: ({ online }) => (online ? 'online' : 'offline'),
          OWNER: ({ owner }) => owner,
          'OPEN TO': ({ workspaces }) => workspaces.join(', '),
          ...VITALS_COLUMNS,
        },
        'No hosts yet. Add one with: ptyline host enroll --name NAME',
      );
    }),
  );
}
