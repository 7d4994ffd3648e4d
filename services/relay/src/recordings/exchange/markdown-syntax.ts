/** Anyone's text as Markdown that shows that text and does nothing else. */
import { inert, printable } from '@ptyline/terminal';

/** For the middle of a line. Addresses are escaped too, since most renderers would make links of them. */
export function prose(text: string): string {
  return printable(text).replace(/[\\`*_[\]<>&|~#!$@{}]|:(?! )|(?<=www)\./gi, '\\$&');
}

export function code(text: string): string {
  const shown = printable(text) || ' ';
  const [ticks, pad] = [backticks(shown, 1), /^[` ]|[` ]$/.test(shown) ? ' ' : ''];
  return ticks + pad + shown + pad + ticks;
}

/** A fenced block inside a list item whose text starts at `indent`. */
export function block(text: string, indent: string): string {
  const fence = backticks(text, 3);
  const lines = text.split('\n').map((line) => line.split('\t').map(inert).join('\t'));
  return [`${fence}text`, ...lines, fence].map((line) => `${indent}${line}\n`).join('');
}

/** More than the text has in a row. */
function backticks(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
