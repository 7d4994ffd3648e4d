import type { Client } from '@ptyline/client';
import { ASSISTANT, PtylineError, type Input } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { addConversationCommands, latestConversation } from './conversations.ts';

interface AskOptions {
  workspace?: string;
  act?: boolean;
  model?: string;
  continue?: boolean;
  conversation?: string;
}

export function addAskCommands(program: Command, invocation: Invocation): void {
  examples(
    program.command('ask').argument('[QUESTION...]').description('ask the assistant, about a session or piped input'),
    "ptyline ask -s build 'why did that fail?'",
    "journalctl -n 200 | ptyline ask 'what is wrong here?'",
    "ptyline ask --continue 'and how do I fix it?'",
    "ptyline ask -s build --act 'find out what fills the disk'",
  )
    .option('--workspace <W>', 'by default that of the session, or else your private one')
    .option('--act', 'let it work step by step in the session, as its policy allows')
    .option('--model <NAME>', "the conversation's model")
    .option('-c, --continue', 'ask in your latest conversation')
    .option('--conversation <ID>', 'ask in this one')
    .action(async (words: string[], options: AskOptions) => {
      const typed = words.join(' ').replace(/^-$/, '').trim();
      const piped = process.stdin.isTTY ? '' : await readPiped();
      if (!typed && !piped.trim()) throw usage("Give a question, as in: ptyline ask -s NAME 'why did that fail?'");
      if ((typed || piped).length > ASSISTANT.question)
        throw usage(
          `A question takes at most ${ASSISTANT.question.toLocaleString('en-US')} characters. Pipe the text in, and say what you want to know of it: ... | ptyline ask 'QUESTION'`,
        );
      const { watchTurn } = await import('../ask/watch.ts');
      await using(connectRelay(invocation), async (client) => {
        const turn = await client.insist('turn.ask', {
          ...(await placeOf(invocation, client, options)),
          question: typed || piped,
          attachment: typed && piped ? { label: 'Piped input', text: piped } : undefined,
          mode: options.act ? 'act' : 'answer',
          model: options.model,
        });
        await watchTurn(invocation, client, turn);
      });
    });
  addConversationCommands(program, invocation);
}

/** Gives up at the limit, so that endless input is refused too. */
async function readPiped(): Promise<string> {
  let text = '';
  for await (const piece of process.stdin.setEncoding('utf8') as AsyncIterable<string>) {
    if ((text += piece).length > ASSISTANT.attachment)
      throw new PtylineError(
        'too_large',
        `A question takes at most ${ASSISTANT.attachment.toLocaleString('en-US')} characters of input. Pipe in less, as with tail.`,
      );
  }
  return text;
}

async function placeOf(
  invocation: Invocation,
  client: Client,
  { workspace, act, continue: latest, conversation }: AskOptions,
): Promise<Pick<Input<'turn.ask'>, 'conversation' | 'session' | 'workspace'>> {
  if (conversation !== undefined) return { conversation };
  // The shell that runs this command cannot run the assistant's too.
  const inside = act || workspace ? undefined : invocation.env.PTYLINE_SESSION_ID;
  const session = invocation.namedSession() ?? (inside && (await ifKnown(client, inside)));
  if (latest) return { conversation: await latestConversation(client, { session, workspace }) };
  return session ? { session, workspace } : { workspace: workspace ?? 'private' };
}

/** A session that was started without the relay may be unknown to it. */
function ifKnown(client: Client, session: string): Promise<string | undefined> {
  return client.call('session.list', {}).then((known) => known.find(({ id }) => id === session)?.id);
}
