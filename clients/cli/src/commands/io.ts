import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeExit, type Client } from '@ptyline/client';
import { hasCode, type Input, type Output } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, milliseconds, unescape, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';

/** Small enough to arrive in time on a slow link. */
const WRITE_CHUNK = 32 * 1024;
const SETTLE = 500;
const FOLLOW_POLL = 15_000;
const RETRY = 250;

interface OutputOptions {
  tail?: number;
  since?: number;
  wait?: boolean;
  settle?: number;
  follow?: boolean;
}

/** Typing into a session and reading it, without attaching. */
export function addIoCommands(program: Command, invocation: Invocation): void {
  examples(
    program
      .command('write')
      .argument('[DATA]', 'the text; from stdin if absent or "-"')
      .description('type into a session; no newline is added'),
    "ptyline write -s build -e 'make test\\r'",
    "ptyline write -s build -e '\\x03'",
    'ptyline write -s db < query.sql',
  )
    .option('-e, --escaped', 'read \\n \\r \\t \\a \\b \\f \\v \\e \\E \\\\ \\0 \\xHH \\uHHHH \\UHHHHHHHH as escapes')
    .action(async (text: string | undefined, { escaped }: { escaped?: boolean }) => {
      const session = invocation.session();
      const given = text === undefined || (text === '-' && !invocation.afterDashes?.length) ? null : Buffer.from(text);
      const source = escaped
        ? [unescape(given ?? (await buffer(process.stdin)))]
        : given
          ? [given]
          : (process.stdin as AsyncIterable<Buffer>);
      await using(connect(invocation), async (client) => {
        let total: Output<'session.write'> | null = null;
        for await (const data of source) {
          for (let at = 0; at < data.length; at += WRITE_CHUNK) {
            const { bytes, offset } = await writeWhenRead(client, session, data.subarray(at, at + WRITE_CHUNK));
            total ??= { bytes: 0, offset };
            total.bytes += bytes;
          }
        }
        invocation.result(total ?? (await writeWhenRead(client, session, Buffer.alloc(0))));
      });
    });

  examples(
    program.command('view').argument('[SESSION]').description("print a session's screen, once it is quiet"),
    'ptyline view -s build',
    'ptyline view -s build --no-wait --json',
  )
    .option('--wait', 'wait for quiet, 5 s at most (the default)')
    .option('--no-wait', 'print at once')
    .option('--settle <MS>', `how long counts as quiet (default: ${SETTLE})`, milliseconds)
    .action((name: string | undefined, { wait = true, settle = SETTLE }: { wait?: boolean; settle?: number }) =>
      using(connect(invocation), async (client) => {
        const view = await client.call('session.view', {
          session: invocation.session(name),
          settleMs: wait ? settle : 0,
        });
        const header = [
          `${view.cols}x${view.rows}`,
          `cursor=(${view.cursor.row},${view.cursor.col})`,
          describeExit(view),
        ]
          .filter(Boolean)
          .join(' ');
        invocation.result(view, `[${header}]`, ...view.lines);
      }),
    );

  examples(
    program.command('output').argument('[SESSION]').description("print a session's raw output, exactly"),
    'ptyline output -s build --tail 20',
    'ptyline output -s build --follow > build.log',
  )
    .option('--tail <LINES>', 'only the last lines', wholeNumber)
    .option('--since <OFFSET>', 'from this byte offset', wholeNumber)
    .option('--wait', 'wait for quiet first, 5 s at most')
    .option('--settle <MS>', `how long counts as quiet (default: ${SETTLE})`, milliseconds)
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

/** Like a pipe, this waits for a program that is not reading. */
async function writeWhenRead(client: Client, session: string, data: Buffer): Promise<Output<'session.write'>> {
  for (;;) {
    try {
      return await client.call('session.write', { session, data: data.toString('base64'), encoding: 'base64' });
    } catch (error) {
      if (!hasCode(error, 'busy')) throw error;
      await sleep(RETRY);
    }
  }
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
    settleMs: wait || settle !== undefined ? (settle ?? SETTLE) : 0,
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
