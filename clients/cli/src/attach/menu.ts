import { describeWish, canDecide, describeLoan, describeRefusal, type Client, type View } from '@ptyline/client';
import type { Actor, Session } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';
import { cardOf, type Made } from './card.ts';
import type { MenuKey } from './keyboard.ts';
import { listWaiting, nameOf, pack } from './layout.ts';
import { howToAnswer, howToGetIn, newsOf, recordingNewsOf, type Listener } from './news.ts';
import { Queue, type Waiter } from './queue.ts';

const NOTICE = 4000;

export interface MenuOptions {
  client: Client;
  view: View;
  me: Actor;
  key: MenuKey | null;
  readOnly: boolean;
  /** Null where the output is not a terminal, and nothing can be shown. */
  size(): Size | null;
  show(lines: string[], aside?: boolean, picture?: string[]): void;
  invite(session: string): Promise<Made>;
  bell(): void;
  detach(): void;
}

/** What ptyline says over an attached session: the menu, passing notices, and that the link is down. */
export class Menu {
  readonly #options: MenuOptions;
  readonly #listener: Listener;
  readonly #queue: Queue;
  #open = false;
  #notice: string | null = null;
  #greeting: string | null = null;
  /** The link that is on show. */
  #card: Made | null = null;
  #noticeTimer: NodeJS.Timeout | undefined;
  #session: Session | null = null;
  /** Whom `y` and `n` answer. If they stop asking, the keys answer nobody until another is chosen. */
  #chosen: string | undefined;
  /** The last drawing showed all that the chosen one asks for. */
  #whole = false;

  constructor(options: MenuOptions) {
    const { client, view, me, key, readOnly } = (this.#options = options);
    this.#listener = { me, view: view.id, key, readOnly };
    this.#queue = new Queue(client, view, me, {
      asked: (approval) => {
        options.bell();
        this.notify(`${approval.agent} asks to ${describeWish(approval)}. ${howToAnswer(key, 'approvals')}`);
      },
      changed: () => this.#open && this.draw(),
    });
    view.on('session', (session) => this.#changed(session));
    view.on('state', () => this.draw());
    view.on('refused', (reason) =>
      this.notify(
        describeRefusal(reason, view.session) +
          (reason === 'not_controller' ? howToGetIn(view.session, this.#listener) : ''),
      ),
    );
  }

  notify(text: string): void {
    clearTimeout(this.#noticeTimer);
    this.#noticeTimer = setTimeout(() => {
      this.#notice = null;
      this.draw();
    }, NOTICE);
    if (text === this.#notice && !this.#open) return;
    this.#notice = text;
    this.draw();
  }

  /** Someone who has started to work has seen what was said when they attached. */
  typed(): void {
    if (this.#greeting === null && !this.#card) return;
    if (this.#notice === this.#greeting) this.#notice = null;
    this.#greeting = this.#card = null;
    this.draw();
  }

  get showsLink(): boolean {
    return this.#card !== null;
  }

  showLink(made: Made): void {
    this.#card = made;
    this.draw();
  }

  open(): void {
    this.#open = true;
    this.#card = null;
    this.#chosen = this.#queue.waiting[0]?.id;
    this.draw();
  }

  /** True if the menu stays open. */
  press(key: string): boolean {
    const { client, view, me, readOnly } = this.#options;
    const session = view.session?.id ?? '';
    const { waiting } = this.#queue;
    const at = waiting.findIndex(({ id }) => id === this.#chosen);
    const chosen = waiting[at];
    let call: Promise<unknown> | undefined;
    this.#open = key === '\t' && waiting.length > 0;
    this.#notice = null;
    if (this.#open) this.#chosen = waiting[(at + 1) % waiting.length]?.id;
    else if (key === 'd') this.#options.detach();
    else if ((key === 'y' || key === 'n' || key === 'a') && chosen) call = this.#answer(session, chosen, key);
    else if (key === 'i') call = this.#options.invite(session).then((made) => this.showLink(made));
    else if (key === 'p')
      call = client.call(view.session?.recording === 'paused' ? 'recording.resume' : 'recording.pause', { session });
    else if (key === 'b') call = client.call('lease.handBack', { session });
    else if ((key === 'r' || key === 't') && readOnly)
      this.notify('This view is read-only. Attach without --read-only to have control.');
    else if (key === 't' || (key === 'r' && view.session?.controller?.byLink && view.session.can.manage)) {
      const force = view.session?.controller?.kind !== 'agent';
      call = client.call('lease.take', { session, view: view.id, force });
    } else if (key === 'r') {
      const releasing = view.controlling || view.session?.requests.some(({ id }) => id === me.id);
      call = releasing
        ? client.call('lease.release', { session })
        : client.call('lease.request', { session, view: view.id });
    }
    call?.catch((error: Error) => this.notify(error.message));
    this.draw();
    return this.#open;
  }

  draw(): void {
    const { state, session } = this.#options.view;
    const { cols, rows } = this.#options.size() ?? { cols: Infinity, rows: 0 };
    const down =
      state.status !== 'interrupted'
        ? []
        : [
            state.error.code === 'host_offline'
              ? 'The host is offline. Reconnecting…'
              : 'The connection is lost. Reconnecting…',
          ];
    if (!this.#open || !session) {
      const greeting = this.#notice !== null && this.#notice === this.#greeting;
      const lines = [...down, ...pack(this.#notice?.split(' ') ?? [], ' ', cols)];
      if (!this.#card) return this.#options.show(lines, greeting);
      const { key } = this.#options;
      const again = key && this.#card.attended ? ` ${key.label} then i shows it again.` : '';
      const card = cardOf(this.#card, `Any key hides this.${again}`, cols);
      return this.#options.show([...card.lines, ...(greeting ? down : lines)], false, card.picture);
    }

    // Esc can be guessed, and is not worth covering another row of the session.
    const needed = pack(this.#keys(session), '  ', cols);
    const keys = pack([...this.#keys(session), 'Esc close'], '  ', cols).slice(0, needed.length);
    const { waiting } = this.#queue;
    const chosen = waiting.find(({ id }) => id === this.#chosen);
    const list = listWaiting(waiting, chosen, { cols, rows: rows - keys.length });
    const watching = [...new Set(session.views.map(({ actor }) => nameOf(actor)))].join(', ');
    const loan = describeLoan(session, this.#options.me);
    this.#whole = list.whole;
    this.#options.show([
      ...keys,
      ...list.rows,
      `${session.name}  control: ${session.controller ? nameOf(session.controller) : 'nobody'}  here: ${watching}${session.recording === 'off' ? '' : `  recording: ${session.recording}`}`,
      ...(loan ? [loan] : []),
      ...down,
    ]);
  }

  close(): void {
    clearTimeout(this.#noticeTimer);
    this.#queue.close();
  }

  #answer(session: string, waiter: Waiter, key: 'y' | 'n' | 'a'): Promise<unknown> | undefined {
    const { client } = this.#options;
    const { id } = waiter;
    if (!waiter.approval) {
      if (key === 'a') return undefined;
      if (!waiter.admission) return client.call(key === 'y' ? 'lease.grant' : 'lease.deny', { session, to: id });
      return client
        .call(key === 'y' ? 'guest.admit' : 'guest.decline', { session, who: waiter.asker.id })
        .then(({ guest }) => this.notify(`${guest} ${key === 'y' ? 'may now ask for control' : 'can only watch'}.`));
    }
    if (key === 'n') return client.call('approval.deny', { id });
    if (this.#whole) return client.call('approval.approve', { id, remember: key === 'a' });
    this.notify('Not approved: it is too long to show here. Read it with: ptyline approvals');
  }

  #keys(session: Session): string[] {
    const { view, me, key, readOnly } = this.#options;
    const asked = session.requests.some(({ id }) => id === me.id);
    const mayControl = session.can.control && !readOnly;
    const overAgent = session.controller?.kind === 'agent' && me.kind !== 'agent' && !session.invitation;
    return [
      'd detach',
      mayControl &&
        !(session.controller?.byLink && session.can.manage) &&
        (overAgent
          ? 't take over'
          : `r ${view.controlling ? 'release control' : asked ? 'withdraw request' : 'request control'}`),
      mayControl && !overAgent && session.can.manage && !view.canTake && 't take control',
      session.takenOver.length > 0 && canDecide(session, me) && 'b hand back',
      session.can.manage && session.workspace !== null && me.kind !== 'agent' && 'i invite',
      session.can.manage && session.recording === 'paused' && 'p resume recording',
      session.can.manage && session.recording === 'on' && 'p pause recording',
      `${key?.label} send it`,
    ].filter((piece) => piece !== false);
  }

  #changed(session: Session): void {
    const news = newsOf(this.#session, session, this.#listener);
    const recording = recordingNewsOf(this.#session, session);
    if (!this.#session && !news) this.#greeting = recording;
    this.#session = session;
    if (news?.bell) this.#options.bell();
    if (news ?? recording) this.notify([news?.text, recording].filter(Boolean).join(' '));
    else if (this.#open) this.draw();
  }
}
