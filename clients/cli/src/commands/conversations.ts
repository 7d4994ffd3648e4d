import type { Client } from '@ptyline/client';
import { answerOf, PtylineError, type Input } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, wholeNumber } from '../arguments.ts';
import { callRelay, connectRelay, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { localTime } from '../time.ts';

export function addConversationCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);
  const group = examples(
    program
      .command('conversation')
      .alias('conversations')
      .description('read and manage conversations with the assistant'),
    'ptyline conversation list -s build',
    'ptyline conversation show',
    'ptyline conversation sent',
    'ptyline conversation retry',
    "ptyline conversation rename ID 'Disk full on db1'",
    'ptyline conversation share ID',
    'ptyline conversation unshare ID',
    'ptyline conversation delete ID',
  );

  const chosen = async (client: Client, id: string | undefined): Promise<string> =>
    id ?? latestConversation(client, { session: invocation.namedSession() });

  /** A conversation stands for its last turn. */
  async function turnOf(client: Client, id: string | undefined): Promise<string> {
    if (id !== undefined && !id.startsWith('c_')) return id;
    const { turns } = await client.call('conversation.get', { conversation: await chosen(client, id) });
    const last = turns.at(-1);
    if (!last) throw new PtylineError('not_found', 'Nothing has been asked in that conversation.');
    return last.id;
  }

  group
    .command('list', { isDefault: true })
    .description('list yours, and those shared with you')
    .option('--workspace <W>', 'only those of this workspace')
    .option('--limit <N>', 'at most this many (default: 50)', wholeNumber)
    .action(async (options: { workspace?: string; limit?: number }) =>
      invocation.table(
        await call('conversation.list', { ...options, session: invocation.namedSession() }),
        {
          ID: ({ id }) => id,
          UPDATED: ({ updatedAt }) => localTime(updatedAt),
          WORKSPACE: ({ workspace }) => workspace.name,
          SESSION: ({ session }) => session?.name ?? '',
          OWNER: ({ owner, shared }) => `${owner.name}${shared ? ' (shared)' : ''}`,
          TITLE: ({ title }) => title,
        },
        "No conversations yet. Start one with: ptyline ask 'QUESTION'",
      ),
    );

  group
    .command('show')
    .argument('[ID]')
    .description('print a conversation; your latest without ID')
    .action((id: string | undefined) =>
      using(connectRelay(invocation), async (client) => {
        const { conversation, turns } = await client.call('conversation.get', {
          conversation: await chosen(client, id),
        });
        if (invocation.options.json)
          return invocation.result({
            ...conversation,
            turns: turns.map((turn) => ({ ...turn, answer: answerOf(turn) })),
          });
        const [{ TurnPrinter }, { failureOf }] = [await import('../ask/printer.ts'), await import('../ask/watch.ts')];
        invocation.result(null, conversation.title);
        for (const turn of turns) {
          invocation.result(null, '', ...turn.question.split('\n').map((line) => `> ${line}`), '');
          const answering = turn.status === 'answering';
          new TurnPrinter(invocation).show({ ...turn, status: answering ? 'stopped' : turn.status });
          const label = answering ? 'It is still answering.' : failureOf(turn)?.message;
          if (label) invocation.result(null, `[${label}]`);
        }
      }),
    );

  group
    .command('sent')
    .argument('[ID]')
    .description("print what was sent to the provider for a turn, or for a conversation's last")
    .action((id: string | undefined) =>
      using(connectRelay(invocation), async (client) => {
        const requests = await client.call('turn.sent', { turn: await turnOf(client, id) });
        const lines = requests.flatMap(({ at, provider, model, messages }) => [
          `=== ${at} to ${provider}, ${model}`,
          ...messages.flatMap(({ role, text }) => [`--- ${role}`, ...text.split('\n').map((line) => `  ${line}`)]),
        ]);
        invocation.result(requests, ...lines);
        if (requests.length === 0) invocation.note('No request is kept for that turn.');
      }),
    );

  group
    .command('retry')
    .argument('[ID]')
    .description("ask a turn's question again, or a conversation's last")
    .action((id: string | undefined) =>
      using(connectRelay(invocation), async (client) => {
        const { watchTurn } = await import('../ask/watch.ts');
        await watchTurn(invocation, client, await client.insist('turn.retry', { turn: await turnOf(client, id) }));
      }),
    );

  group
    .command('rename')
    .argument('<ID>')
    .argument('<TITLE...>')
    .description('give a conversation another title')
    .action(async (conversation: string, words: string[]) => {
      const renamed = await call('conversation.update', { conversation, title: words.join(' ') });
      invocation.result(renamed, `It is now called: ${renamed.title}`);
    });

  for (const [name, shared, description] of [
    ['share', true, "let the members of a conversation's workspace read it"],
    ['unshare', false, 'make a conversation private again'],
  ] as const)
    group
      .command(name)
      .argument('<ID>')
      .description(description)
      .action(async (conversation: string) => {
        const changed = await call('conversation.update', { conversation, shared });
        invocation.result(
          changed,
          shared ? `Members of ${changed.workspace.name} can read it.` : 'Only you can read it.',
        );
      });

  group
    .command('delete')
    .argument('<ID>')
    .description('delete a conversation, with what was sent for it')
    .action(async (conversation: string) =>
      invocation.result(await call('conversation.delete', { conversation }), 'Deleted.'),
    );
}

export async function latestConversation(client: Client, where: Input<'conversation.list'>): Promise<string> {
  const latest = (await client.call('conversation.list', { ...where, limit: 200 })).find(({ mine }) => mine);
  if (!latest)
    throw new PtylineError('not_found', "You have no conversation here. Start one with: ptyline ask 'QUESTION'");
  return latest.id;
}
