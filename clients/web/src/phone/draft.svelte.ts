import { encodeKey, paste, type InputModes } from '@ptyline/terminal';
import { recall, store } from '../state/stored.ts';

/** The text of the compose box. It goes only once the program has it, and outlasts a reload of its tab. */
export class Draft {
  open = $state(false);
  sending = $state(false);
  #text = $state('');
  readonly #key: string;
  readonly #modes: () => InputModes;
  readonly #deliver: (text: string) => Promise<boolean>;

  constructor(session: string, modes: () => InputModes, deliver: (text: string) => Promise<boolean>) {
    this.#key = `draft.${session}`;
    this.#modes = modes;
    this.#deliver = deliver;
    this.#text = recall('sessionStorage', this.#key) ?? '';
  }

  get text(): string {
    return this.#text;
  }

  set text(text: string) {
    this.#text = text;
    store('sessionStorage', this.#key, text || null);
  }

  /** One line is typed, so that `:wq` is a command to vim. More is pasted, so that no line runs before the last is in. */
  async send(enter: boolean): Promise<void> {
    if (this.sending) return;
    const [text, modes] = [this.#text, this.#modes()];
    const end = enter ? encodeKey({ name: 'enter', ctrl: false, alt: false, shift: false }, modes) : '';
    this.sending = true;
    const written = await this.#deliver(paste(text, modes.bracketedPaste && /[\n\t]/.test(text)) + end);
    this.sending = false;
    if (written && this.#text.startsWith(text)) this.text = this.#text.slice(text.length);
  }
}
