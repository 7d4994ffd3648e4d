import { Option, type Command } from 'commander';
import { examples, port } from '../arguments.ts';
import { connect, connectRelay, using } from '../connect.ts';
import { enrolHere } from '../enrol.ts';
import { hostsWithVitals, VITALS_COLUMNS } from '../glance.ts';
import type * as Install from '../install/install.ts';
import { inheritRelaySettings } from '../install/record.ts';
import { usage, type Invocation } from '../invocation.ts';
import type { RelayFlags } from '../launch/flags.ts';
import { runHost, stopHost, type HostOptions } from '../launch/host.ts';
import { runManaged } from '../launch/managed.ts';
import { runRelay, type RelayOptions } from '../launch/relay.ts';
import { runUp } from '../launch/up.ts';

/** Since these run by themselves too, commander would take a mistyped subcommand for one argument too many. */
function refuseSubcommand(command: Command): void {
  const [word] = command.args;
  if (word !== undefined) throw usage(`unknown command '${word}'\nSee: ptyline ${command.name()} --help`);
}

export function addServiceCommands(program: Command, invocation: Invocation): void {
  program.hook('preAction', (_program, command) => {
    if (/^(backup|restore)$/.test(command.name())) inheritRelaySettings(invocation.home, invocation.env);
  });

  const listening = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option('--port <N>', 'the port; 0 picks a free one (default: 7420)', port)
      .option('--listen <ADDR>', 'the address to listen on (default: 127.0.0.1)')
      .option('--public-url <URL>', 'the address that people use, if a proxy is in front')
      .option('--tls-cert <FILE>', 'serve HTTPS with this certificate chain; a renewal is picked up')
      .option('--tls-key <FILE>', "the certificate's private key")
      .addOption(
        new Option('--trust-proxy [ADDRS]', 'believe X-Forwarded-* headers from these addresses or ranges').preset(
          'loopback',
        ),
      );

  const addInstall = (parent: Command, kind: 'up' | 'host', ...lines: string[]): void => {
    const load = (): Promise<typeof Install> => import('../install/install.ts');
    parent.addOption(new Option('--service').hideHelp());
    examples(
      parent.command('install').description('keep it running, as a systemd user unit or a launchd agent'),
      ...lines,
    ).action(async () => (await load())[kind === 'up' ? 'installUp' : 'installHost'](invocation, parent.opts()));
    examples(
      parent.command('uninstall').description('stop and remove that service; sessions keep running'),
      `ptyline ${kind} uninstall`,
    ).action(async () => (await load()).uninstall(invocation, kind));
  };

  const up = examples(
    listening('up', "run a relay and this machine's host, and print a login link; or install, uninstall"),
    'ptyline up',
    'ptyline up --listen 0.0.0.0 --public-url https://ptyline.example.com',
    'ptyline up --listen 0.0.0.0 --tls-cert fullchain.pem --tls-key privkey.pem',
  ).action(({ service, ...flags }: RelayFlags & { service?: boolean }, command: Command) => {
    refuseSubcommand(command);
    return service ? runManaged(invocation, (tell) => runUp(invocation, flags, tell)) : runUp(invocation, flags);
  });
  addInstall(
    up,
    'up',
    'ptyline up install',
    'ptyline up install --public-url https://ptyline.example.com --trust-proxy',
  );

  examples(listening('relay', 'run the relay alone'), 'DATABASE_URL=postgres://ptyline@db/ptyline ptyline relay')
    .addOption(new Option('--supervised <when>').hideHelp())
    .action((options: RelayOptions) => runRelay(invocation, options));

  const host = examples(
    program.command('host').description("run this machine's host; or enroll, install, uninstall, stop, remove"),
    'ptyline host --url https://ptyline.example.com --code CODE',
    'ptyline host',
  )
    .option('--url <URL>', "the relay's address")
    .option('--code <CODE>', 'a one-time code from "ptyline host enroll"')
    .addOption(new Option('--on-demand').hideHelp())
    .addOption(new Option('--supervised').hideHelp())
    .action(({ service, ...options }: HostOptions & { service?: boolean }, command: Command) => {
      refuseSubcommand(command);
      return service
        ? runManaged(invocation, (tell) => runHost(invocation, options, tell))
        : runHost(invocation, options);
    });
  addInstall(
    host,
    'host',
    'ptyline host install --url https://ptyline.example.com --code CODE',
    'ptyline host install',
  );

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
            'With "host install" in place of "host", it keeps running as a service.',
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
  for (const parent of [up, host]) parent.allowExcessArguments();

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
