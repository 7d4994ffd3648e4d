/** Fitting text into a number of tokens, without any one model's tokeniser. */
import { firstLines, lastLines } from '@ptyline/terminal/plain-text';

/** Hundredths of a token for each ASCII character. They err on the high side for prose, code and logs. */
const ASCII = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[a-z]/.test(character) ? 28 : character === ' ' ? 15 : character === '\n' ? 100 : 70;
});

/** Alphabets take under a token a letter. CJK, symbols and each half of an emoji take more than one. */
function costOf(unit: number): number {
  return ASCII[unit] ?? (unit < 0x800 ? 80 : 150);
}

export function tokensIn(text: string): number {
  let cost = 0;
  for (let at = 0; at < text.length; at++) cost += costOf(text.charCodeAt(at));
  return Math.ceil(cost / 100);
}

/** How many characters at one end of a text fit. */
function charactersIn(text: string, tokens: number, end: 'first' | 'last'): number {
  let [count, left] = [0, 100 * tokens];
  while (
    count < text.length &&
    (left -= costOf(text.charCodeAt(end === 'first' ? count : text.length - 1 - count))) >= 0
  )
    count++;
  return count;
}

const label = (characters: number): string => `[… ${characters} characters left out]`;

/** The text, or as much as fits with a label at the cut. `head` is the share that goes to its start. */
export function fitted(text: string, tokens: number, head: number): string {
  if (charactersIn(text, tokens, 'first') === text.length) return text;
  const room = Math.max(0, tokens - tokensIn(label(text.length)) - 2);
  const start = firstLines(text, charactersIn(text, room * head, 'first'));
  const left = head < 1 ? charactersIn(text, room - tokensIn(start), 'last') : 0;
  const end = left > 0 ? lastLines(text, left) : '';
  return [start.replace(/\n$/, ''), label(text.length - start.length - end.length), end].filter(Boolean).join('\n');
}

export interface Claim {
  /** Tokens that it would take whole. */
  wants: number;
  weight: number;
}

/** Shares tokens out by weight. What one claim does not need goes to the others. */
export function shares(claims: readonly Claim[], tokens: number): number[] {
  const given = claims.map(() => 0);
  let [left, weights] = [Math.max(0, tokens), claims.reduce((sum, { weight }) => sum + weight, 0)];
  const byNeed = [...claims.entries()].sort(([, a], [, b]) => a.wants / a.weight - b.wants / b.weight);
  for (const [index, { wants, weight }] of byNeed) {
    const share = Math.min(wants, Math.floor((left * weight) / weights));
    [given[index], left, weights] = [share, left - share, weights - weight];
  }
  return given;
}

/** A part of a prompt. Given too little room to be of use, it is empty or only says so. */
export interface Part extends Claim {
  within(tokens: number): string;
}

/** Below this a cut text says next to nothing. */
const LEAST = 24;

/** `frame` puts the text, cut as `fitted` does, among what always comes with it. */
export function part(text: string, weight: number, head: number, frame: (text: string) => string): Part {
  const around = tokensIn(frame(''));
  const wants = around + tokensIn(text);
  return {
    wants,
    weight,
    within: (tokens) =>
      tokens >= Math.min(wants, around + LEAST) ? frame(fitted(text, Math.max(0, tokens - around), head)) : '',
  };
}
