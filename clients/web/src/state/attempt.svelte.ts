import { toPtylineError } from '@ptyline/protocol';

/** The progress of one form's action. */
export class Attempt {
  busy = $state(false);
  error = $state<string | null>(null);

  /** True if the work succeeded. */
  async run(work: () => Promise<unknown>): Promise<boolean> {
    if (this.busy) return false;
    this.busy = true;
    this.error = null;
    try {
      await work();
      return true;
    } catch (error) {
      this.error = toPtylineError(error).message;
      return false;
    } finally {
      this.busy = false;
    }
  }
}
