import { toPtylineError } from '@ptyline/protocol';

export interface Notice {
  text: string;
  tone?: 'error';
  action?: { label: string; run(): void } | undefined;
}

const SHOWN_MS = 6000;
const MOST = 3;

/** Passing messages. One that is repeated stays longer, and is not shown twice. */
class Notices {
  shown = $state.raw<Notice[]>([]);

  show(notice: Notice): void {
    const repeated = this.shown.some(({ text }) => text === notice.text);
    this.shown = repeated
      ? this.shown.map((old) => (old.text === notice.text ? notice : old))
      : [...this.shown, notice].slice(-MOST);
    setTimeout(() => this.dismiss(notice), SHOWN_MS);
  }

  dismiss(notice: Notice): void {
    this.shown = this.shown.filter((other) => other !== notice);
  }

  clear(): void {
    this.shown = [];
  }

  /** For work that has no form to show its failure in. */
  report(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.show({ text: toPtylineError(error).message, tone: 'error' }));
  }
}

export const notices = new Notices();
