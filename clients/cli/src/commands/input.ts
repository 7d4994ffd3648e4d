import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@ptyline/client';
import { hasCode, LIMITS, PtylineError, type Input, type Output } from '@ptyline/protocol';
import { Argument, Option, type Command } from 'commander';
import { examples, milliseconds, unescape, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { printScreen, settleMs, settleOption } from './screen.ts';

/** Small enough to arrive in time on a slow link. */
const WRITE_CHUNK = 32 * 1024;
const RETRY = 250;
const DELAY = 50;

interface Viewing {
  view?: boolean;
  color?: boolean;
  settle?: number;
}
interface Typing extends Viewing {
  type?: boolean;
  delay?: number;
}
interface WriteOptions extends Typing {
  escaped?: boolean;
  paste?: boolean;
}
interface MouseOptions extends Viewing, Pick<Input<'session.mouse'>, 'button' | 'direction' | 'count'> {
  up?: boolean;
  ctrl?: boolean;
  alt?: boolean;
  shift?: boolean;
}

const pace = ({ type, delay = type ? DELAY : 0 }: Typing): { delayMs: number; timeoutMs?: number } =>
  delay > 0 ? { delayMs: delay, timeoutMs: LIMITS.longestWait } : { delayMs: 0 };

/** Acting on a session's terminal without attaching. */
export function addInputCommands(program: Command, invocation: Invocation): void {
  const viewing = (command: Command): Command =>
    settleOption(
      command
        .option('--view', 'then print the screen, once it is quiet')
        .option('--color', 'with --view: with colours and styles'),
    );
  const typing = (command: Command): Command =>
    viewing(command)
      .option('--type', 'one keystroke at a time')
      .option('--delay <MS>', `the time between keystrokes; implies --type (default: ${DELAY})`, milliseconds);

  function act(
    options: Viewing,
    send: (client: Client, session: string) => Promise<{ offset: number }>,
  ): Promise<void> {
    const session = invocation.session();
    return using(connect(invocation), async (client) => {
      const sent = await send(client, session);
      if (!options.view) return invocation.result(sent);
      const screen = await client.call('session.view', { session, settleMs: settleMs(options), color: options.color });
      printScreen(invocation, screen, { ...screen, ...sent, next: screen.offset });
    });
  }

  examples(
    typing(
      program
        .command('write')
        .argument('[DATA]', 'the text; from stdin if absent or "-"')
        .description('type into a session; no newline is added'),
    ),
    "ptyline write -s build -e 'make test\\r' --view",
    'ptyline write -s db < query.sql',
    'ptyline write -s vim --paste < main.c',
  )
    .option('-e, --escaped', 'read \\n \\r \\t \\a \\b \\f \\v \\e \\E \\\\ \\0 \\xHH \\uHHHH \\UHHHHHHHH as escapes')
    .addOption(
      new Option('--paste', 'as a terminal pastes: bracketed, if the program asks').conflicts(['type', 'delay']),
    )
    .action(async (text: string | undefined, options: WriteOptions) => {
      invocation.session();
      if (text === undefined && process.stdin.isTTY)
        throw usage('Give the text as an argument or through a pipe, or "-" to read it from this terminal.');
      const given = text === undefined || (text === '-' && !invocation.afterDashes?.length) ? null : Buffer.from(text);
      const manner = { paste: options.paste, ...pace(options) };
      const inOneCall = manner.paste || manner.delayMs > 0;
      const read = given ?? (options.escaped || inOneCall ? await buffer(process.stdin) : null);
      const data = read && options.escaped ? unescape(read) : read;
      if (data && inOneCall && data.length > LIMITS.callData)
        throw new PtylineError(
          'too_large',
          `At most ${LIMITS.callData} bytes are pasted or typed at once. Split the text.`,
        );
      await act(options, (client, session) =>
        data && inOneCall
          ? writeWhenRead(client, session, data, manner)
          : writeAll(client, session, data ? [data] : (process.stdin as AsyncIterable<Buffer>)),
      );
    });

  examples(
    typing(
      program
        .command('send-key')
        .argument(
          '<KEY...>',
          'Enter Tab Escape Space Backspace Delete Insert Up Down Left Right Home End PageUp PageDown F1-F12, or one character; each with any of Ctrl- Alt- Shift-',
        )
        .description('press keys in a session'),
    ),
    'ptyline send-key -s menu Down Down Enter --view',
    'ptyline send-key -s vim Escape : w q Enter',
    'ptyline send-key -s build Ctrl-C',
  ).action((keys: string[], options: Typing) =>
    act(options, (client, session) => client.call('session.keys', { session, keys, ...pace(options) })),
  );

  examples(
    viewing(
      program
        .command('mouse')
        .addArgument(new Argument('<ACTION>', 'what to do').choices(['click', 'scroll']))
        .argument('<ROW>', 'from 0, as in view', wholeNumber)
        .argument('<COL>', 'from 0', wholeNumber)
        .description('click or scroll in a session'),
    ),
    'ptyline mouse -s htop click 5 20',
    'ptyline mouse -s less scroll 10 0 --up --count 5',
  )
    .addOption(new Option('--button <B>', 'the button (default: left)').choices(['left', 'middle', 'right']))
    .addOption(new Option('--up', 'scroll up').conflicts('down'))
    .option('--down', 'scroll down (the default)')
    .option('--count <N>', 'clicks, or notches of the wheel (default: 1)', wholeNumber)
    .option('--ctrl', 'with Ctrl held')
    .option('--alt', 'with Alt held')
    .option('--shift', 'with Shift held')
    .action((action: 'click' | 'scroll', row: number, col: number, options: MouseOptions) => {
      const { button, count, up } = options;
      const modifiers = (['ctrl', 'alt', 'shift'] as const).filter((modifier) => options[modifier]);
      const input = { action, row, col, button, count, modifiers, direction: up ? 'up' : 'down' } as const;
      return act(options, (client, session) => client.call('session.mouse', { session, ...input }));
    });

  examples(
    program
      .command('signal')
      .argument('<NAME>', 'such as INT, SIGTERM or 9')
      .description("signal the program in the foreground of a session's terminal"),
    'ptyline signal -s build TERM',
  ).action((signal: string) => act({}, (client, session) => client.call('session.signal', { session, signal })));
}

async function writeAll(
  client: Client,
  session: string,
  source: Iterable<Buffer> | AsyncIterable<Buffer>,
): Promise<Output<'session.write'>> {
  let total: Output<'session.write'> | null = null;
  for await (const data of source) {
    for (let at = 0; at < data.length; at += WRITE_CHUNK) {
      const { bytes, offset } = await writeWhenRead(client, session, data.subarray(at, at + WRITE_CHUNK));
      total ??= { bytes: 0, offset };
      total.bytes += bytes;
    }
  }
  return total ?? writeWhenRead(client, session, Buffer.alloc(0));
}

/** Like a pipe, this waits for a program that is not reading. */
async function writeWhenRead(
  client: Client,
  session: string,
  data: Buffer,
  manner: Pick<Input<'session.write'>, 'paste' | 'delayMs' | 'timeoutMs'> = {},
): Promise<Output<'session.write'>> {
  for (;;) {
    try {
      return await client.call('session.write', {
        session,
        data: data.toString('base64'),
        encoding: 'base64',
        ...manner,
      });
    } catch (error) {
      if (!hasCode(error, 'busy')) throw error;
      await sleep(RETRY);
    }
  }
}
