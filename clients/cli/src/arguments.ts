import { parseDuration } from '@ptyline/protocol';
import { InvalidArgumentError, type Command } from 'commander';
import { usage } from './invocation.ts';

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function port(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError('A port is from 0 to 65535.');
  return Number(text);
}

export const seconds = (text: string): number => parseDuration(text, 's');
export const milliseconds = (text: string): number => parseDuration(text, 'ms');

export function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...earlier, [text.slice(0, split)]: text.slice(split + 1) };
}

/** Reads `#rrggbb`, `#rgb`, or either without the `#`. */
export function colour(text: string): string {
  const [, digits] = /^#?([\da-f]{6}|[\da-f]{3})$/i.exec(text.trim()) ?? [];
  if (!digits) throw new InvalidArgumentError('Write a colour as #rrggbb.');
  return `#${digits.length === 3 ? digits.replace(/./g, '$&$&') : digits}`;
}

/** An ISO time, for a date with or without a time, or for how long ago. */
export function moment(text: string): string {
  // A date alone is local midnight, as a date with a time and no zone is local too.
  const dated = /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00` : text;
  const time = new Date(
    /^\d{4}-/.test(text)
      ? dated
      : /^[\d.]/.test(text)
        ? Math.max(0, Date.now() - seconds(text.replace(/\s*ago$/, '')))
        : NaN,
  );
  if (Number.isNaN(time.getTime()))
    throw new InvalidArgumentError('Write a time such as 2026-01-31T14:00, or how long ago, such as 2h.');
  return time.toISOString();
}

const EXAMPLES = new WeakMap<Command, string[]>();

export function examples(command: Command, ...lines: string[]): Command {
  EXAMPLES.set(command, lines);
  return command;
}

/** The end of a command's help. A subcommand with no examples of its own has those of its parent's that use it. */
export function examplesOf(command: Command): string {
  const { parent } = command;
  const lines =
    EXAMPLES.get(command) ??
    (parent && EXAMPLES.get(parent))?.filter((line) => line.split(' ')[2] === command.name()) ??
    [];
  return lines.length > 0 ? `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}` : '';
}

const SIMPLE_ESCAPES: Record<string, string> = {
  n: '\n',
  r: '\r',
  t: '\t',
  a: '\x07',
  b: '\b',
  f: '\f',
  v: '\v',
  e: '\x1b',
  E: '\x1b',
  '\\': '\\',
  0: '\0',
};

/** The bytes for `write -e`. Anything that is not an escape is kept as it is, as in a shell's $'...'. */
export function unescape(data: Buffer): Buffer {
  const unescaped = data
    .toString('latin1')
    .replace(/\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|0[0-7]{2}|.?)/gs, (whole, escape: string) => {
      if (/^0../.test(escape))
        throw usage(`"${whole}" looks octal, and nothing was typed. Write \\e for Escape, or \\xHH for any byte.`);
      const code = parseInt(escape.slice(1), 16);
      if (escape.length > 1 && escape.startsWith('x')) return String.fromCharCode(code);
      if (escape.length > 1 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff))
        return Buffer.from(String.fromCodePoint(code)).toString('latin1');
      return SIMPLE_ESCAPES[escape] ?? whole;
    });
  return Buffer.from(unescaped, 'latin1');
}
