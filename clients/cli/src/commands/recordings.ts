import { describeExit, describeRecordingState, type Client } from '@ptyline/client';
import { formatBytes, type Recording, type RecordingSettings } from '@ptyline/protocol';
import { describeDuration } from '@ptyline/recording';
import type { Command } from 'commander';
import { examples, wholeNumber } from '../arguments.ts';
import { callRelay, connect, connectRelay, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { localTime } from '../time.ts';

const PAGE = 1000;

interface ListOptions {
  workspace?: string;
  host?: string;
  limit?: number;
}

export function addRecordingCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);

  examples(
    program.command('recordings').description('list recordings, oldest first, and the storage that they use'),
    'ptyline recordings',
    'ptyline recordings --workspace ops --limit 20',
  )
    .option('--workspace <W>', 'only this workspace')
    .option('--host <H>', 'only this host')
    .option('--limit <N>', 'only the newest', wholeNumber)
    .action((options: ListOptions) =>
      using(connectRelay(invocation), async (client) => {
        const recordings = await listRecordings(client, options);
        invocation.table(
          recordings,
          {
            NAME: ({ name }) => name,
            HOST: ({ host }) => host ?? '(imported)',
            WORKSPACE: ({ workspace }) => workspace,
            STARTED: ({ startedAt }) => localTime(startedAt),
            LENGTH: ({ startedAt, endedAt }) => describeDuration(Date.parse(endedAt) - Date.parse(startedAt)),
            STATE: describeState,
            STORED: ({ storedBytes }) => formatBytes(storedBytes),
            ID: ({ id }) => id,
          },
          'No recordings. A session that the relay knows is recorded by itself: ptyline new',
        );
        for (const workspace of new Set(
          options.workspace ? [options.workspace] : recordings.map((each) => each.workspace),
        )) {
          const settings = await client.call('recording.settings', { workspace });
          if (settings.warning) invocation.note(settings.warning);
          else if (!invocation.options.json) invocation.note(`${settings.workspace}: ${describeUse(settings)}`);
        }
      }),
    );

  const recording = examples(
    program.command('recording').description('pause, resume, move and delete a recording'),
    'ptyline recording pause incident',
    'ptyline recording resume incident',
    'ptyline recording move incident postmortems',
    'ptyline recording delete incident',
  );
  for (const [verb, description] of [
    ['pause', 'stop recording a session; what it shows meanwhile is never stored on the relay'],
    ['resume', 'record a paused session again'],
  ] as const)
    recording
      .command(verb)
      .argument('[SESSION]', 'by default, the one that this runs in')
      .description(description)
      .action((name?: string) =>
        using(connect(invocation), async (client) => {
          const named = invocation.session(invocation.namedSession(name) ?? invocation.env.PTYLINE_SESSION_ID);
          const session = await client.call(`recording.${verb}`, { session: named });
          invocation.result(session, describeRecordingState(session));
        }),
      );
  recording
    .command('move')
    .argument('<SESSION>')
    .argument('<WORKSPACE>')
    .description("move an ended session's recording to another workspace")
    .action(async (name: string, workspace: string) => {
      const moved = await call('recording.move', { recording: name, workspace });
      invocation.result(moved, `The recording of ${moved.name} is now in ${moved.workspace}.`);
    });
  recording
    .command('delete')
    .alias('rm')
    .argument('[SESSION]')
    .description("delete an ended session's recording; its commands and audit rows stay")
    .action(async (name?: string) => {
      const named = invocation.session(name);
      invocation.result(await call('recording.delete', { recording: named }), `Deleted the recording of ${named}.`);
    });
}

export function describeUse({ usedBytes, quotaBytes }: RecordingSettings): string {
  return `${formatBytes(usedBytes)} of ${formatBytes(quotaBytes)} used`;
}

async function listRecordings(client: Client, { limit = Infinity, ...filters }: ListOptions): Promise<Recording[]> {
  const all: Recording[] = [];
  for (let more = true; more && all.length < limit;) {
    const query = { ...filters, before: all[0]?.id, limit: Math.min(PAGE, limit - all.length) };
    const page = await client.call('recording.list', query);
    all.unshift(...page);
    more = page.length === query.limit;
  }
  return all;
}

function describeState({ state, exitCode, signal }: Recording): string {
  if (state !== 'ended') return state === 'offline' ? 'host offline' : state;
  return ((exitCode !== null || signal) && describeExit({ state: 'exited', exitCode, signal })) || 'ended';
}
