import type { Client } from '@ptyline/client';
import { LIMITS, shellWords, type Progress, type RunOutput } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, seconds, wholeNumber } from '../arguments.ts';
import { connectRelay } from '../connect.ts';
import { follow } from '../follow.ts';
import { usage, type Invocation } from '../invocation.ts';
import { Stdin } from '../remote/stdin.ts';
import { withStreams } from '../remote/streams.ts';
import { withHostKey } from '../ssh/host-key.ts';

interface Options {
  workspace?: string;
  timeout?: number;
  maxChars?: number;
  stdin: boolean;
}

export function addSshRunCommand(ssh: Command, invocation: Invocation): void {
  examples(
    ssh
      .command('run')
      .usage('PROFILE [options] [--] COMMAND')
      .argument('[WORDS...]')
      // As with ssh, `df -h` needs no dashes before it.
      .allowUnknownOption()
      .helpOption('--help')
      .description("run one command on a profile's server, with no terminal, and exit with its code"),
    "ptyline ssh run db1 'df -h / | tail -1'",
    'ptyline ssh run db1 --timeout 10m -- tar -cz /etc/postgresql >config.tgz',
    'ptyline ssh run db1 psql app <report.sql',
    'tar -c site | ptyline ssh run db1 tar -x',
  )
    .option('--workspace <W>', 'tells apart profiles of one name')
    .option('-n, --no-stdin', 'leave stdin unread; otherwise a pipe or file streams to the command')
    .option(
      '--timeout <D>',
      'how long to wait; the command goes on, unless that cuts its stdin short (default: 30, after any input)',
      seconds,
    )
    .option('--max-chars <N>', 'with --json, longer output is cut in the middle (default: 30000)', wholeNumber)
    .action(async ([profile, ...words]: string[], options: Options, run: Command) => {
      if (profile === '-h') run.help();
      const { workspace, timeout = LIMITS.defaultWait, maxChars } = options;
      if (!profile || !words[0])
        throw usage("Give a profile and a command, as in: ptyline ssh run PROFILE -- 'uptime'");
      const command = commandOf(invocation, profile, words);
      let stdin: Stdin | undefined;
      /** Input that is under way holds off the default time-out, and input that has failed ends the wait. */
      const extend = (left: number): number =>
        stdin?.failure ? 0 : stdin?.midway && options.timeout === undefined ? timeout : left;

      const runIt = async (client: Client, progress: (progress: Progress) => void): Promise<RunOutput> => {
        if (options.stdin && !process.stdin.isTTY) stdin = new Stdin(invocation, client);
        const request = { profile, workspace, command, stdinOpen: stdin !== undefined };
        const waiting = { timeoutMs: timeout, maxChars, progress, extend: stdin && extend };
        const ran = await withStreams(invocation, client, waiting, async (reading) => {
          const begun = await withHostKey(invocation, client, () =>
            client.insist('ssh.run', { ...request, ...reading }, { progress }),
          );
          stdin?.sendTo(begun);
          return begun;
        });
        return stdin?.finish(ran) ?? ran;
      };
      await follow(
        invocation,
        (client, progress) => runIt(client, progress).finally(() => stdin?.close()),
        connectRelay,
        () => stdin?.abandon(),
      );
    });
}

/** Refuses a command from which the parser may have taken a word, as it would the `-s` of `du -s /var`. */
function commandOf({ args, afterDashes }: Invocation, profile: string, words: string[]): string {
  const [first = ''] = words;
  const unknown = [profile, first].find((word) => word.startsWith('-') && word !== afterDashes?.[0]);
  if (unknown) throw usage(`unknown option '${unknown}'\nSee: ptyline ssh run --help`);
  const start = args.findLastIndex((_, at) => words.every((word, index) => args[at + index] === word));
  if (start < 0 || args.slice(start + words.length).some((word) => /^-[^-]/.test(word)))
    throw usage(
      `An option there could be ptyline's or the command's. Put -- before the command: ptyline ssh run ${profile} -- COMMAND`,
    );
  return words.length > 1 ? shellWords(words) : first;
}
