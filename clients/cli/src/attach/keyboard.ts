import type { Traits } from '@ptyline/protocol';
import { isReport, parseColour, PASTE_END, PASTE_START } from '@ptyline/terminal';
import { usage } from '../invocation.ts';

/** Asks the terminal for its kitty keyboard support and its colours. The background comes last, so its reply ends them. */
export const PROBE = `\x1b[?u${Array.from({ length: 16 }, (_, index) => `\x1b]4;${index};?\x1b\\`).join('')}\x1b]10;?\x1b\\\x1b]11;?\x1b\\`;

/** No program's query reaches the terminal, so any such reply is to the probe. */
const REPLY = /\x1b\](10|11|4;\d+);([^\x07\x1b]*)(?:\x07|\x1b\\)|\x1b\[\?\d+u/g;
const UNFINISHED_REPLY = /\x1b\]\d[\w;:/]{0,40}\x1b?$/;
const UNFINISHED_PASTE_END = /\x1b(?:\[(?:2(?:01?)?)?)?$/;
const REPLY_WAIT = 100;
/** A paste's end counts once nothing has followed it for this long: it may be pasted text, with the real end to come. */
const PASTE_QUIET = 25;
/** A key in the kitty protocol (with its modifiers and event), or in xterm's modifyOtherKeys. */
const ENCODED_KEY = /^\x1b\[(?:(\d+)[\d:]*(?:;(\d*)(?::(\d))?[\d;:]*)?u|27;(\d+);(\d+)~)/;
const ANY_KEY = /^(?:\x1b(?:\[M...|\[[0-?]*[ -/]*[@-~]|O.|.)|[\xc0-\xff][\x80-\xbf]*|.)/s;
const CTRL = 4;
const LOCKS = 64 | 128;

export interface MenuKey {
  /** As in `Ctrl-\`. */
  label: string;
  character: string;
}

export function parseMenuKey(text: string): MenuKey | null {
  if (/^(none|off)$/i.test(text)) return null;
  const letter = /^(?:ctrl[-+]|c-|\^)([a-z\\\]^_@])$/i.exec(text)?.[1]?.toUpperCase();
  if (!letter) throw usage(`"${text}" cannot be the menu key. Use a control key such as ctrl-], or none.`);
  return { label: `Ctrl-${letter}`, character: String.fromCharCode(letter.charCodeAt(0) & 0x1f) };
}

export interface KeyboardEvents {
  /** Bytes for the program, as Latin-1. */
  input(bytes: string): void;
  menuOpened(): void;
  /** A key while the menu is open. It returns true to keep the menu open. */
  menuKey(key: string): boolean;
  traits(traits: Traits): void;
}

/** Sorts what the terminal sends into replies to the probe, the menu's keys, and input for the program. */
export class Keyboard {
  readonly #menuKey: MenuKey | null;
  readonly #events: KeyboardEvents;
  readonly #traits: Traits & { palette: string[] } = { palette: [] };
  #held = '';
  #timer: NodeJS.Timeout | undefined;
  #pasting = false;
  #menuOpen = false;

  constructor(menuKey: MenuKey | null, events: KeyboardEvents) {
    this.#menuKey = menuKey;
    this.#events = events;
  }

  push(chunk: Buffer): void {
    clearTimeout(this.#timer);
    const text = (this.#held + chunk.toString('latin1')).replace(
      REPLY,
      (_reply, slot?: string, value?: string) => (this.#learn(slot, value), ''),
    );
    const pasteAt = this.#pasting ? 0 : text.indexOf(PASTE_START);
    const endAt = pasteAt < 0 ? -1 : text.indexOf(PASTE_END, pasteAt);
    this.#held =
      endAt >= 0 ? text.slice(endAt) : ((pasteAt < 0 ? UNFINISHED_REPLY : UNFINISHED_PASTE_END).exec(text)?.[0] ?? '');
    // The second timer lets input that is already waiting be read first, where this process was held up.
    const release = (): void => void (this.#timer = setTimeout(() => this.#sort(this.#takeHeld())));
    if (this.#held) this.#timer = setTimeout(release, endAt >= 0 ? PASTE_QUIET : REPLY_WAIT);
    this.#sort(text.slice(0, text.length - this.#held.length));
  }

  #takeHeld(): string {
    const held = this.#held;
    this.#held = '';
    return held;
  }

  #learn(slot: string | undefined, value = ''): void {
    const rgb = parseColour(value);
    const colour = rgb ? `#${Buffer.from(rgb).toString('hex')}` : undefined;
    if (!slot) this.#traits.kittyKeyboard = true;
    else if (slot === '10') this.#traits.foreground = colour;
    else if (slot === '11') this.#traits.background = colour;
    else if (colour && slot === `4;${this.#traits.palette.length}` && this.#traits.palette.length < 16)
      this.#traits.palette.push(colour);
    if (!slot || slot === '11') this.#events.traits({ ...this.#traits });
  }

  #sort(text: string): void {
    let input = '';
    for (let rest = text; rest;) {
      if (this.#pasting || rest.startsWith(PASTE_START)) {
        // A terminal that lets pasted text end its own bracket still sends the real end after it.
        const end = rest.lastIndexOf(PASTE_END);
        this.#pasting = end < 0;
        input += end < 0 ? rest : withoutEnds(rest.slice(0, end)) + PASTE_END;
        rest = end < 0 ? '' : rest.slice(end + PASTE_END.length);
        continue;
      }
      const { bytes, key } = nextKey(rest, this.#menuOpen);
      rest = rest.slice(bytes.length);
      const isMenuKey = key === this.#menuKey?.character;
      if (this.#menuOpen && key !== null) this.#menuOpen = this.#events.menuKey(key);
      else if (isMenuKey) {
        this.#flush(input);
        input = '';
        this.#menuOpen = true;
        this.#events.menuOpened();
        continue;
      } else if (!this.#menuOpen) input += bytes;
      if (isMenuKey) input += bytes;
    }
    this.#flush(input);
  }

  #flush(input: string): void {
    if (input) this.#events.input(input);
  }
}

function withoutEnds(pasted: string): string {
  // A space stands in for each, so that the text on its two sides cannot join into another.
  return pasted.replaceAll(PASTE_END, ' ');
}

/** `key` is what a plain terminal would have sent; null for a release, a modifier alone, or a focus or mouse report. */
function nextKey(text: string, whole: boolean): { bytes: string; key: string | null } {
  const encoded = text.startsWith('\x1b[') ? ENCODED_KEY.exec(text) : null;
  if (encoded) {
    const code = Number(encoded[1] ?? encoded[5]);
    const modifiers = ((Number(encoded[2] ?? encoded[4]) || 1) - 1) & ~LOCKS;
    const key =
      encoded[3] === '3' || code > 0xe000
        ? null
        : modifiers === CTRL && code >= 0x40 && code < 0x7f
          ? String.fromCharCode(code & 0x1f)
          : modifiers
            ? encoded[0]
            : String.fromCharCode(code);
    return { bytes: encoded[0], key };
  }
  const bytes = (whole ? ANY_KEY : /^(?:[^\x00-\x1f]+|.)/s).exec(text)?.[0] ?? text;
  return { bytes, key: isReport(bytes) ? null : bytes };
}
