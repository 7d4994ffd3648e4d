import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describeExit, type Client } from '@ptyline/client';
import { LIMITS, PtylineError, type ErrorBody, type Output } from '@ptyline/protocol';
import { paintSpan, inert } from '@ptyline/terminal';
import type { Command } from 'commander';
import { examples, milliseconds, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';

type Screen = Output<'session.view'>;

interface Settling {
  wait?: boolean;
  settle?: number;
}
interface ViewOptions extends Settling {
  color?: boolean;
  scrollback?: number;
  grep?: string;
  context?: number;
  since?: number;
  lineNumber?: boolean;
}
interface WaitOptions {
  text?: string[];
  gone?: string;
  prompt?: boolean;
  exit?: boolean;
  since?: number;
  settle?: number;
  timeout?: number;
  view?: boolean;
}

export const settleMs = ({ wait = true, settle = LIMITS.defaultSettle }: Settling): number => (wait ? settle : 0);

export const settleOption = (command: Command): Command =>
  command.option('--settle <MS>', `how long counts as quiet (default: ${LIMITS.defaultSettle})`, milliseconds);

/** Prints a screen, or with --json `value`. */
export function printScreen(invocation: Invocation, screen: Screen, value: unknown = screen, numbered = false): void {
  if (invocation.options.json) return invocation.result(value);
  const { cols, rows, cursor, lines, spans, lineRows, truncated } = screen;
  const header = [`${cols}x${rows}`, `cursor=(${cursor.row},${cursor.col})`, describeExit(screen)];
  const body = lines.map(
    (line, index) =>
      (numbered ? `${lineRows?.[index] ?? index}:` : '') +
      (spans?.[index]?.map((span) => paintSpan({ ...span, text: inert(span.text) })).join('') ?? inert(line)),
  );
  process.stdout.write(`${[`[${inert(header.filter(Boolean).join(' '))}]`, ...body].join('\n')}\n`);
  if (truncated) invocation.note('ptyline: Earlier lines were left out. "ptyline output" has all that is kept.');
  noteTakeover(invocation, screen);
}

function noteTakeover(invocation: Invocation, { takenOverBy }: Screen): void {
  if (takenOverBy) invocation.note(`ptyline: ${takenOverBy} has taken over. Send nothing until they hand it back.`);
}

/** Reading a session's screen and waiting on it, without attaching. */
export function addScreenCommands(program: Command, invocation: Invocation): void {
  const settling = (command: Command): Command =>
    settleOption(
      command.option('--wait', 'wait for quiet, 5 s at most (the default)').option('--no-wait', 'read it at once'),
    );

  examples(
    settling(program.command('view').argument('[SESSION]').description("print a session's screen, once it is quiet")),
    'ptyline view -s build',
    'ptyline view -s menu --color',
    'ptyline view -s build --scrollback 5000 --grep error --context 2',
  )
    .option('--color', 'with colours and styles, which show what is highlighted')
    .option('--scrollback <N>', 'also this many rows from above the screen', wholeNumber)
    .option('--grep <RE>', 'only the lines that match this regular expression')
    .option('--context <N>', 'with --grep: also this many lines around each', wholeNumber)
    .option('--since <OFFSET>', 'only what was printed after this offset', wholeNumber)
    .option('-n, --line-number', "put each line's row before it")
    .action((name: string | undefined, { wait, settle, lineNumber, ...options }: ViewOptions) => {
      if (options.context !== undefined && options.grep === undefined) throw usage('--context goes with --grep.');
      const input = { session: invocation.session(name), settleMs: settleMs({ wait, settle }), ...options };
      return using(connect(invocation), async (client) => {
        const screen = await client.call('session.view', input);
        printScreen(invocation, screen, screen, lineNumber);
      });
    });

  examples(
    program
      .command('wait')
      .argument('[SESSION]')
      .description('wait for any of the conditions given, or with none for quiet'),
    "ptyline wait -s web --text 'Listening on' --text EADDRINUSE --timeout 2m",
    "ptyline wait -s repl --text '>>> $' --since 1042",
    'ptyline wait -s build --prompt',
  )
    .option('--text <RE>', 'this regular expression shows; may be repeated', (text, earlier: string[] = []) => [
      ...earlier,
      text,
    ])
    .option('--gone <RE>', 'this one is not on the screen')
    .option('--prompt', 'the shell is at a new prompt')
    .option('--exit', 'the program has ended')
    .option('--since <OFFSET>', 'match only later output; write and send-key --json give the offset', wholeNumber)
    .option(
      '--settle <MS>',
      `quiet for this long (default: ${LIMITS.defaultSettle}); after any other condition`,
      milliseconds,
    )
    .option('--timeout <MS>', `print the screen and exit 124 after this (default: ${LIMITS.defaultWait})`, milliseconds)
    .option('--view', 'print the screen at the end in any case')
    .action((name: string | undefined, options: WaitOptions) => {
      const session = invocation.session(name);
      return using(connect(invocation), async (client) => {
        const result = await waitOn(client, session, options);
        if (!invocation.options.json && (options.view || !result.met)) printScreen(invocation, result);
        else noteTakeover(invocation, result);
        if (result.skipped && !result.met && !invocation.options.json)
          invocation.note('ptyline: Some output was not searched: it is no longer kept, or there was too much of it.');
        if (!result.met) throw new Unmet(result, options);
        if (result.guessed)
          invocation.note('ptyline: There is no shell integration here, so that went by what looks like a prompt.');
        invocation.result(result);
      });
    });

  examples(
    settling(program.command('screenshot').argument('<PATH>').description("draw a session's screen as a PNG file")),
    'ptyline screenshot -s vim screen.png',
  )
    .option('--scale <N>', 'the size, from 1 to 8 (default: 2)', wholeNumber)
    .action(async (path: string, { scale, ...options }: Settling & { scale?: number }) => {
      const input = { session: invocation.session(), settleMs: settleMs(options), color: true };
      const screen = await using(connect(invocation), (client) => client.call('session.view', input));
      const png = Buffer.from(await (await import('@ptyline/picture')).picture(screen, { scale }));
      try {
        writeFileSync(path, png);
      } catch (error) {
        throw new PtylineError('conflict', `Cannot write ${path} (${(error as Error).message}). Choose another path.`);
      }
      const [width, height] = [png.readUInt32BE(16), png.readUInt32BE(20)];
      invocation.result({ path: resolve(path), width, height }, `Screenshot saved to ${path}`);
    });
}

async function waitOn(client: Client, session: string, options: WaitOptions): Promise<Output<'session.wait'>> {
  const { text, gone, prompt, exit, since, settle, timeout = LIMITS.defaultWait } = options;
  const ends = performance.now() + timeout;
  const left = (): number => Math.max(0, Math.round(ends - performance.now()));
  // With a fixed start, text that comes and goes during an outage is found afterwards.
  const from =
    text && since === undefined
      ? (await client.insist('session.view', { session }, { forMs: left() })).offset
      : undefined;
  const input = { session, text, gone, prompt, exit, since, from, settleMs: settle, timeoutMs: left() };
  return client.insist('session.wait', input, { forMs: left() });
}

/** A wait that ended without its condition. As JSON it carries the screen. */
class Unmet extends PtylineError {
  readonly #screen: Screen;

  constructor(result: Output<'session.wait'>, { text = [], gone, prompt, exit, timeout }: WaitOptions) {
    const wanted = [
      ...text.map((pattern) => `/${pattern}/`),
      gone !== undefined && `/${gone}/ to go`,
      prompt && "the shell's prompt",
      exit && 'the program to end',
    ];
    const what = wanted.filter(Boolean).join(' or ') || 'quiet';
    if (result.reason === 'exit')
      super('session_ended', `The program ended (${describeExit(result)}) during the wait for ${what}.`);
    else super('timeout', `Timed out after ${timeout ?? LIMITS.defaultWait} ms, waiting for ${what}.`);
    this.#screen = result;
  }

  override toJSON(): ErrorBody & { screen: Screen } {
    return { ...super.toJSON(), screen: this.#screen };
  }
}
