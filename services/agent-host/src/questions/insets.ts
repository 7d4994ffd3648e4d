import { toPtylineError } from '@ptyline/protocol';
import { foregroundGroup } from '../session/foreground.ts';
import type { Session } from '../session/session.ts';
import type { Inset } from './inset.ts';

/** A program that a key started may leave without a trace in the log. */
const LOOK_AGAIN = 250;

/** Draws a session's answers in order, and holds them back while anything but the shell's prompt has the terminal. */
export class Insets {
  readonly #session: Session;
  #queue: Inset[] = [];
  #drawing = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** For one that is new or has changed. */
  show(inset: Inset): void {
    if (!this.#queue.includes(inset)) this.#queue.push(inset);
    if (this.#drawing) return;
    this.#drawing = true;
    this.#draw().catch((error: unknown) => {
      [this.#queue, this.#drawing] = [[], false];
      this.#session.logger.error({ reason: toPtylineError(error).message }, 'cannot show an answer');
    });
  }

  overtake(): void {
    for (const inset of this.#queue) inset.overtake();
  }

  async #draw(): Promise<void> {
    const session = this.#session;
    const { shell, stream } = session;
    while (this.#next()?.waiting && session.alive && !session.closed) {
      let tried = stream.position.cursor;
      const drawn =
        this.#atPrompt &&
        (await session.insert(() => {
          tried = stream.position.cursor;
          return this.#compose();
        }));
      if (drawn) continue;
      const moved = (): boolean => !session.alive || (stream.position.cursor !== tried && this.#atPrompt);
      await stream.until(moved, shell.state.phase === 'prompt' ? LOOK_AGAIN : undefined);
    }
    this.#drawing = false;
  }

  #next(): Inset | undefined {
    this.#queue = this.#queue.filter(({ finished }) => !finished);
    return this.#queue[0];
  }

  /** An answer need not wait for a slow prompt, which will come below it. */
  get #atPrompt(): boolean {
    const { shell, stream } = this.#session;
    const { phase } = shell.state;
    return phase === 'prompt' || ((phase === 'between' || phase === 'drawing') && stream.screen.cursor.col === 0);
  }

  #compose(): string {
    const { shell, stream, stored } = this.#session;
    const [inset, { phase, typed, answering = false }] = [this.#next(), shell.state];
    if (!inset || !this.#atPrompt) return '';
    // A key may have started an editor or a picker.
    if (phase === 'prompt' && typed && stored.pid && foregroundGroup(stored.pid) !== stored.pid) return '';
    const text = inset.draw(stream.screen, shell.prompt.tops(stream.screen, shell.overwritten));
    if (text && answering === inset.finished) shell.remember({ answering: !inset.finished });
    return text;
  }
}
