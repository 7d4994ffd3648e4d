import { inert } from './keys.ts';
import { widthOf } from './width.ts';

export { widthOf };

/** A word that has this much room starts where it is, so it can be shown before it is complete. */
const AMPLE = 32;
/** The start of a line that could still become a heading, list item, quotation, rule or fence. */
const UNDECIDED = /^ *(#{0,6}|\d{1,9}[.)]?|[+>]|[-*_][-*_ ]*|`{1,2}|~{1,2}|`{3,}[^`]*|~{3,}.*)$/;
const FENCE = /^( *)(`{3,}(?!.*`)|~{3,})/;
const RULE = /^ *([-*_])( *\1){2,} *$/;
const MARKER = /^( *)(#{1,6} |[-*+] |\d{1,9}[.)] |> ?)?/;
const UNSEEN = /[\r\u061c\u200e\u200f\u2028\u2029]/g;
const SGR = { bold: '1', faint: '2', code: '36' };

/**
 * Turns Markdown into terminal text as it arrives. The output only grows, is the same however the input is cut, and has
 * no control but line feeds and styles, which end with each line. Code and overlong words are left for the terminal to
 * wrap, so that they can be copied whole.
 */
export class Prose {
  /** It may be changed on the way. */
  cols: number;
  readonly #colour: boolean;
  #input = '';
  #output = '';
  /** Null until the line's start has told what it is. */
  #line: { wraps: boolean; indent: string; heading: boolean } | null = null;
  #fence: { indent: number; marks: string } | null = null;
  #bold = false;
  /** The backticks that opened a span of code. */
  #ticks = '';
  #previous = ' ';
  #word: { text: string; style: string }[] = [];
  #wordPlaced = false;
  #spaces = 0;
  #col = 0;
  #style = '';
  #blank: 'not yet' | 'no' | 'owed' = 'not yet';

  constructor({ cols, colour }: { cols: number; colour: boolean }) {
    this.cols = cols;
    this.#colour = colour;
  }

  add(text: string): string {
    this.#input += text
      .replace(UNSEEN, '')
      .replaceAll('\t', '    ')
      .replace(/[^\n]+/g, inert);
    while (this.#input && (this.#line ? this.#inline(this.#line.wraps) : this.#startLine()));
    const output = this.#output;
    this.#output = '';
    return output;
  }

  /** The rest, up to a last line feed. */
  end(): string {
    return this.#input || this.#line ? this.add('\n') : '';
  }

  /** These two are false where they need more input. */
  #startLine(): boolean {
    const end = this.#input.indexOf('\n');
    const text = end < 0 ? this.#input : this.#input.slice(0, end);
    const fence = this.#fence;
    if (end < 0 && (fence ? /^ *(`*|~*) *$/ : UNDECIDED).test(text)) return false;
    if (fence && !(/^ *(`+|~+) *$/.test(text) && text.includes(fence.marks))) {
      this.#skip(Math.min(fence.indent, /^ */.exec(text)?.[0].length ?? 0));
      return this.#open({ wraps: false, indent: '', heading: false }, text ? '  ' : '');
    }
    const [, before = '', marks] = FENCE.exec(text) ?? [];
    if (marks || !text.trim() || (end >= 0 && RULE.test(text))) {
      if (marks) this.#fence = fence ? null : { indent: before.length, marks };
      else if (this.#blank === 'no') this.#blank = 'owed';
      this.#skip(end + 1);
      return true;
    }
    const [start = '', spaces = '', marker = ''] = MARKER.exec(text) ?? [];
    const heading = marker.startsWith('#');
    const shown = heading ? '' : marker.replace(/^[-*+]/, '•').replace(/^> ?/, '│ ');
    const lead = spaces.slice(0, this.cols / 4) + shown;
    const indent = marker.startsWith('>') ? lead : ' '.repeat(lead.length);
    this.#skip(start.length);
    return this.#open({ wraps: text[start.length] !== '|' || marker !== '', indent, heading }, lead);
  }

  #inline(wraps: boolean): boolean {
    const [token = ''] = /^(`+|\*+|.)/su.exec(this.#input) ?? [];
    const next = this.#input[token.length];
    const markup = !this.#fence && /^[`*]/.test(token);
    if (next === undefined && (markup || /^[\ud800-\udbff]$/.test(token))) return false;
    this.#skip(token.length);
    if (token === '\n') this.#closeLine();
    else if (markup && token.startsWith('`') && (!this.#ticks || this.#ticks === token)) {
      this.#ticks = this.#ticks ? '' : token;
      if (!this.#colour) this.#letter(token, wraps);
    } else if (markup && token === '**' && !this.#ticks && this.#togglesBold(next ?? '')) this.#bold = !this.#bold;
    else if (token === ' ' && wraps && !this.#ticks) {
      this.#endWord();
      this.#spaces = 1;
    } else for (const character of token) this.#letter(character, wraps);
    this.#previous = token;
    return true;
  }

  /** Stars in a glob or a power stay. */
  #togglesBold(next: string): boolean {
    return this.#bold ? this.#previous !== ' ' : !/[\w/*]/.test(this.#previous) && !/[\s/.]/.test(next);
  }

  #letter(text: string, wraps: boolean): void {
    const code = this.#fence !== null || this.#ticks !== '';
    const style = [(this.#bold || this.#line?.heading) && SGR.bold, code && SGR.code].filter(Boolean).join(';');
    if (!wraps) return this.#write(text, style);
    // Scripts with wide characters break anywhere.
    if (!code && widthOf(text) === 2) this.#endWord();
    this.#word.push({ text, style });
    const width = this.#word.reduce((cells, letter) => cells + widthOf(letter.text), 0);
    const room = this.cols - this.#col - this.#spaces;
    if (this.#wordPlaced || this.#atIndent || room >= AMPLE) this.#placeWord();
    else if (width > room) {
      this.#newline();
      this.#write(this.#line?.indent ?? '', this.#line?.indent.trim() ? SGR.faint : '');
      this.#placeWord();
    }
  }

  get #atIndent(): boolean {
    return this.#col <= (this.#line?.indent.length ?? 0);
  }

  #placeWord(): void {
    if (!this.#atIndent) this.#write(' '.repeat(this.#spaces), this.#style);
    for (const { text, style } of this.#word.splice(0)) this.#write(text, style);
    [this.#spaces, this.#wordPlaced] = [0, true];
  }

  #endWord(): void {
    if (this.#word.length > 0) this.#placeWord();
    this.#wordPlaced = false;
  }

  #open(line: { wraps: boolean; indent: string; heading: boolean }, lead: string): true {
    if (this.#blank === 'owed') this.#newline();
    [this.#line, this.#blank, this.#previous] = [line, 'no', ' '];
    this.#write(lead, lead.trim() ? SGR.faint : '');
    return true;
  }

  #closeLine(): void {
    this.#endWord();
    this.#newline();
    [this.#line, this.#bold, this.#ticks, this.#spaces] = [null, false, '', 0];
  }

  #newline(): void {
    this.#restyle('');
    this.#output += '\n';
    this.#col = 0;
  }

  #write(text: string, style: string): void {
    if (!text) return;
    this.#restyle(style);
    this.#output += text;
    this.#col += widthOf(text);
  }

  #restyle(style: string): void {
    if (this.#colour && style !== this.#style) this.#output += `\x1b[0${style && `;${style}`}m`;
    this.#style = style;
  }

  #skip(length: number): void {
    this.#input = this.#input.slice(length);
  }
}
