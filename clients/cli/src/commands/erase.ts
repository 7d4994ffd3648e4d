import { text as readText } from 'node:stream/consumers';
import type { Client } from '@ptyline/client';
import { hasCode, PtylineError, toPtylineError, type Output } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';
import { start, type Start } from '../replay/start.ts';

type Erased = Output<'recording.eraseText'>;

interface EraseOptions {
  workspace?: string;
  text?: string;
  from?: Start;
  to?: Start;
}

export function addEraseCommand(program: Command, invocation: Invocation): void {
  examples(
    program
      .command('erase')
      .argument('[SESSION]')
      .description(
        'erase a text or a stretch, for good, from all that is stored; the text is asked for, or read from stdin',
      ),
    'ptyline erase deploy',
    'ptyline erase --workspace ops < leaked.txt',
    'ptyline erase deploy --from 12:30 --to 13:05',
  )
    .option('--workspace <W>', 'erase the text from every session of this workspace, and from its notes')
    .option('--text <TEXT>', "the text, which your shell's history and `ps` may then show")
    .option('--from <T>', "where the stretch begins: on the player's clock, such as 1:30, or a date and time", start)
    .option('--to <T>', 'where it ends', start)
    .action((argument: string | undefined, { workspace, text, from, to }: EraseOptions) => {
      // PTYLINE_SESSION does not narrow what --workspace names.
      const session = workspace ? (argument ?? invocation.options.session) : invocation.namedSession(argument);
      let erase: (client: Client) => Promise<Erased>;
      if (from ?? to) {
        if (!from || !to) throw usage('A stretch needs both --from and --to.');
        if (text !== undefined) throw usage('Erase either a text or a stretch.');
        if (session === undefined) throw usage('Name the session that the stretch is in.');
        erase = (client) => eraseStretch(client, session, from, to);
      } else {
        if (!session && !workspace) throw usage('Name a session, or a workspace with --workspace.');
        erase = async (client) =>
          client.call('recording.eraseText', {
            workspace: workspace ?? (await workspaceOf(client, session ?? '')),
            recording: session,
            text: text ?? (await askForText()),
          });
      }
      return using(connectRelay(invocation), async (client) => report(invocation, await erase(client)));
    });
}

async function askForText(): Promise<string> {
  const text = await (process.stdin.isTTY ? withPrompts((ask) => ask('Text to erase', true)) : readText(process.stdin));
  if (text.trim() === '') throw usage('No text was given. Type it when asked, or pipe it in.');
  return text.trim();
}

async function workspaceOf(client: Client, recording: string): Promise<string> {
  try {
    return (await client.call('recording.describe', { recording })).workspace;
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error;
    const hint = 'For a session with no recording, name its workspace with --workspace.';
    throw new PtylineError('not_found', `${toPtylineError(error).message}\n${hint}`);
  }
}

async function eraseStretch(client: Client, recording: string, from: Start, to: Start): Promise<Erased> {
  const timeOf = async (point: Start): Promise<string> => {
    if ('time' in point) return new Date(point.time).toISOString();
    const { startedAt } = await client.call('recording.describe', { recording });
    return new Date(Date.parse(startedAt) + point.offset).toISOString();
  };
  return client.call('recording.eraseStretch', { recording, from: await timeOf(from), to: await timeOf(to) });
}

function report(invocation: Invocation, erased: Erased): void {
  const { recordings, commands, auditRows, pendingHosts, redrawn } = erased;
  const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
  invocation.result(
    erased,
    recordings + commands + auditRows === 0
      ? 'No recording, command or audit row had it.'
      : `Erased from ${counted(recordings, 'recording')}, ${counted(commands, 'command')} and ${counted(auditRows, 'audit row')}. Earlier exports and backups still have it.`,
  );
  if (erased.notes && !invocation.options.json) invocation.result(erased, "Erased from the workspace's notes.");
  for (const host of pendingHosts)
    invocation.note(`${host} has not erased it yet, and will as soon as it can be reached.`);
  for (const { session, sessionId, at } of redrawn)
    invocation.note(
      `In ${session} it was drawn in pieces, and a replay still shows it. Find the stretch to erase with: ptyline replay ${sessionId} --from ${at}`,
    );
}
