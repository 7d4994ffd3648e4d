import { commandIn } from '@ptyline/protocol';
import { printable } from '@ptyline/terminal';
import type { Code } from '../ui/markdown.ts';

/** The command that a block offers, or why it can only be copied. Null for a block that is not a shell's. */
export function offerOf({ text, language, whole }: Code): { command: string } | { refusal: string } | null {
  if (!whole || !text.trim() || commandIn(language, 'true') === null) return null;
  const command = commandIn(language, text);
  if (command) return { command };
  const hidden = text.split('\n').some((line) => printable(line) !== line);
  return { refusal: `It ${hidden ? 'has hidden characters' : 'is not one whole line'}, so it can only be copied.` };
}
