import { PtylineError, type Frame, type Parsed, type Peer } from '@ptyline/protocol';
import type { Caller, View } from './session/control.ts';
import type { Session } from './session/session.ts';

export interface Attachment {
  session: Session;
  view: View;
}

/** The views that reach this host over one connection: a local client's, or all of the relay's. */
export class Port {
  readonly #peer: Peer;
  readonly #detached: (channel: number) => void;
  readonly attachments = new Map<number, Attachment>();

  constructor(peer: Peer, detached: (channel: number) => void) {
    this.#peer = peer;
    this.#detached = detached;
  }

  attach(
    session: Session,
    caller: Caller,
    { channel, view: id, client, readOnly, take, cols, rows, traits }: Parsed<'view.attach'>,
  ): void {
    if (!this.#peer.open) throw new PtylineError('disconnected', 'The connection closed.');
    if (this.attachments.has(channel)) throw new PtylineError('conflict', `Channel ${channel} is in use.`);
    const end = (error: PtylineError): void => {
      this.#peer.emit('view.ended', { channel, error });
      this.detach(channel, error.message);
    };
    const view = { id, actor: caller.actor, client, readOnly, cols, rows, traits, end };
    session.control.attach(view, caller, session.alive ? take : 'no');
    this.attachments.set(channel, { session, view });
  }

  find(channel: number): Attachment {
    const attachment = this.attachments.get(channel);
    if (!attachment) throw new PtylineError('not_found', `No view is attached on channel ${channel}.`);
    return attachment;
  }

  /** True if the view that holds the session's lease is one of these. */
  controls(session: Session): boolean {
    const { controllingView } = session.control;
    return [...this.attachments.values()].some(({ view }) => view === controllingView);
  }

  frame(channel: number, frame: Frame): void {
    const attachment = this.attachments.get(channel);
    if (frame.type === 'input')
      attachment?.session.input.fromView(attachment.view, frame, (receipt) => this.#peer.sendFrame(channel, receipt));
  }

  detach(channel: number, reason?: string): void {
    const attachment = this.attachments.get(channel);
    if (!attachment) return;
    this.attachments.delete(channel);
    this.#detached(channel);
    attachment.session.control.detach(attachment.view, reason);
  }

  close(reason: string): void {
    for (const channel of [...this.attachments.keys()]) this.detach(channel, reason);
  }
}
