import { text as readText } from 'node:stream/consumers';
import type { Client } from '@ptyline/client';
import { hasCode, NOTES, PtylineError, type Output } from '@ptyline/protocol';
import { inert } from '@ptyline/terminal';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';

interface NotesOptions {
  workspace?: string;
}

export function addNotesCommands(program: Command, invocation: Invocation): void {
  const notes = examples(
    program.command('notes').argument('[WORKSPACE]').description("print a workspace's shared notes, or add to them"),
    'ptyline notes ops',
    "ptyline notes append --workspace ops 'Rolled back to 4.2'",
    'df -h | ptyline notes append --workspace ops --code',
    'ptyline notes quote -s deploy',
  ).option('--workspace <W>', 'by default that of the session, or else your private one');

  async function workspaceFor(client: Client, given = notes.opts<NotesOptions>().workspace): Promise<string> {
    const session = invocation.namedSession();
    if (given !== undefined || session === undefined) return given ?? 'private';
    return workspaceOf(client, session);
  }

  const report = (added: Output<'notes.append'>): void =>
    invocation.result(added, `Added to the notes of ${added.workspace}.`);

  notes.action((argument: string | undefined) =>
    using(connectRelay(invocation), async (client) => {
      const read = await client.call('notes.read', { workspace: await workspaceFor(client, argument) });
      if (invocation.options.json) invocation.result(read);
      else if (read.text === '')
        invocation.note(
          `${read.workspace} has no notes. Add some with: ptyline notes append --workspace ${read.workspace} TEXT`,
        );
      else process.stdout.write(read.text.replace(/[^\n\t]+/g, inert).replace(/[^\n]$/, '$&\n'));
    }),
  );

  examples(
    notes.command('append').argument('[TEXT...]').description('add Markdown under your name; stdin without TEXT'),
    "ptyline notes append --workspace ops 'Rolled back to 4.2'",
    "ptyline notes append --workspace ops -- '- [ ] Tell support'",
    'df -h | ptyline notes append --workspace ops --code',
  )
    .option('--code', 'add it verbatim, as a code block')
    .action(async (words: string[], { code = false }: { code?: boolean }) => {
      if (words.length === 0 && process.stdin.isTTY) throw usage('Give the text to add, or pipe it in.');
      const piped = words.length === 0 || words.join(' ') === '-';
      const text = piped ? await readText(process.stdin) : words.join(' ');
      if (text.length > NOTES.length)
        throw new PtylineError(
          'too_large',
          `Notes hold at most ${NOTES.length.toLocaleString('en-US')} characters. Add less, as with tail.`,
        );
      await using(connectRelay(invocation), async (client) => {
        if (notes.opts<NotesOptions>().workspace === undefined) await refuseWorkspaceAsText(client, words[0]);
        report(await client.call('notes.append', { workspace: await workspaceFor(client), text, code }));
      });
    });

  examples(
    notes
      .command('quote')
      .argument('[SESSION]')
      .description("add a session's last command and its output, with a link to its moment"),
    'ptyline notes quote deploy',
  ).action((argument: string | undefined) => {
    const recording = invocation.session(argument);
    return using(connectRelay(invocation), async (client) => {
      const workspace = notes.opts<NotesOptions>().workspace ?? (await workspaceOf(client, recording));
      report(await client.call('notes.quote', { workspace, recording }));
    });
  });
}

/** `notes ops` reads that workspace, so `notes append ops …` is likely meant for it, and would go to another. */
async function refuseWorkspaceAsText(client: Client, word: string | undefined): Promise<void> {
  if (word !== undefined && (await client.call('workspace.list', {})).some(({ name }) => name === word))
    throw usage(
      `Nothing was added, since ${word} is a workspace. To add to its notes: ptyline notes append --workspace ${word} TEXT\nTo start the text with that word, put the whole text in quotes.`,
    );
}

/** A stopped session is known by its recording. */
export async function workspaceOf(client: Client, session: string): Promise<string> {
  try {
    return (await client.call('session.status', { session })).workspace ?? 'private';
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error;
    return (await client.call('recording.describe', { recording: session })).workspace;
  }
}
