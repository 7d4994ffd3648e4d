export type ShellName = 'bash' | 'zsh' | 'fish';

/** One word that the shell takes as exactly this text. */
export function quote(shell: ShellName, text: string): string {
  if (/^[\w/][\w./-]*$/.test(text)) return text;
  return `'${shell === 'fish' ? text.replace(/['\\]/g, '\\$&') : text.replaceAll("'", `'\\''`)}'`;
}
