import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@ptyline/client';
import { labelOf, PtylineError, type Session } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';

const POLL = 200;

export function addLeaseCommands(program: Command, invocation: Invocation): void {
  const change = (call: (client: Client, session: string) => Promise<Session>): Promise<void> =>
    using(connect(invocation), async (client) => {
      const { actor } = await client.ready();
      const session = await call(client, invocation.session());
      const { controller, requests } = session;
      const who = !controller ? 'Nobody has' : controller.id === actor.id ? 'You have' : `${labelOf(controller)} has`;
      invocation.result(
        session,
        `${who} control of ${session.name}.${requests.some(({ id }) => id === actor.id) ? ' Your request is waiting.' : ''}`,
      );
    });

  const lease = examples(
    program.command('lease').description('ask for, hand over and release control'),
    'ptyline lease request -s incident --wait',
    'ptyline lease grant -s incident oncall --for 10m',
    'ptyline lease deny -s incident oncall',
    'ptyline lease take -s incident --force',
    'ptyline lease hand-back -s incident',
    'ptyline lease release -s incident',
  );
  lease
    .command('request')
    .description('take control if it is free, or else ask its holder')
    .option('--wait', 'wait for the answer')
    .action(({ wait }: { wait?: boolean }) =>
      change(async (client, ref) => {
        const session = await client.call('lease.request', { session: ref });
        return wait ? answered(invocation, client, session) : session;
      }),
    );
  lease
    .command('grant')
    .argument('<WHO>')
    .description('hand control to an operator or an admitted guest, or lend it to an agent')
    .option('--for <D>', 'get it back after this long', seconds)
    .action((to: string, options: { for?: number }) =>
      change((client, session) => client.call('lease.grant', { session, to, forMs: options.for })),
    );
  lease
    .command('deny')
    .argument('<WHO>')
    .description('decline a request')
    .action((to: string) => change((client, session) => client.call('lease.deny', { session, to })));
  lease
    .command('take')
    .description("take control if it is free or an agent's")
    .option('--force', "even if it is held; for the session's owner and workspace admins")
    .action(({ force }: { force?: boolean }) =>
      change((client, session) => client.call('lease.take', { session, force })),
    );
  lease
    .command('hand-back')
    .description('let an agent in again after taking over from it')
    .action(() => change((client, session) => client.call('lease.handBack', { session })));
  lease
    .command('release')
    .description('give control up, or withdraw your request')
    .action(() => change((client, session) => client.call('lease.release', { session })));
}

async function answered(invocation: Invocation, client: Client, asked: Session): Promise<Session> {
  const { actor } = await client.ready();
  if (asked.controller?.id !== actor.id && !invocation.options.json)
    invocation.note(`Waiting for ${asked.controller?.name ?? 'a person'} to answer.`);
  for (; ; await sleep(POLL)) {
    const session = await client.insist('session.status', { session: asked.id }, { forMs: Infinity });
    if (session.controller?.id === actor.id) return session;
    if (!session.alive) throw new PtylineError('session_ended', `The program in ${session.name} has ended.`);
    if (!session.requests.some(({ id }) => id === actor.id)) {
      throw new PtylineError(
        'lease_held',
        `Your request was declined or went unanswered, and ${session.controller?.name ?? 'nobody'} has control.`,
      );
    }
  }
}
