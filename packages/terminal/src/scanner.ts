const ESC = '\x1b';
const BEL = '\x07';
export const ST = '\x1b\\';

/** No real control sequence comes near this. */
const LONGEST_CONTROL = 256;
const LONGEST_STRING = 8192;
const LONGEST_CLIPBOARD = 1024 * 1024;
/** What stands in for an overlong sequence until its end: each is unfinished, and invalid however it goes on. */
const SPOILED = { csi: `${ESC}[0<`, escape: `${ESC}///`, osc: `${ESC}]!`, other: `${ESC}X` };

/** Everything but text, plain controls and the commonest harmless sequences, which need no look. */
const NOTABLE = /\x1b(?!\[[\d;:]{0,64}[mKH])|[\x05\x18\x1a\x80-\x9f]/g;
const OSC_END = /[\x07\x18\x1a\x1b\x9c]/g;
const STRING_END = /[\x18\x1a\x1b\x9c]/g;
const CONTROLS = /[\x00-\x1f\x7f-\x9f]/g;

export interface Tokens {
  text(text: string): void;
  /** A whole escape sequence. A string sequence ends in BEL or ST. */
  sequence(sequence: string): void;
}

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const encoder = new TextEncoder();

/**
 * Cuts a byte stream into text and whole escape sequences, and holds back whatever is unfinished. So a terminal fed
 * from it is always between sequences, and a keyframe can be taken after any byte.
 */
export class Scanner {
  #state: 'ground' | 'escape' | 'csi' | 'osc' | 'other' = 'ground';
  #sequence = '';
  #longest = LONGEST_STRING;
  #partialCharacter: Uint8Array = new Uint8Array();

  /** The bytes that bring a new scanner to this one's state. */
  get unfinished(): Uint8Array {
    return join(encoder.encode(this.#sequence), this.#partialCharacter);
  }

  push(chunk: Uint8Array, tokens: Tokens): void {
    const bytes = join(this.#partialCharacter, chunk);
    const whole = wholeCharacters(bytes);
    this.#partialCharacter = Uint8Array.from(bytes.subarray(whole));
    const text = decoder.decode(bytes.subarray(0, whole));
    for (let at = 0; at < text.length;) {
      if (this.#state === 'ground') at = this.#ground(text, at, tokens);
      else if (this.#state === 'osc' || this.#state === 'other') at = this.#string(text, at, tokens);
      else if (this.#control(text.charAt(at), tokens)) at++;
    }
  }

  #ground(text: string, at: number, tokens: Tokens): number {
    NOTABLE.lastIndex = at;
    const end = NOTABLE.exec(text)?.index ?? text.length;
    if (end > at) tokens.text(text.slice(at, end));
    // The rest of what is notable is dropped: ENQ asks for a reply, and terminals disagree about C1 controls.
    if (text[end] === ESC) this.#enter('escape', ESC);
    return end + 1;
  }

  /** False if the character is not part of the sequence. */
  #control(character: string, tokens: Tokens): boolean {
    if (character === ESC || character === '\x18' || character === '\x1a' || character > '\x7f') {
      this.#enter('ground', '');
      return false;
    }
    if (character < ' ') {
      if (character !== '\x05') tokens.text(character);
    } else if (this.#sequence === ESC && '[]PX^_'.includes(character)) {
      this.#enter(character === '[' ? 'csi' : character === ']' ? 'osc' : 'other', ESC + character);
    } else if (character !== '\x7f') {
      this.#sequence += character;
      if (character >= (this.#state === 'csi' ? '@' : '0')) this.#finish('', tokens);
      else if (this.#sequence.length > LONGEST_CONTROL)
        this.#sequence = this.#state === 'csi' ? SPOILED.csi : SPOILED.escape;
    }
    return true;
  }

  #string(text: string, at: number, tokens: Tokens): number {
    const terminators = this.#state === 'osc' ? OSC_END : STRING_END;
    terminators.lastIndex = at;
    const end = terminators.exec(text)?.index ?? text.length;
    this.#sequence += text.slice(at, end).replace(CONTROLS, '');
    if (this.#sequence.length > this.#longest && this.#sequence.startsWith(`${ESC}]52;`))
      this.#longest = LONGEST_CLIPBOARD;
    if (this.#sequence.length > this.#longest)
      this.#enter(this.#state, this.#state === 'osc' ? SPOILED.osc : SPOILED.other);

    const terminator = text[end];
    if (terminator === '\x18' || terminator === '\x1a') this.#enter('ground', '');
    else if (terminator) this.#finish(terminator === BEL ? BEL : ST, tokens);
    // An ESC both ends the string and starts the next sequence, which is usually just the rest of ST.
    return terminator === ESC ? end : end + 1;
  }

  #enter(state: 'ground' | 'escape' | 'csi' | 'osc' | 'other', sequence: string): void {
    this.#state = state;
    this.#sequence = sequence;
    this.#longest = LONGEST_STRING;
  }

  #finish(terminator: string, tokens: Tokens): void {
    const sequence = this.#sequence + terminator;
    this.#enter('ground', '');
    tokens.sequence(sequence);
  }
}

/** How many of the bytes come before a UTF-8 character that is cut off at the end. */
function wholeCharacters(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

export function join(first: Uint8Array, second: Uint8Array): Uint8Array {
  if (first.length === 0 || second.length === 0) return first.length === 0 ? second : first;
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}
