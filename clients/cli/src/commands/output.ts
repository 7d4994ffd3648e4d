import { once } from 'node:events';
import type { Client } from '@ptyline/client';
import { hasCode, type Input } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { settleMs, settleOption } from './screen.ts';

const FOLLOW_POLL = 15_000;

interface OutputOptions {
  tail?: number;
  since?: number;
  wait?: boolean;
  settle?: number;
  follow?: boolean;
}

export function addOutputCommand(program: Command, invocation: Invocation): void {
  examples(
    settleOption(program.command('output').argument('[SESSION]').description("print a session's raw output, exactly")),
    'ptyline output -s build --tail 20',
    'ptyline output -s build --follow > build.log',
  )
    .option('--tail <LINES>', 'only the last lines', wholeNumber)
    .option('--since <OFFSET>', 'from this byte offset', wholeNumber)
    .option('--wait', 'wait for quiet first, 5 s at most')
    .option('-f, --follow', 'go on until the program ends')
    .action((name: string | undefined, options: OutputOptions) =>
      using(connect(invocation), async (client) => {
        const whole: Buffer[] = [];
        let range: { offset: number; next: number } | null = null;
        for await (const { data, offset, next, missed } of pages(client, invocation.session(name), options)) {
          if (missed > 0) invocation.note(`ptyline: ${missed} bytes before offset ${offset} are no longer kept.`);
          range = { offset: (range as { offset: number } | null)?.offset ?? offset, next };
          if (!invocation.options.json) await (process.stdout.write(data) || once(process.stdout, 'drain'));
          else if (!options.follow) whole.push(data);
          else if (data.length > 0) invocation.result({ offset, next, ...encodings(data) });
        }
        if (!options.follow) invocation.result({ ...range, ...encodings(Buffer.concat(whole)) });
      }),
    );
}

function encodings(data: Buffer): { text: string; base64: string } {
  return { text: data.toString(), base64: data.toString('base64') };
}

/** With `follow`, it outlasts the relay and the host, and goes on from the byte where it was. */
async function* pages(
  client: Client,
  ref: string,
  { tail, since = 0, wait, settle, follow }: OutputOptions,
): AsyncGenerator<{ data: Buffer; offset: number; next: number; missed: number }> {
  const session = follow ? (await client.call('session.status', { session: ref })).id : ref;
  const waitMs = follow ? FOLLOW_POLL : 0;
  let request: Input<'session.output'> = {
    session,
    since,
    waitMs,
    tailLines: tail,
    settleMs: settleMs({ wait: wait ?? settle !== undefined, settle }),
  };
  let stopAt: number | undefined;
  for (;;) {
    const page = await (
      follow ? client.insist('session.output', request, { forMs: Infinity }) : client.call('session.output', request)
    ).catch((error: unknown) => {
      if (follow && hasCode(error, 'not_found')) return null;
      throw error;
    });
    if (!page) return;
    yield {
      ...page,
      data: Buffer.from(page.data, 'base64'),
      missed: request.tailLines === undefined ? page.offset - (request.since ?? 0) : 0,
    };
    stopAt = follow ? (page.alive ? Infinity : page.end) : (stopAt ?? page.end);
    if (page.next >= stopAt) return;
    request = { session, since: page.next, waitMs };
  }
}
