import { describeExit, type Client } from '@ptyline/client';
import { hasCode, labelOf, PtylineError, shellWords, type Session } from '@ptyline/protocol';
import { printable } from '@ptyline/terminal';
import type { Command } from 'commander';
import { examples, wholeNumber } from '../arguments.ts';
import { connect, connectRelay, isRelay, using } from '../connect.ts';
import { describeFailure, withActivities, withActivity } from '../glance.ts';
import type { Invocation } from '../invocation.ts';
import { describeLocalOnly } from '../local-only.ts';
import { enrolmentHere, place } from '../placement.ts';
import { withHostKey } from '../ssh/host-key.ts';

/** Scripts written for ptywrap, which use no relay, expect nothing on stdout. */
export function confirm(invocation: Invocation, client: Client, session: Session, text: string): void {
  if (invocation.options.json || isRelay(client)) invocation.result(session, text);
  else invocation.note(text);
}

export function addSessionCommands(program: Command, invocation: Invocation): void {
  const withClient = (use: (client: Client) => Promise<void>): Promise<void> => using(connect(invocation), use);

  examples(
    program.command('list').alias('ls').description('list sessions'),
    'ptyline list',
    'ptyline ls --json',
  ).action(() =>
    withClient(async (client) => {
      const sessions = await client.call('session.list', {});
      const stateOf = (session: Session): string =>
        describeExit(session) ?? (session.online ? 'running' : 'host offline');
      // What scripts written for ptywrap read.
      if (!isRelay(client) && !process.stdout.isTTY && !invocation.options.json) {
        const rows = sessions.map((session) => `${session.name}\t${stateOf(session)}\n`);
        return void process.stdout.write(rows.join('') || 'No active sessions.\n');
      }
      invocation.table(
        await withActivities(client, sessions),
        {
          NAME: ({ name }) => name,
          HOST: ({ host }) => host,
          ...(sessions.some(({ ssh }) => ssh) && { SSH: ({ ssh }: Session) => ssh?.name ?? '-' }),
          ...(isRelay(client) && { WORKSPACE: ({ workspace }: Session) => workspace ?? '' }),
          STATE: stateOf,
          CONTROL: ({ controller, online }) => (online && controller ? labelOf(controller) : '-'),
          VIEWS: ({ views }) => String(views.length),
          COMMAND: ({ command }) => shellWords(command).slice(0, 60) || '-',
          PROGRAM: ({ activity }) => activity?.program ?? '-',
          DIRECTORY: ({ activity }) => activity?.directory ?? '-',
          'LAST FAILURE': (session) => describeFailure(session, 30) ?? '-',
        },
        'No sessions. Start one with: ptyline new',
      );
      const hidden = isRelay(client) && !invocation.options.json ? await describeLocalOnly(invocation) : [];
      if (hidden.length > 0) invocation.note(...hidden);
    }),
  );

  examples(
    program.command('status').argument('[SESSION]').description('describe a session'),
    'ptyline status -s build',
  ).action((name?: string) =>
    withClient(async (client) => {
      const session = await withActivity(
        client,
        await client.call('session.status', { session: invocation.session(name) }),
      );
      const fields = {
        alive: session.alive,
        size: `${session.cols}x${session.rows}`,
        cursor: `(${session.cursor.row},${session.cursor.col})`,
        title: session.title,
        output_bytes: session.outputBytes,
        exit_status: describeExit(session),
        name: session.name,
        id: session.id,
        host: session.host,
        ssh: session.ssh ? `${session.ssh.name} (${session.ssh.target})` : null,
        plain_terminal: session.ssh?.plain ? printable(session.ssh.plain) : null,
        disconnected: session.ssh?.dropped ? printable(session.ssh.dropped) : null,
        workspace: session.workspace,
        command: shellWords(session.command),
        pid: session.pid,
        controller: session.controller ? labelOf(session.controller) : 'none',
        asking: session.requests.map(labelOf).join(', ') || null,
        waiting: session.waiting?.map(labelOf).join(', ') ?? null,
        views: session.views.map(({ actor, client: kind }) => `${labelOf(actor)} (${kind})`).join(', ') || null,
        recording: session.recording,
        warning: session.warning,
        directory: session.activity && printable(session.activity.directory),
        program: session.activity?.program ? printable(session.activity.program) : null,
        last_failure: describeFailure(session, 200),
      };
      invocation.result(
        session,
        ...Object.entries(fields)
          .filter(([, value]) => value !== null)
          .map(([field, value]) => `${field}: ${value}`),
      );
    }),
  );

  examples(
    program
      .command('stop')
      .alias('kill')
      .argument('[SESSION]')
      .description("end a session's program and free its name"),
    'ptyline stop build',
  ).action((name?: string) =>
    withClient(async (client) => {
      const session = await client.call('session.stop', { session: invocation.session(name) });
      confirm(invocation, client, session, `Stopped ${session.name}.`);
    }),
  );

  examples(
    program.command('restart').argument('[SESSION]').description("start a session's command again, in its directory"),
    'ptyline restart -s build',
  ).action((name?: string) =>
    withClient(async (client) => {
      const { id, hostId, ssh } = await client.call('session.status', { session: invocation.session(name) });
      const ticket = ssh ? undefined : (await place(invocation, client, isRelay(client) ? hostId : undefined)).ticket;
      const session = await withHostKey(invocation, client, () =>
        client.call('session.restart', { session: id, ticket }),
      );
      invocation.result(session, `Restarted ${session.name}.`);
    }),
  );

  examples(
    program.command('rename').argument('<NEW>').description('rename a session'),
    'ptyline rename -s bash incident',
  ).action((name: string) =>
    withClient(async (client) => {
      invocation.result(
        await client.call('session.rename', { session: invocation.session(), name }),
        `Renamed to ${name}.`,
      );
    }),
  );

  examples(
    program
      .command('move')
      .argument('<WORKSPACE>')
      .description('move a session to a workspace that its host is open to'),
    'ptyline move -s incident ops',
    'ptyline move -s incident ops --no-history',
  )
    .option('--history', 'show what --no-history hid')
    .option('--no-history', 'let others see only the present screen and what follows')
    .action((workspace: string, { history }: { history?: boolean }) =>
      using(connectRelay(invocation), async (client) => {
        const ref = invocation.session();
        const { id } = await client.call('session.status', { session: ref }).catch(async (error: unknown) => {
          // It may be older than this machine's enrolment, and so still local.
          const here = enrolmentHere(invocation, client);
          if (!hasCode(error, 'not_found') || !here?.mine) throw error;
          return client
            .call('session.publish', { host: here.hostId, session: ref.replace(`${here.name}/`, '') })
            .catch((cause: unknown) => {
              throw cause instanceof PtylineError && cause.code !== 'not_found' ? cause : error;
            });
        });
        const session = await client.call('session.move', { session: id, workspace, history });
        invocation.result(session, `Moved ${session.name} to ${session.workspace}.`);
      }),
    );

  examples(
    program
      .command('resize')
      .argument('<COLS>', '', wholeNumber)
      .argument('<ROWS>', '', wholeNumber)
      .description("set a session's size"),
    'ptyline resize -s build 120 40',
  ).action((cols: number, rows: number) =>
    withClient(async (client) =>
      invocation.result(await client.call('session.resize', { session: invocation.session(), cols, rows })),
    ),
  );
}
