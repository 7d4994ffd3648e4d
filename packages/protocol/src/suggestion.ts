import { ASSISTANT } from './assistant.ts';

const SHELLS = /^(sh|bash|zsh|fish|shell|console|shell-?session)$/i;
/** Controls, direction overrides, and whatever draws nothing or looks like a plain space and is not one. */
const HIDDEN = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
const FENCE = /^ *(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})[ \t]*(\S*)/;

/** True for text that can wait on an input line: one line, which reads as what it is and presses no key. */
export function isInsertable(command: string): boolean {
  return command.trim() !== '' && command.length <= ASSISTANT.suggestion && !HIDDEN.test(command);
}

/** The command in a fenced block, without its `$ `. Null unless the block is a shell's and the command is insertable. */
export function commandIn(language: string | undefined, code: string): string | null {
  if (!SHELLS.test(language?.split(/\s/)[0] ?? '') || code.length > 2 * ASSISTANT.suggestion) return null;
  const command = code.replace(/^[ \n]*(\$ +)?/, '').replace(/(?<![ \n])[ \n]+$/, '');
  // The shell would wait for another line.
  const continued = /(?<!\\)(\\\\)*\\$/.test(command);
  return isInsertable(command) && !continued ? command : null;
}

/** `commandIn` for each shell block of some Markdown, in order. A block that was cut short gives null. */
export function commandsIn(markdown: string): (string | null)[] {
  return blocksIn(markdown).map((block) => block && commandIn(block.language, block.lines.join('\n')));
}

/** An answer's last shell block, whatever it holds, unless it is a transcript. It is for a person to look over. */
export function lastScriptIn(markdown: string): string | null {
  const { language = '', lines = [] } = blocksIn(markdown).at(-1) ?? {};
  const indent = /^ */.exec(lines[0] ?? '')?.[0] ?? '';
  const script = lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)).join('\n');
  return /console|session/i.test(language) ? null : script.trim() || null;
}

function blocksIn(markdown: string): ({ language: string; lines: string[] } | null)[] {
  const blocks: ReturnType<typeof blocksIn> = [];
  let open: { fence: string; language: string; lines: string[] } | null = null;
  for (const line of markdown.split(/\r?\n/)) {
    if (!open) {
      const [, fence, language = ''] = FENCE.exec(line) ?? [];
      if (fence) open = { fence, language, lines: [] };
    } else if (/^(`+|~+)$/.test(line.trim()) && line.trim().startsWith(open.fence)) {
      if (SHELLS.test(open.language)) blocks.push(open);
      open = null;
    } else open.lines.push(line);
  }
  return open && SHELLS.test(open.language) ? [...blocks, null] : blocks;
}

/** The one command that an answer suggests, which is that of its last shell block. */
export function suggestionIn(markdown: string): string | null {
  return commandsIn(markdown).at(-1) ?? null;
}
