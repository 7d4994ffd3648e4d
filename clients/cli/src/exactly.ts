import { printable } from '@ptyline/terminal';

/** How to print texts that someone is to approve, so that a hidden character cannot pass for its escape typed out. */
export function exactly(texts: string[]): { show: (text: string) => string; note: string[] } {
  if (texts.every((text) => printable(text) === text)) return { show: (text) => text, note: [] };
  return {
    show: (text) => printable(text.replaceAll('\\', '\\\\')),
    note: ['It has hidden characters, shown as escapes. A real \\ is doubled.'],
  };
}

/** Of what an agent wants to write. The newline that ends a file begins no line. */
export function linesOfContent(content: string | undefined): string[] {
  return content?.replace(/\n$/, '').split('\n') ?? [];
}
