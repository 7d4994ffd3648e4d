import {
  isMove,
  PtylineError,
  toPtylineError,
  type Frame,
  type InputFrame,
  type Parsed,
  type Subscription,
} from '@ptyline/protocol';
import { floorFor } from '../access/floor.ts';
import { rightsOn } from '../access/rights.ts';
import type { HostLink } from '../hosts/link.ts';
import { hideHost } from '../sharing/guest-session.ts';
import type { Connection } from '../transport/connection.ts';
import { scopeOf, type Placed } from './registry.ts';

/** One audit row covers a view's refused input for this long. */
const REFUSAL_QUIET = 5000;
/** Input that may be on its way to the host. A client's own window is far smaller. */
const MOST_UNRECEIPTED = 4 * 1024 * 1024;

/** One client's view of one session, and its channel on the host's link. Rights are settled here, never per frame. */
export class View {
  readonly session: Placed;
  readonly link: HostLink;
  readonly hostChannel: number;
  readonly #connection: Connection;
  readonly #options: Parsed<'view.attach'>;
  #subscription: Subscription | null = null;
  #mayType = false;
  #unreceipted = 0;
  #refusedAt = -Infinity;
  #closed = false;

  constructor(connection: Connection, link: HostLink, session: Placed, options: Parsed<'view.attach'>) {
    this.#connection = connection;
    this.link = link;
    this.session = session;
    this.#options = options;
    this.hostChannel = link.openChannel(
      (frame) => {
        if (frame.type !== 'receipt') return;
        this.#unreceipted = 0;
        connection.peer.sendFrame(options.channel, frame);
      },
      (error) => this.end(error),
    );
    connection.views.set(options.channel, this);
    connection.viewsChanged(session);
    this.recheck();
  }

  /** Starts the frames, once the host knows the view. */
  async open(): Promise<void> {
    const { channel, cursor } = this.#options;
    const floor = this.#floor();
    const subscription = await this.link.streams.subscribe(
      this.session.id,
      {
        send: (frame) => this.#connection.peer.sendFrame(channel, frame),
        failed: (error) => this.end(toPtylineError(error)),
      },
      cursor !== undefined && cursor >= floor && cursor <= this.session.report.logCursor ? cursor : undefined,
      () => this.#controls(),
      floor > 0,
    );
    if (this.#closed) subscription.close();
    else this.#subscription = subscription;
  }

  /** After a change to the session or to the person's rights. */
  recheck(): void {
    const can = rightsOn(this.#connection.principal, this.session);
    if (!can)
      return this.end(
        new PtylineError(
          'forbidden',
          `Your access to ${this.session.report.name} was revoked: you are not a member of its workspace.`,
        ),
      );
    this.#mayType = can.control && !this.#options.readOnly;
    this.#subscription?.setPacing(this.#controls());
    if (this.#floor() > 0) this.#subscription?.hideHistory();
  }

  frame(frame: Frame): void {
    if (frame.type === 'ack') this.#subscription?.ack(frame.frames);
    else if (frame.type === 'input') this.#input(frame);
    else throw new PtylineError('bad_frame', `A client cannot send ${frame.type} frames.`);
  }

  refresh(skip: boolean): void {
    this.#subscription?.refresh(skip);
  }

  /** Tells the client why, and the host. */
  end(cause: PtylineError): void {
    const error = this.#connection.principal.guest && !isMove(cause) ? hideHost(cause) : cause;
    if (!this.#closed) this.#connection.peer.emit('view.ended', { channel: this.#options.channel, error });
    this.drop(cause.message);
  }

  drop(reason: string): void {
    if (this.close()) this.link.call('view.drop', { channel: this.hostChannel, reason }).catch(() => undefined);
  }

  /** Lets go on the relay's side alone. False if that was done before. */
  close(): boolean {
    if (this.#closed) return false;
    this.#closed = true;
    this.#subscription?.close();
    this.#subscription = null;
    this.link.closeChannel(this.hostChannel);
    this.#connection.views.delete(this.#options.channel);
    this.#connection.viewsChanged(this.session);
    return true;
  }

  #floor(): number {
    return floorFor(this.#connection.principal, this.session).cursor;
  }

  #controls(): boolean {
    const { controller } = this.session.report;
    return (
      this.#mayType && controller?.view === this.#options.view && controller.id === this.#connection.principal.actor.id
    );
  }

  #input(frame: InputFrame): void {
    if (this.#mayType) {
      if ((this.#unreceipted += frame.data.length + 64) > MOST_UNRECEIPTED)
        throw new PtylineError('busy', 'Too much input was sent without waiting for receipts.');
      return this.link.peer.sendFrame(this.hostChannel, { ...frame, at: this.link.peer.toRemoteTime(frame.at) });
    }
    this.#connection.peer.sendFrame(this.#options.channel, {
      type: 'receipt',
      writer: frame.writer,
      seq: frame.seq,
      receipt: 'not_controller',
    });
    if (performance.now() - this.#refusedAt < REFUSAL_QUIET) return;
    this.#refusedAt = performance.now();
    this.#connection.refused(
      'session.input',
      new PtylineError('forbidden', 'This view can only watch.'),
      scopeOf(this.session),
    );
  }
}
