import { LIMITS, shellWords } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, seconds, wholeNumber } from '../arguments.ts';
import { connectRelay } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { withStreams } from '../remote/streams.ts';
import { withHostKey } from '../ssh/host-key.ts';
import { follow } from './runs.ts';

interface Options {
  workspace?: string;
  timeout?: number;
  maxChars?: number;
}

export function addSshRunCommand(ssh: Command, invocation: Invocation): void {
  examples(
    ssh
      .command('run')
      .usage('PROFILE [options] [--] COMMAND')
      .argument('[WORDS...]')
      .description("run one command on a profile's server, with no terminal or stdin, and exit with its code"),
    "ptyline ssh run db1 'df -h / | tail -1'",
    'ptyline ssh run db1 --timeout 10m -- tar -cz /etc/postgresql >config.tgz',
  )
    .option('--workspace <W>', 'tells apart profiles of one name')
    .option('--timeout <D>', 'how long to wait; the command goes on after that (default: 30)', seconds)
    .option('--max-chars <N>', 'with --json, longer output is cut in the middle (default: 30000)', wholeNumber)
    .action(([profile, ...words]: string[], { workspace, timeout = LIMITS.defaultWait, maxChars }: Options) => {
      if (!profile || !words[0])
        throw usage("Give a profile and a command, as in: ptyline ssh run PROFILE -- 'uptime'");
      const request = { profile, workspace, command: words.length > 1 ? shellWords(words) : words[0] };
      return follow(
        invocation,
        (client, progress) =>
          withStreams(invocation, client, { timeoutMs: timeout, maxChars, progress }, (reading) =>
            withHostKey(invocation, client, () => client.insist('ssh.run', { ...request, ...reading }, { progress })),
          ),
        connectRelay,
      );
    });
}
