import type { Screen } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { jsonOf, type LogRecord, type Size } from '../log/records.ts';

const TITLES = /\x1b\][12];[^\x1b]*\x1b\\/g;

/**
 * The screen for readers who have a floor. Text that is out of sight at a floor can come back: the main screen when
 * vim exits, and scrollback when the window grows. So a second emulator starts there from what shows, and follows the
 * log. It is kept only while it can differ from the session's own.
 */
export class Veil {
  readonly #own: Screen;
  readonly #scrollback: number;
  #second: Screen | null = null;

  constructor(own: Screen, scrollback: number) {
    this.#own = own;
    this.#scrollback = scrollback;
  }

  get screen(): Screen {
    return this.#second ?? this.#own;
  }

  /** At a new floor. What an earlier one hid stays hidden. True if there is anything to hide. */
  draw(): boolean {
    const shown = shownBy(this.screen);
    if (!this.#second && this.#own.history === 0 && shown.equals(this.#own.keyframe('full'))) return false;
    this.#start(shown);
    return true;
  }

  follow(record: LogRecord): void {
    if (record.type === 'resize' || record.type === 'gap') this.#second?.resize(jsonOf<Size>(record));
  }

  write(bytes: Uint8Array): void {
    this.#second?.write(bytes);
  }

  /** Runs an erasure of the session's own screen, of which nothing may be left in the second. */
  revise(erase: () => void): void {
    const alike = this.#showsAlike();
    erase();
    if (this.#second) this.#start(Buffer.concat([shownBy(this.#own), Buffer.from(alike ? '' : '\x1b[2J')]));
  }

  /** For a checkpoint. Undefined once all that was hidden has left the scrollback. */
  save(): string | undefined {
    const second = this.#second;
    const outgrown = second && second.history >= this.#scrollback && !second.inputModes.alternateScreen;
    if (outgrown && second.title === this.#own.title && this.#showsAlike()) this.#second = null;
    return this.#second ? Buffer.from(this.#second.keyframe('full')).toString('base64') : undefined;
  }

  restore(saved: string | undefined): void {
    if (saved !== undefined) this.#start(Buffer.from(saved, 'base64'));
  }

  #showsAlike(): boolean {
    return !this.#second || this.#second.lines.join('\n') === this.#own.lines.join('\n');
  }

  #start(data: Uint8Array): void {
    this.#second = headlessScreen(this.#own.size, this.#scrollback, { packed: true });
    this.#second.restore({ ...this.#own.size, data });
  }
}

/** Without its titles, which often name a command. */
function shownBy(screen: Screen): Buffer {
  return Buffer.from(Buffer.from(screen.keyframe('screen')).toString('latin1').replace(TITLES, ''), 'latin1');
}
