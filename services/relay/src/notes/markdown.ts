/** What the relay writes into the notes. */
import { stripVTControlCharacters } from 'node:util';
import type { Actor } from '@ptyline/protocol';
import { inert } from '@ptyline/terminal';
import { block, prose } from '../recordings/exchange/markdown-syntax.ts';

const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)$/s;

/** Text as it was pasted or piped, without its colours, carriage returns and blank ends. */
export function tidy(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r+\n?/g, '\n')
    .trimEnd()
    .replace(/^\s*\n/, '');
}

/** The same lines, with their control characters as escapes. */
export function inertLines(text: string): string {
  return text.replace(/[^\n\t]+/g, inert);
}

/** What must follow some Markdown for a new block to stand by itself. An open fence would make code of it. */
export function separatorAfter(markdown: string): string {
  let open = '';
  for (const line of markdown.split('\n')) {
    const [, fence = '', rest = ''] = FENCE.exec(line) ?? [];
    if (!open) open = fence;
    else if (fence.startsWith(open) && rest.trim() === '') open = '';
  }
  if (markdown === '' || (!open && markdown.endsWith('\n\n'))) return '';
  return `${markdown.endsWith('\n') ? '' : '\n'}${open && `${open}\n`}\n`;
}

export function nameOf({ name, kind }: Actor): string {
  return `**${prose(name)}**${kind === 'user' ? '' : ` (${kind})`}`;
}

export function timeOf(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/** An agent's words are a block quote, so that no line of them can pass for someone else's entry. */
export function entryOf(actor: Actor, time: number, text: string, verbatim: boolean): string {
  const heading = `${nameOf(actor)}, ${timeOf(time)}:\n\n`;
  if (verbatim) return heading + block(text, '');
  const lines = inertLines(text).split('\n');
  return `${heading}${lines.map((line) => (actor.kind === 'agent' ? `> ${line}`.trimEnd() : line)).join('\n')}\n`;
}
