import { commandIn, labelOf, PtylineError, type Actor } from '@ptyline/protocol';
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

/** The host's refusals end in advice for the command line. */
export function rewordRefusal(error: PtylineError, holder: Actor | null | undefined): PtylineError {
  const { code, message } = error;
  if (code === 'lease_held' && holder)
    return new PtylineError(
      code,
      `${labelOf(holder)} has control, so nothing was typed. Get control in the terminal's bar, or copy the command.`,
    );
  if (code !== 'terminal_busy') return error;
  const [reason] = /^.*, so nothing was typed/s.exec(message) ?? [];
  return reason ? new PtylineError(code, `${reason}. Try again at an empty prompt.`) : error;
}
