import {
  backoff,
  endOf,
  hasCode,
  Intake,
  isMove,
  PtylineError,
  systemClock,
  toPtylineError,
  type Frame,
  type Input,
  type KeyframePart,
  type Session,
  type StreamFrame,
  type Traits,
} from '@ptyline/protocol';
import type { Client } from './client.ts';
import { Emitter } from './emitter.ts';
import { HeldKeys } from './held-keys.ts';
import { Typist, type InputRefusal, type Line } from './typist.ts';

/** The terminal that a view draws on. A returned promise holds back later frames, and so paces a controlled program. */
export interface Display {
  /** One that is not `full` stands in for output that was skipped. */
  keyframe(keyframe: KeyframePart): void | Promise<void>;
  /** `controlling` is true only for output that is live, while this view holds the lease. */
  output(data: Uint8Array, controlling: boolean): void | Promise<void>;
  resize(size: { cols: number; rows: number }): void;
}

export interface ViewOptions {
  session: string;
  display: Display;
  /** Shown to the others, such as `web` or `cli`. */
  client: string;
  cols: number;
  rows: number;
  traits?: Traits;
  readOnly?: boolean;
  take?: Input<'view.attach'>['take'];
  /** Reusing an earlier view's id, as after a reload, keeps that view's lease. */
  id?: string;
  /** Whether coming back takes a lease that lapsed meanwhile, and so sets the size again. It does by default. */
  retake?: boolean;
  /** The most bytes of missed output to replay on coming back. With more, it skips to the present screen. */
  catchUp?: number;
}

export type ViewState =
  | { status: 'attaching' | 'live' }
  /** It resumes by itself. */
  | { status: 'interrupted'; error: PtylineError }
  /** The program is over, and all its output has been drawn. */
  | { status: 'finished' }
  /** `error` is null after `close()`. */
  | { status: 'closed'; error: PtylineError | null };

export interface ViewEvents {
  state: ViewState;
  session: Session;
  /** Something typed did not reach the program. */
  refused: InputRefusal;
  /** All that was typed has reached the program. */
  written: null;
}

/** One attachment to a session. Across reconnections it draws every byte once, or else says that it skipped. */
export class View extends Emitter<ViewEvents> {
  readonly id: string;
  readonly #client: Client;
  readonly #options: ViewOptions;
  readonly #typist = new Typist((reason) => this.emit('refused', reason));
  readonly #held = new HeldKeys(() => this.#giveUp(new PtylineError('timeout', 'The relay is slow to answer.')));
  readonly #listeners: (() => void)[];
  #state: ViewState = { status: 'attaching' };
  #session: Session | null = null;
  #terminal: { cols: number; rows: number; traits: Traits };
  #channel: number | null = null;
  /** How far frames have been received, and how far they have been drawn. */
  #received: number | undefined;
  #drawn = -1;
  #liveFrom = Infinity;
  #drawing: Promise<void> | null = null;
  #attempt = 0;
  #retry: ReturnType<typeof setTimeout> | undefined;
  /** Keys that wait for the lease that typing them has asked for. */
  #early: Uint8Array[] | null = null;

  constructor(client: Client, options: ViewOptions) {
    super();
    this.id =
      options.id ?? Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join('');
    this.#client = client;
    this.#options = options;
    this.#terminal = { cols: options.cols, rows: options.rows, traits: options.traits ?? {} };
    this.#listeners = [
      client.on('state', (state) => {
        if (state.status === 'online') void this.#attach();
        else if (state.status === 'connecting') this.#awaitMove();
        else if (state.status === 'offline') this.#interrupt(state.error);
        else if (state.status === 'closed') this.#close(state.error);
      }),
      client.on('session.changed', (session) => session.id === this.#session?.id && this.#update(session)),
      client.on(
        'view.ended',
        ({ channel, error }) => channel === this.#channel && this.#failed(PtylineError.from(error)),
      ),
    ];
    if (client.peer) void this.#attach();
  }

  get state(): ViewState {
    return this.#state;
  }

  /** Null until attached. */
  get session(): Session | null {
    return this.#session;
  }

  get controlling(): boolean {
    return this.#session?.controller?.view === this.id;
  }

  /** Sends keys. If the lease is free, is this person's own elsewhere or was lent by them, typing takes it. */
  type(data: Uint8Array): void {
    const line = this.#line();
    if (this.#session?.alive === false) this.emit('refused', 'ended');
    else if (this.#held.holding) this.#held.add(data);
    else if (!line) this.emit('refused', 'offline');
    else if (this.#early) this.#early.push(data);
    else if (this.controlling) this.#typist.type(data, line);
    else if (this.canTake) void this.#takeAndType(data);
    else this.emit('refused', 'not_controller');
  }

  /** Like `type`, and resolves with whether all of it reached the program. Across a lost link that waits for the next. */
  deliver(data: Uint8Array): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (written: boolean): void => {
        for (const stop of listeners) stop();
        resolve(written);
      };
      const listeners = [
        this.on('written', () => settle(true)),
        this.on('refused', () => settle(false)),
        this.on('state', ({ status }) => status === 'closed' && settle(false)),
      ];
      if (data.length === 0) settle(true);
      else this.type(data);
    });
  }

  /** True if control can be had without asking anyone. */
  get canTake(): boolean {
    const { state } = this.#client;
    if (this.#options.readOnly || !this.#session?.can.control || state.status !== 'online') return false;
    const { controller } = this.#session;
    return !controller || [controller.id, controller.lentBy?.id].includes(state.welcome.actor.id);
  }

  /** Reports this view's own size or traits, which apply whenever it holds the lease. */
  report(terminal: Partial<{ cols: number; rows: number; traits: Traits }>): void {
    this.#terminal = { ...this.#terminal, ...terminal };
    this.#tell('view.update', this.#terminal);
  }

  /** Asks for a full keyframe, which has the scrollback that skipping left out. */
  refresh(): void {
    this.#tell('view.refresh', {});
  }

  async close(): Promise<void> {
    const channel = this.#channel;
    this.#close(null);
    if (channel !== null && this.#client.peer)
      await this.#client.call('view.detach', { channel }, { timeout: 1000 }).catch(() => undefined);
  }

  /** A failure needs no handling: the next attach says it all again. */
  #tell(method: 'view.update' | 'view.refresh', input: object): void {
    if (this.#line()) this.#client.peer?.call(method, { channel: this.#channel, ...input }).catch(() => undefined);
  }

  #line(): Line | null {
    const { peer } = this.#client;
    const attached = this.#state.status === 'live' || this.#state.status === 'finished';
    return attached && !this.#held.holding && peer && this.#channel !== null && this.#session
      ? { peer, channel: this.#channel, epoch: this.#session.epoch }
      : null;
  }

  async #takeAndType(first: Uint8Array): Promise<void> {
    const early = (this.#early = [first]);
    const session = await this.#client
      .call('lease.take', { session: this.#session?.id ?? '', view: this.id }, { timeout: 2000 })
      .catch(() => null);
    this.#early = null;
    if (session) this.#update(session);
    if (session && this.controlling) for (const data of early) this.type(data);
    else this.emit('refused', 'not_controller');
  }

  async #attach(): Promise<void> {
    this.#release();
    const intake = new Intake(
      systemClock,
      (frames) => channel === this.#channel && this.#client.peer?.sendFrame(channel, { type: 'ack', frames }),
    );
    const channel: number = (this.#channel = this.#client.openChannel((frame) => this.#receive(frame, intake)));
    const { client, readOnly = false, take = 'no', retake = true, catchUp = Infinity } = this.#options;
    const terminal = this.#terminal;
    this.#liveFrom = Infinity;
    try {
      const session = await this.#client.call('view.attach', {
        session: this.#session?.id ?? this.#options.session,
        channel,
        client,
        readOnly,
        ...terminal,
        view: this.id,
        cursor: this.#received,
        // Coming back takes only what this view had, and nobody has taken since.
        take: !this.#session ? take : this.controlling && retake ? 'free' : 'no',
      });
      if (channel !== this.#channel) return;
      this.#attempt = 0;
      this.#liveFrom = session.logCursor;
      this.#session = session;
      const waited = this.#held.end();
      this.#become({ status: 'live' });
      this.#update(session);
      const line = this.#line();
      if (line) this.#typist.resend(line);
      for (const data of waited) this.type(data);
      if (terminal !== this.#terminal) this.report({});
      if (session.logCursor - (this.#received ?? Infinity) > catchUp) this.#tell('view.refresh', { skip: true });
    } catch (error) {
      if (channel === this.#channel) this.#failed(toPtylineError(error));
    }
  }

  #receive(frame: Frame, intake: Intake): void {
    if (frame.type === 'receipt') {
      const line = this.#line();
      if (!line || this.#typist.idle) return;
      this.#typist.receipt(frame.writer, frame.seq, frame.receipt, line);
      if (frame.receipt === 'written' && this.#typist.idle && !this.#early) this.emit('written', null);
    } else if (frame.type !== 'ack' && frame.type !== 'input') {
      const whole = frame.type === 'keyframe' ? intake.assemble(frame) : frame;
      const end = whole ? (this.#received = whole.type === 'keyframe' ? whole.cursor : endOf(whole)) : null;
      this.#inTurn(
        () => (whole ? this.#draw(whole) : undefined),
        () => {
          intake.taken(frame);
          this.#drawn = end ?? this.#drawn;
          this.#checkFinished();
        },
      );
    }
  }

  /** Runs `work` and then `done` after earlier frames; at once where nothing has had to wait. */
  #inTurn(work: () => void | Promise<void>, done: () => void): void {
    const pending = this.#drawing ? this.#drawing.then(work) : work();
    if (!pending) return done();
    const drawing: Promise<void> = pending
      .then(done, (error: unknown) => this.#close(toPtylineError(error)))
      .then(() => {
        if (this.#drawing === drawing) this.#drawing = null;
      });
    this.#drawing = drawing;
  }

  #draw(frame: StreamFrame): void | Promise<void> {
    const { display } = this.#options;
    if (this.#state.status === 'closed' || frame.type === 'pass') return;
    if (frame.type === 'keyframe') return display.keyframe(frame);
    if (frame.type === 'resize') return display.resize(frame);
    const live = frame.cursor >= Math.max(this.#liveFrom, this.#session?.controller?.sinceCursor ?? 0);
    return display.output(frame.data, live && this.controlling);
  }

  #update(session: Session): void {
    this.#session = session;
    this.emit('session', session);
    this.#checkFinished();
  }

  #checkFinished(): void {
    if (this.#state.status === 'live' && this.#session?.alive === false && this.#drawn >= this.#session.logCursor)
      this.#become({ status: 'finished' });
  }

  /** It takes a moment, so the view stays as it is. */
  #awaitMove(): void {
    this.#release();
    if (this.#state.status === 'live') this.#held.begin();
  }

  #failed(error: PtylineError): void {
    if (isMove(error)) {
      this.#awaitMove();
      // If it is the socket that moves, the next one starts the attach.
      if (error.code === 'host_offline' && this.#client.peer) void this.#attach();
      return;
    }
    const passing = hasCode(error, 'host_offline', 'disconnected', 'unreachable', 'timeout', 'internal');
    if (!passing || !this.#session) return this.#close(error);
    this.#interrupt(error);
    this.#retry = setTimeout(
      () => this.#client.peer && void this.#attach(),
      Math.min(1000, backoff(this.#attempt++, Math.random())),
    );
  }

  #interrupt(error: PtylineError): void {
    this.#release();
    this.#giveUp(error);
  }

  /** An attach that is under way may still succeed. */
  #giveUp(error: PtylineError): void {
    if (this.#held.end().length > 0) this.emit('refused', 'offline');
    this.#become({ status: 'interrupted', error });
  }

  #release(): void {
    clearTimeout(this.#retry);
    if (this.#channel !== null) this.#client.closeChannel(this.#channel);
    this.#channel = null;
  }

  #close(error: PtylineError | null): void {
    if (this.#state.status === 'closed') return;
    this.#release();
    this.#held.end();
    for (const stop of this.#listeners) stop();
    this.#become({ status: 'closed', error });
  }

  #become(state: ViewState): void {
    this.#state = state;
    this.emit('state', state);
  }
}
