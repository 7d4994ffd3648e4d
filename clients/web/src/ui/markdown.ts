import { inert } from '@ptyline/terminal';
import { Marked, type MarkedToken, type Tokens } from 'marked';

export interface Code {
  text: string;
  language: string;
  /** False while its closing fence has not come. Half a command can be another command. */
  whole: boolean;
}

/** HTML and link definitions are no syntax here, so they show as the text that they are. */
const none = (): undefined => undefined;
const marked = new Marked({ tokenizer: { html: none, tag: none, def: none } });
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };

/**
 * The blocks of `text`. Those that are as they were `before` are the same objects, so they are not drawn again.
 * A text that is `growing` holds back the start of a table, which would show as a line of bars.
 */
export function blocksOf(text: string, growing = false, before: MarkedToken[] = []): MarkedToken[] {
  const [kept, rest] = growing ? settled(text, before) : [[], text];
  const blocks = [...kept, ...lex(rest).filter(({ type }) => type !== 'space')];
  const last = blocks.at(-1);
  if (growing && last?.type === 'paragraph' && /^\|.*(\n[-|: ]*)?$/.test(last.raw)) blocks.pop();
  return blocks.map((block, index) => (before[index]?.raw === block.raw ? before[index] : block));
}

/** The blocks that more text cannot change, and the text after them. The last block may yet join the one before it. */
function settled(text: string, before: MarkedToken[]): [MarkedToken[], string] {
  const kept = before.slice(0, -2);
  let at = 0;
  for (const { raw } of kept) {
    const start = text.indexOf(raw, at);
    if (start < 0 || text.slice(at, start).trim()) return [[], text];
    at = start + raw.length;
  }
  return [kept, text.slice(at)];
}

function lex(text: string): MarkedToken[] {
  try {
    return marked.lexer(text) as MarkedToken[];
  } catch {
    // Thousands of nested quotes overflow the stack.
    return [{ type: 'code', raw: text, text }];
  }
}

export function codeOf({ raw, text, lang = '' }: Tokens.Code): Code {
  const [, fence] = /^ *(`{3,}|~{3,})/.exec(raw) ?? [];
  const whole = !fence || new RegExp(`\\n *${fence}+$`).test(raw.trimEnd());
  const [language = ''] = lang.toLowerCase().split(/\s/);
  return { text: whole ? text : text.replace(/(^|\n)(`+|~+)$/, ''), language, whole };
}

/** Text with its line breaks and tabs, and every other control or direction override as an escape. */
export function legible(text: string): string {
  return text.replace(/[^\n\t]+/g, inert);
}

export function proseOf(text: string): string {
  return legible(text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (entity, name: string) => ENTITIES[name] ?? entity));
}

/** Where a link may lead, and the host to show beside it unless its text is that address. Null if it is no link. */
export function targetOf({ href, text }: { href: string; text: string }): { href: string; host: string | null } | null {
  const url = URL.canParse(href) ? new URL(href) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return null;
  const plain = [url.href, url.host].some((address) => address === text || address === `${text}/`);
  return { href: url.href, host: plain ? null : url.host };
}

/** What a reader would say of it. */
export function spoken(tokens: MarkedToken[]): string {
  const all = (inner: unknown[], between: string): string =>
    inner.map((token) => spoken([token as MarkedToken])).join(between);
  return tokens
    .map((token) => {
      if (token.type === 'list') return all(token.items, '\n');
      if (token.type === 'table')
        return [token.header, ...token.rows]
          .map((row) => row.map((cell) => all(cell.tokens, '')).join(', '))
          .join('\n');
      if ('tokens' in token && token.tokens) return all(token.tokens, '');
      return 'text' in token ? proseOf(token.text) : ' ';
    })
    .join('\n');
}
