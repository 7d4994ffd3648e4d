import { LIMITS, shellWords } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, seconds, wholeNumber } from '../arguments.ts';
import { connectRelay } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { readStdin, type Stdin } from '../remote/stdin.ts';
import { withStreams } from '../remote/streams.ts';
import { withHostKey } from '../ssh/host-key.ts';
import { follow, NOT_RUN } from './runs.ts';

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
  )
    .option('--workspace <W>', 'tells apart profiles of one name')
    .option('-n, --no-stdin', 'leave stdin unread; otherwise up to 1 MiB of a pipe or file goes to the command')
    .option('--timeout <D>', 'how long to wait; the command goes on after that (default: 30)', seconds)
    .option('--max-chars <N>', 'with --json, longer output is cut in the middle (default: 30000)', wholeNumber)
    .action(async ([profile, ...words]: string[], options: Options, run: Command) => {
      if (profile === '-h') run.help();
      const { workspace, timeout = LIMITS.defaultWait, maxChars } = options;
      if (!profile || !words[0])
        throw usage("Give a profile and a command, as in: ptyline ssh run PROFILE -- 'uptime'");
      const command = commandOf(invocation, profile, words);
      let stdin: Stdin | undefined;
      await follow(
        invocation,
        async (client, progress) => {
          if (options.stdin) stdin = await readStdin(invocation, Math.max(timeout, LIMITS.defaultWait));
          const request = { profile, workspace, command, stdin: stdin?.base64, encoding: 'base64' } as const;
          return withStreams(invocation, client, { timeoutMs: timeout, maxChars, progress }, (reading) =>
            withHostKey(invocation, client, () => client.insist('ssh.run', { ...request, ...reading }, { progress })),
          );
        },
        connectRelay,
      );
      if (!stdin?.cameLate()) return;
      invocation.note('ptyline: Input came after the command had started without any, and was not sent.');
      process.exitCode = NOT_RUN;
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
