import { LIMITS, type Frame, type InputFrame, type Receipt, type Vouched } from '@ptyline/protocol';
import type { FromHolder } from '../holder/protocol.ts';
import type { Control, View } from './control.ts';
import type { HolderLink } from './holder-link.ts';
import type { Typing } from './typing.ts';

type ReceiptFrame = Extract<Frame, { type: 'receipt' }>;

/** `ofScript`: the whole has several lines. `at`: when it was typed, if not just now. */
type Part = { seq: number; of: number; ofScript?: boolean | undefined; at?: number };

/** An epoch that no holder has, so that it acknowledges a repeat and refuses anything new. */
const NO_EPOCH = -1;
/** One journal event covers a view's refused input for this long. */
const REFUSAL_QUIET = 5000;
/** A call's input that comes in one part. One that comes in several is still one event in the journal. */
const WHOLE: Part = { seq: 1, of: 1 };

export interface InputEvents {
  refused(actor: Vouched, receipt: Receipt): void;
  /** Keys are on their way to the program. */
  typed(actor: Vouched, data: Uint8Array, at: number, ofScript?: boolean): void;
  /** The same for all input, a run's own key included. */
  sent(data: Uint8Array): void;
}

/** The way from a controller to the PTY, and back for the holder's receipts. */
export class InputPath {
  readonly #link: HolderLink | null;
  readonly #control: Control;
  readonly #typing: Typing;
  readonly #events: InputEvents;
  /** Writers with input at the holder, and the last `seq` of each. */
  readonly #writers = new Map<number, { actor: Vouched; seq: number; answer(frame: ReceiptFrame): void }>();
  readonly #lastRefusal = new WeakMap<View, number>();

  constructor(link: HolderLink | null, control: Control, typing: Typing, events: InputEvents) {
    this.#link = link;
    this.#control = control;
    this.#typing = typing;
    this.#events = events;
  }

  fromView(view: View, frame: InputFrame, answer: (frame: ReceiptFrame) => void): void {
    const controls = this.#control.controllingView === view && frame.epoch === this.#control.lease.epoch;
    const late = performance.now() - frame.at > LIMITS.inputAge;
    if (controls && !late) this.#events.typed(this.#control.lease.holder?.actor ?? view.actor, frame.data, frame.at);
    // The lease has the warrant under which this person may type; the view's may be from when they only watched.
    this.#send(
      (controls && this.#control.lease.holder?.actor) || view.actor,
      { ...frame, epoch: controls ? frame.epoch : NO_EPOCH, late },
      (receipt) => {
        answer(receipt);
        if (receipt.receipt !== 'not_controller' && receipt.receipt !== 'late') return;
        if (performance.now() - (this.#lastRefusal.get(view) ?? -Infinity) < REFUSAL_QUIET) return;
        this.#lastRefusal.set(view, performance.now());
        this.#events.refused(view.actor, receipt.receipt);
      },
    );
  }

  /** For a call from the lease's holder. Repeating a `writer`'s part types nothing again. */
  fromCall(actor: Vouched, writer: number, data: Uint8Array, part = WHOLE): Promise<Receipt> {
    this.#events.typed(actor, data, part.at ?? performance.now(), part.ofScript);
    return this.forRun(actor, writer, data, part);
  }

  /** The same for a key that leaves nothing in the shell's editor, such as the one that starts a run. */
  async forRun(actor: Vouched, writer: number, data: Uint8Array, { seq, of } = WHOLE): Promise<Receipt> {
    let outcome = 'ended' as Receipt;
    this.#send(
      actor,
      { epoch: this.#control.lease.epoch, writer, seq, late: false, data },
      ({ receipt }) => (outcome = receipt),
    );
    await this.#link?.sync();
    if (seq === of) this.#typing.flush();
    return outcome;
  }

  receipt({ writer, seq, receipt, bytes }: Extract<FromHolder, { type: 'receipt' }>): void {
    const sender = this.#writers.get(writer);
    if (!sender) return;
    if (seq >= sender.seq) this.#writers.delete(writer);
    this.#typing.written(sender.actor, bytes);
    sender.answer({ type: 'receipt', writer, seq, receipt });
  }

  #send(
    actor: Vouched,
    { epoch, writer, seq, late, data }: Omit<InputFrame, 'type' | 'at'> & { late: boolean },
    answer: (frame: ReceiptFrame) => void,
  ): void {
    if (!this.#link?.open) return answer({ type: 'receipt', writer, seq, receipt: 'ended' });
    if ((this.#writers.get(writer)?.actor.id ?? actor.id) !== actor.id)
      return answer({ type: 'receipt', writer, seq, receipt: 'not_controller' });
    const accepted = epoch !== NO_EPOCH && !late;
    if (accepted) this.#typing.begin(actor);
    if (accepted) this.#events.sent(data);
    this.#link.send({ type: 'input', epoch, writer, seq, late }, accepted ? data : undefined);
    this.#writers.set(writer, { actor, seq, answer });
    if (accepted) this.#control.apply({ type: 'active' });
  }
}
