import { parseDuration } from '@ptyline/protocol';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { describeUse } from './recordings.ts';

const DAY = 86_400_000;

interface Changes {
  on?: boolean;
  off?: boolean;
  retention?: number | 'forever';
  mask?: string[];
  unmask?: string[];
}

function retention(text: string): number | 'forever' {
  if (/^for ?ever$/i.test(text.trim())) return 'forever';
  const days = /^[\d.]/.test(text.trim()) ? parseDuration(text, 'd') / DAY : NaN;
  if (Number.isInteger(days) && days >= 1 && days <= 36_500) return days;
  throw new InvalidArgumentError('Give a whole number of days from 1 to 36500, such as 30d, or "forever".');
}

const each = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function addWorkspaceRecordingCommand(workspaces: Command, invocation: Invocation): void {
  examples(
    workspaces
      .command('recording')
      .argument('<W>')
      .description('show or change what a workspace records, and for how long it is kept'),
    'ptyline workspace recording ops',
    'ptyline workspace recording ops --retention 90d',
    "ptyline workspace recording ops --mask 'acme_[0-9a-f]{32}'",
    'ptyline workspace recording private --off',
  )
    .addOption(new Option('--on', 'record its sessions').conflicts('off'))
    .option('--off', 'do not record them')
    .option('--retention <D>', 'delete recordings this many days after they end, or keep them "forever"', retention)
    .option('--mask <RE>', 'mask what this regular expression matches, from now on; may be repeated', each)
    .option('--unmask <RE>', 'remove a pattern; may be repeated', each)
    .action((workspace: string, { on, off, retention: days, mask = [], unmask = [] }: Changes) =>
      using(connectRelay(invocation), async (client) => {
        let settings = await client.call('recording.settings', { workspace });
        const { patterns } = settings;
        if (patterns && unmask.some((pattern) => !patterns.includes(pattern)))
          throw usage(
            `${settings.workspace} has no such pattern. List them with: ptyline workspace recording ${workspace}`,
          );
        const changes = {
          ...((on ?? off) && { record: on === true }),
          ...(days !== undefined && { retentionDays: days === 'forever' ? null : days }),
          ...(mask.length + unmask.length > 0 && {
            patterns: [...(patterns ?? []).filter((pattern) => !unmask.includes(pattern)), ...mask],
          }),
        };
        if (Object.keys(changes).length > 0)
          settings = await client.call('recording.configure', { workspace, ...changes });
        invocation.result(
          settings,
          `recording: ${settings.record ? 'on' : 'off'}`,
          `retention: ${settings.retentionDays === null ? 'forever' : `${settings.retentionDays}d`}`,
          `storage: ${describeUse(settings)}`,
          ...(settings.patterns ?? []).map((pattern) => `mask: ${pattern}`),
        );
        if (settings.warning) invocation.note(settings.warning);
      }),
    );
}
