import { describeRefusal, type Client, type View } from '@ptyline/client';
import type { Actor, Session } from '@ptyline/protocol';
import type { MenuKey } from './keyboard.ts';

const NOTICE = 4000;

export interface MenuOptions {
  client: Client;
  view: View;
  me: Actor;
  key: MenuKey | null;
  readOnly: boolean;
  show(lines: string[]): void;
  bell(): void;
  detach(): void;
}

/** What ptyline says over an attached session: the menu, passing notices, and that the link is down. */
export class Menu {
  readonly #options: MenuOptions;
  #open = false;
  #notice: string | null = null;
  #noticeTimer: NodeJS.Timeout | undefined;
  #session: Session | null = null;
  /** Whom `y` and `n` answer. If they stop asking, the keys answer nobody until another is chosen. */
  #chosen: string | undefined;

  constructor(options: MenuOptions) {
    const { view } = (this.#options = options);
    view.on('session', (session) => this.#changed(session));
    view.on('state', () => this.#draw());
    view.on('refused', (reason) =>
      this.notify(describeRefusal(reason, view.session) + (reason === 'not_controller' ? this.#howToAsk() : '')),
    );
  }

  notify(text: string): void {
    clearTimeout(this.#noticeTimer);
    this.#noticeTimer = setTimeout(() => {
      this.#notice = null;
      this.#draw();
    }, NOTICE);
    if (text === this.#notice) return;
    this.#notice = text;
    this.#draw();
  }

  open(): void {
    this.#open = true;
    this.#chosen = this.#waiting()[0]?.id;
    this.#draw();
  }

  /** True if the menu stays open. */
  press(key: string): boolean {
    const { client, view, me, readOnly } = this.#options;
    const session = view.session?.id ?? '';
    const waiting = this.#waiting();
    const to = waiting.find(({ id }) => id === this.#chosen)?.id;
    let call: Promise<unknown> | undefined;
    this.#open = key === '\t' && waiting.length > 0;
    this.#notice = null;
    if (this.#open) this.#chosen = waiting[(waiting.findIndex(({ id }) => id === to) + 1) % waiting.length]?.id;
    else if (key === 'd') this.#options.detach();
    else if (key === 'y' && to) call = client.call('lease.grant', { session, to });
    else if (key === 'n' && to) call = client.call('lease.deny', { session, to });
    else if ((key === 'r' || key === 't') && readOnly)
      this.notify('This view is read-only. Attach without --read-only to have control.');
    else if (key === 't') call = client.call('lease.take', { session, view: view.id, force: true });
    else if (key === 'r') {
      const releasing = view.controlling || view.session?.requests.some(({ id }) => id === me.id);
      call = releasing
        ? client.call('lease.release', { session })
        : client.call('lease.request', { session, view: view.id });
    }
    call?.catch((error: Error) => this.notify(error.message));
    this.#draw();
    return this.#open;
  }

  close(): void {
    clearTimeout(this.#noticeTimer);
  }

  /** The requests that this person can answer. */
  #waiting(): Actor[] {
    const {
      view: { session },
      me,
    } = this.#options;
    return session && (session.controller?.id === me.id || session.can.manage)
      ? session.requests.filter(({ id }) => id !== me.id)
      : [];
  }

  #howToAsk(): string {
    const { key, readOnly, view } = this.#options;
    if (readOnly || !view.session?.can.control) return '';
    return key ? ` ${key.label} then r asks for it.` : ' Ask for it with: ptyline lease request';
  }

  #changed(session: Session): void {
    const { view, me, key } = this.#options;
    const before = this.#session;
    this.#session = session;
    const had = before?.controller?.view === view.id;
    const asks = ({ requests }: Session): boolean => requests.some(({ id }) => id === me.id);
    const holder = !session.controller
      ? 'Nobody has control.'
      : session.controller.id === me.id
        ? 'You have control from somewhere else.'
        : `${session.controller.name} has control.`;
    const newcomer = view.controlling
      ? session.requests.find(({ id }) => !had || !before.requests.some((request) => request.id === id))
      : undefined;
    const alert = (text: string): void => {
      this.#options.bell();
      this.notify(text);
    };

    if (!session.alive) this.#draw();
    else if (newcomer)
      alert(
        `${newcomer.name} asks for control. ${key ? `${key.label} to answer.` : 'Answer with: ptyline lease grant|deny'}`,
      );
    else if (had && !view.controlling) alert(`${holder} You are watching.`);
    else if (before && !had && view.controlling) alert('You have control.');
    else if (!before && !view.controlling)
      this.notify(`You are watching. ${holder}${session.controller ? this.#howToAsk() : ''}`);
    else if (before && asks(before) !== asks(session))
      this.notify(
        asks(session)
          ? `You have asked ${session.controller?.name} for control.`
          : `Your request was not granted. ${holder}`,
      );
    else if (session.warning && session.warning !== before?.warning) this.notify(session.warning);
    else if (this.#open) this.#draw();
  }

  #draw(): void {
    const { view, key } = this.#options;
    const { state, session } = view;
    const down =
      state.status !== 'interrupted'
        ? []
        : [
            state.error.code === 'host_offline'
              ? 'The host is offline. Reconnecting…'
              : 'The connection is lost. Reconnecting…',
          ];
    if (!this.#open) return this.#options.show([...down, ...(this.#notice ? [this.#notice] : [])]);

    const asked = session?.requests.some(({ id }) => id === this.#options.me.id);
    const mayControl = session?.can.control && !this.#options.readOnly;
    const keys = [
      'd detach',
      mayControl && `r ${view.controlling ? 'release control' : asked ? 'withdraw request' : 'request control'}`,
      mayControl && session.can.manage && session.controller && !view.canTake && 't take control',
      `${key?.label} send it`,
      'Esc close',
    ];
    const watching = [...new Set(session?.views.map(({ actor }) => actor.name))].join(', ');
    this.#options.show([
      keys.filter(Boolean).join('  '),
      ...this.#waiting().map(
        ({ id, name }) => `${name} asks for control: ${id === this.#chosen ? 'y accept  n decline' : 'Tab to choose'}`,
      ),
      `${session?.name}  control: ${session?.controller?.name ?? 'nobody'}  here: ${watching}`,
      ...down,
    ]);
  }
}
