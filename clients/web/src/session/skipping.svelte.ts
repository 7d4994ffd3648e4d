const CALM_MS = 1000;
/** Output in that time which still counts as calm: a prompt or a status display, not a flood. */
const CALM_BYTES = 64 * 1024;

/** Knows whether the scrollback has a hole, and has it filled once that is worth doing. */
export class Skipping {
  skipped = $state(false);
  readonly #mend: () => void;
  #bytes = 0;
  #timer: ReturnType<typeof setInterval> | undefined;

  /** `mend` is called whenever output is calm, until a full keyframe has come. */
  constructor(mend: () => void) {
    this.#mend = mend;
  }

  keyframe(full: boolean): void {
    this.dispose();
    this.skipped = !full;
    this.#bytes = 0;
    if (!full) this.#timer = setInterval(() => this.#check(), CALM_MS);
  }

  output(bytes: number): void {
    this.#bytes += bytes;
  }

  dispose(): void {
    clearInterval(this.#timer);
  }

  #check(): void {
    if (this.#bytes < CALM_BYTES) this.#mend();
    this.#bytes = 0;
  }
}
