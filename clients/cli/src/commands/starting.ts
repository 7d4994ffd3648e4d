import type { Client } from '@ptyline/client';
import { PtylineError, shellWords, type Session } from '@ptyline/protocol';
import { printable } from '@ptyline/terminal';
import type { Command } from 'commander';
import { colour, examples, variable, wholeNumber } from '../arguments.ts';
import type { AttachOptions } from '../attach/attach.ts';
import { terminalSize, withinLimits } from '../attach/terminal.ts';
import { connect, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { enrolmentHere, place } from '../placement.ts';
import { startOverSsh } from '../remote/sessions.ts';
import { confirm } from './sessions.ts';

interface StartOptions {
  host?: string;
  workspace?: string;
  ssh?: string;
  cols?: number;
  rows?: number;
  term?: string;
  cwd?: string;
  env?: Record<string, string>;
  replace?: boolean;
}

/** Attaching must not leave someone believing that a session is shared where it is not. */
function mustBeIn({ name, workspace }: Session, wanted: string | undefined): void {
  const names = workspace === null || workspace.startsWith('@') ? ['private', workspace] : [workspace];
  if (wanted === undefined || names.some((each) => each?.toLowerCase() === wanted.toLowerCase())) return;
  throw new PtylineError(
    'conflict',
    `${name} is already running, and not in ${wanted}. Move it with: ptyline move -s ${name} ${wanted}`,
  );
}

export function addStartingCommands(program: Command, invocation: Invocation): void {
  const withClient = (use: (client: Client) => Promise<void>): Promise<void> => using(connect(invocation), use);
  // It brings the emulator with it, which no other command should have to load.
  const attach: typeof import('../attach/attach.ts').attach = async (...args) =>
    (await import('../attach/attach.ts')).attach(...args);
  const starting = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('[words...]')
      .option('--host <H>', 'the host (default: this machine)')
      .option('--workspace <W>', 'the workspace (default: your private one)')
      .option('--ssh <PROFILE>', "on this SSH profile's server, with its host and workspace")
      .option('--cwd <D>', 'the directory')
      .option('--env <K=V>', 'an environment variable; may be repeated', variable)
      .option('--term <TERM>', 'the terminal type (default: xterm-256color)')
      .option('--replace', 'stop a running session of that name first');
  const menuKey = [
    '--menu-key <KEY>',
    'the key that opens the menu, such as ctrl-], or none (default: ctrl-\\)',
  ] as const;

  /** Splits `[NAME] [-- CMD...]`, where NAME may be `host/name`. */
  function target(
    words: string[],
    host: string | undefined,
    bareWords: 'name' | 'command',
  ): { name: string | undefined; host: string | undefined; command: string[] } {
    const command = invocation.afterDashes ?? (bareWords === 'command' ? words : []);
    const [given, extra] = words.slice(0, words.length - command.length);
    if (extra !== undefined)
      throw usage(`Put -- before the command: ptyline new NAME -- ${shellWords(words.slice(1))}`);
    const [, onHost, name] = /^([^/.][^/]*)\/([^/]+)$/.exec(invocation.namedSession(given) ?? '') ?? [];
    return { command, name: name ?? invocation.namedSession(given), host: host ?? onHost };
  }

  examples(
    starting('new', 'start a session and attach to it; on a running name, just attach'),
    'ptyline new incident --workspace ops',
    'ptyline new build -- make -j8',
    'ptyline new --ssh db1',
  )
    .usage('[NAME] [options] [-- CMD...]')
    .option(...menuKey)
    .action((words: string[], { menuKey: key, ...options }: StartOptions & AttachOptions) =>
      withClient(async (client) => {
        const { host, ...what } = target(words, options.host, 'name');
        const { ssh: profile } = options;
        const isWanted = ({ name, alive, ssh }: Session): boolean =>
          alive &&
          name === what.name &&
          (!profile || [ssh?.id, ssh?.name.toLowerCase()].includes(profile.toLowerCase()));
        const running = options.replace ? [] : (await client.call('session.list', {})).filter(isWanted);
        const here = profile ? undefined : enrolmentHere(invocation, client)?.hostId;
        const onHost = (host ?? here)?.toLowerCase();
        const [existing, ...others] = running.filter(
          (each) => !onHost || [each.host.toLowerCase(), each.hostId].includes(onHost),
        );
        if (existing && others.length === 0) {
          mustBeIn(existing, options.workspace);
          return attach(invocation, client, { menuKey: key }, () => Promise.resolve(existing));
        }
        if (profile !== undefined) {
          // It may have a host key to ask about, so it starts before the terminal is taken.
          const size = terminalSize();
          const started = await startOverSsh(invocation, client, {
            ...options,
            ...what,
            host,
            ...(size && withinLimits(size)),
          });
          return attach(invocation, client, { menuKey: key }, () => Promise.resolve(started));
        }
        const placed = await place(invocation, client, host, options.cwd);
        await attach(invocation, client, { menuKey: key }, (terminal) =>
          client.call('session.start', { ...options, ...what, ...placed, ...terminal }),
        );
      }),
    );

  examples(
    starting('start', 'start a session, detached'),
    'ptyline start -s build -- make -j8',
    'ptyline start -s logs --host build-box --workspace ops -- tail -f /var/log/syslog',
  )
    .usage('[-s NAME] [options] [-- CMD...]')
    .option('--cols <N>', 'columns (default: 80)', wholeNumber)
    .option('--rows <N>', 'rows (default: 24)', wholeNumber)
    .option('--fg <COLOR>', 'the text colour that programs are told of, as #rrggbb', colour, '#ffffff')
    .option('--bg <COLOR>', 'the background colour, likewise', colour)
    .action((words: string[], { fg, bg, ...options }: StartOptions & { fg?: string; bg?: string }) =>
      withClient(async (client) => {
        const { host, ...what } = target(words, options.host, 'command');
        const input = { ...options, ...what, traits: { foreground: fg, background: bg } };
        const session =
          options.ssh === undefined
            ? await client.call('session.start', { ...input, ...(await place(invocation, client, host, options.cwd)) })
            : await startOverSsh(invocation, client, { ...input, host });
        const started = `Started ${session.name} on ${session.ssh?.name ?? session.host}.`;
        if (session.ssh?.plain)
          invocation.note(`It is a plain terminal, without exec: ${printable(session.ssh.plain)}.`);
        if (what.name === undefined) invocation.result(session, started);
        else confirm(invocation, client, session, started);
      }),
    );

  examples(
    program
      .command('attach')
      .argument('[SESSION]')
      .description('attach to a session: control it if the lease allows, else watch'),
    'ptyline attach incident',
    'ptyline attach build-box/logs --read-only',
  )
    .option('--read-only', 'only watch')
    .option('--take', "take control by force, as the session's owner or a workspace admin")
    .option(...menuKey)
    .action((name: string | undefined, options: AttachOptions) =>
      withClient(async (client) => {
        if (options.readOnly && options.take) throw usage('--read-only and --take contradict each other.');
        const [only, ...others] =
          invocation.namedSession(name) === undefined ? await client.call('session.list', {}) : [];
        const session =
          only && others.length === 0
            ? only
            : await client.call('session.status', { session: invocation.session(name) });
        await attach(invocation, client, options, () => Promise.resolve(session));
      }),
    );
}
