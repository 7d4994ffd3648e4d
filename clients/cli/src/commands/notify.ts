import { text as readText } from 'node:stream/consumers';
import type { Client } from '@ptyline/client';
import { connectToHost } from '@ptyline/client/node';
import { hasCode, type Input, type Output } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connect, connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { chooseRelay } from '../login.ts';
import { addWebhookCommands } from './webhooks.ts';

type Request = Input<'notification.send'>;

export function addNotifyCommands(program: Command, invocation: Invocation): void {
  examples(
    program.command('notify').argument('[TEXT...]').description('send a message to your phone, browsers and webhooks'),
    'make release; ptyline notify "make ended with $?"',
    'tail -n 3 backup.log | ptyline notify',
    "ptyline notify --workspace ops 'The database is back'",
  )
    .option('--all', "tell everyone in the session's workspace")
    .option('--workspace <W>', 'tell everyone in this workspace')
    .action(async (words: string[], options: Pick<Request, 'all' | 'workspace'>) => {
      const piped = words.length === 0 || words.join() === '-';
      if (words.length === 0 && process.stdin.isTTY)
        throw usage("Give the message, as in: ptyline notify 'It is done'");
      const text = piped ? await readText(process.stdin) : words.join(' ');
      const { devices, webhooks } = await send(invocation, { ...options, text, session: invocation.namedSession() });
      const counts = Object.entries({ device: devices, webhook: webhooks })
        .filter(([, count]) => count > 0)
        .map(([noun, count]) => `${count} ${noun}${count === 1 ? '' : 's'}`);
      invocation.result(
        { devices, webhooks },
        ...(counts.length > 0 ? [`On its way to ${counts.join(' and ')}.`] : []),
      );
      if (counts.length === 0)
        invocation.note(
          'Nobody was told: no device or webhook takes messages. Turn them on under Notifications in the web app, or run: ptyline webhook add URL',
        );
    });
  addWebhookCommands(program, invocation);
}

/** Inside a session it goes by that session's host, since a login on that machine may be someone else's. */
async function send(invocation: Invocation, request: Request): Promise<Output<'notification.send'>> {
  const { PTYLINE_SESSION_ID: inside, PTYLINE_SESSION_SOCKET: socket, PTYLINE_TOKEN: token } = invocation.env;
  const by = (connecting: Promise<Client>, session = request.session): Promise<Output<'notification.send'>> =>
    using(connecting, (client) => client.call('notification.send', { ...request, session }));
  if (
    !inside ||
    !socket ||
    token ||
    invocation.agent ||
    request.workspace ||
    request.session ||
    invocation.options.idempotencyKey
  )
    return by(invocation.options.local ? connect(invocation) : connectRelay(invocation));
  return by(Promise.resolve(connectToHost(socket)), inside).catch((error: unknown) => {
    // The host is not enrolled, or is older than this command.
    if (!hasCode(error, 'needs_relay', 'unknown_method') || invocation.options.local || !chooseRelay(invocation))
      throw error;
    return by(connectRelay(invocation));
  });
}
