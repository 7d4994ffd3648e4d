import { followConversation, type Client } from '@ptyline/client';
import { answerOf, PtylineError, type ErrorBody, type Turn } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';
import { Consents } from './consent.ts';
import { TurnPrinter } from './printer.ts';

/** How long a relay may be away before the command gives up. */
const OUTAGE = 60_000;
const INTERRUPTED = 130;

/** Prints a turn until it ends. Ctrl-C stops it, and a second leaves at once. */
export async function watchTurn(invocation: Invocation, client: Client, asked: Turn): Promise<void> {
  const [printer, consents] = [new TurnPrinter(invocation), new Consents(invocation, client)];
  let outage: NodeJS.Timeout | undefined;
  let stoppedHere = false;
  client.persist();
  const turn = await new Promise<Turn>((resolve, reject) => {
    process.on('SIGINT', () => {
      if (stoppedHere || !client.peer) process.exit(INTERRUPTED);
      stoppedHere = true;
      client.call('turn.stop', { turn: asked.id }).catch(reject);
    });
    client.on('state', (state) => {
      if (state.status === 'online') outage = void clearTimeout(outage);
      if (state.status !== 'offline') return;
      const advice = `Read the answer later with: ptyline conversation show ${asked.conversation}`;
      outage ??= setTimeout(() => reject(new PtylineError('unreachable', `${state.error.message}\n${advice}`)), OUTAGE);
    });
    followConversation(client, asked.conversation, {
      ended: reject,
      changed({ turns }) {
        const latest = turns.find(({ id }) => id === asked.id) ?? asked;
        consents.follow(latest);
        printer.show(latest);
        if (latest.status !== 'answering') resolve(latest);
      },
    });
  }).finally(() => {
    consents.end();
    printer.end();
  });
  const result = { ...turn, answer: answerOf(turn) };
  const failure = failureOf(turn);
  if (!failure) return invocation.result(result);
  invocation.fail(failure, result);
  if (stoppedHere) process.exitCode = INTERRUPTED;
}

/** Why a turn that has ended has no whole answer. */
export function failureOf({ id, status, error }: Turn): PtylineError | null {
  const again = `Ask again with: ptyline conversation retry ${id}`;
  if (status === 'failed') return PtylineError.from(error as ErrorBody);
  if (status === 'stopped') return new PtylineError('conflict', 'The answer was stopped.');
  if (status === 'interrupted')
    return new PtylineError('disconnected', `The relay stopped during this answer. ${again}`);
  return null;
}
