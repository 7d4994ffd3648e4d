import { fstatSync } from 'node:fs';
import { inertJson, PtylineError } from '@ptyline/protocol';
import { openHome, type Environment, type Home } from '@ptyline/system';
import { inert, printable } from '@ptyline/terminal';

export interface GlobalOptions {
  session?: string;
  json?: boolean;
  local?: boolean;
  agent?: string;
  idempotencyKey?: string;
}

/** One run of the command: what it was given, and how it answers. */
export class Invocation {
  readonly env: Environment;
  readonly args: string[];
  /** The words after `--`; null if there is none. */
  readonly afterDashes: string[] | null;
  /** How to run ptyline again, as a child. */
  readonly script: string;
  options: GlobalOptions;
  #home: Home | null = null;

  constructor(script: string, args: string[], env: Environment) {
    const dashes = args.indexOf('--');
    this.script = script;
    this.args = args;
    this.env = env;
    this.afterDashes = dashes < 0 ? null : args.slice(dashes + 1);
    // Known before parsing, so that a usage error is JSON too.
    this.options = { json: (dashes < 0 ? args : args.slice(0, dashes)).includes('--json') };
  }

  get home(): Home {
    return (this.#home ??= openHome(this.env));
  }

  /** The agent named by `--agent` or the environment, if any is. */
  get agent(): string | undefined {
    return this.options.agent ?? (this.env.PTYLINE_AGENT || undefined);
  }

  /** The session named by an argument, `-s` or the environment, if any is. */
  namedSession(argument?: string): string | undefined {
    return argument ?? this.options.session ?? (this.env.PTYLINE_SESSION || undefined);
  }

  session(argument?: string): string {
    const session = this.namedSession(argument);
    if (session === undefined)
      throw usage('Name a session with -s NAME, or set PTYLINE_SESSION. List them with: ptyline ls');
    return session;
  }

  /** Prints the result: `value` with --json, and otherwise the lines. */
  result(value: unknown, ...lines: string[]): void {
    if (this.options.json) process.stdout.write(`${inertJson(value)}\n`);
    else if (lines.length > 0) process.stdout.write(`${lines.map(inert).join('\n')}\n`);
  }

  /** For a person, beside the result. */
  note(...lines: string[]): void {
    process.stderr.write(`${lines.map(inert).join('\n')}\n`);
  }

  /** Prints a list, or a hint at how to fill an empty one. */
  table<Row>(rows: Row[], columns: Record<string, (row: Row) => string>, empty: string): void {
    if (this.options.json) return this.result(rows);
    if (rows.length === 0) return this.note(empty);
    const cells = [
      Object.keys(columns),
      ...rows.map((row) => Object.values(columns).map((cell) => printable(cell(row)))),
    ];
    const widths = cells.reduce(
      (most, line) => line.map((cell, index) => Math.max(cell.length, most[index] ?? 0)),
      [] as number[],
    );
    const [head, ...body] = cells.map((line) =>
      line
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join('  ')
        .trimEnd(),
    );
    const bold = process.stdout.isTTY && !this.env.NO_COLOR;
    process.stdout.write(`${[bold ? `\x1b[1m${head}\x1b[0m` : head, ...body].join('\n')}\n`);
  }

  /** With --json the error is the value on stdout, and stderr has it too, unless the two are one file. */
  fail(error: PtylineError, fields: object = {}): void {
    process.exitCode = error.code === 'invalid_input' ? 2 : error.code === 'timeout' ? 124 : 1;
    if (!this.options.json) return this.note(...`ptyline: ${error.message}`.split('\n'));
    const [out, err] = [fstatSync(1), fstatSync(2)];
    this.result({ ...fields, error });
    if (out.dev !== err.dev || out.ino !== err.ino) process.stderr.write(`${inertJson({ error })}\n`);
  }
}

export function usage(message: string): PtylineError {
  return new PtylineError('invalid_input', message);
}
