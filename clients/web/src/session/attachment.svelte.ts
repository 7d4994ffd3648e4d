import {
  describeRefusal,
  View,
  type Display,
  type InputRefusal,
  type ViewOptions,
  type ViewState,
} from '@ptyline/client';
import { hasCode, toPtylineError, type Session } from '@ptyline/protocol';
import { copyText, readClipboard } from '../clipboard.ts';
import { offerPasted } from '../files/offer.ts';
import { device } from '../phone/device.svelte.ts';
import { Handheld } from '../phone/handheld.svelte.ts';
import { notices } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { theme } from '../state/theme.svelte.ts';
import { Emulator } from '../terminal/emulator.ts';
import { traitsOf, type Scheme } from '../terminal/palette.ts';
import { Search } from '../terminal/search.svelte.ts';
import { describeShortcut } from '../terminal/shortcuts.ts';
import { Sizing } from '../terminal/sizing.svelte.ts';
import { Control } from './control.svelte.ts';
import { Skipping } from './skipping.svelte.ts';
import { takeClaim } from './start.ts';
import { hasViewId, leaveViewId, takeViewId } from './view-id.ts';

/** Waking a phone is looking, which takes nothing; and the present screen comes before a long replay. */
const ON_A_PHONE = { retake: false, catchUp: 16 * 1024 };

/** One session in one element of the page: its view, its terminal, and what is known about both. */
export class Attachment {
  state = $state.raw<ViewState>({ status: 'attaching' });
  /** The last that was heard of it, which stays after the view has closed. */
  session = $state.raw<Session | null>(null);
  /** False until there is a screen to show. */
  drawn = $state(false);
  /** Where the link under the pointer leads. */
  link = $state<string | null>(null);
  /** Some of its text is selected. */
  selected = $state(false);
  readonly control: Control;
  readonly search: Search;
  readonly sizing: Sizing;
  readonly handheld: Handheld;
  readonly skipping = new Skipping(() => this.#emulator.inUse || this.refresh());
  readonly #relay: Relay;
  readonly #id: string;
  readonly #watching: boolean;
  readonly #emulator: Emulator;
  readonly #disposed = new AbortController();
  readonly #listeners: (() => void)[];
  #view: View | null = null;
  #scheme = theme.scheme;

  /** One that is `watching` takes no lease by opening, not even of the person's own session. */
  constructor(relay: Relay, id: string, element: HTMLElement, { watching = false, focus = true } = {}) {
    this.#watching = watching;
    this.#relay = relay;
    this.#id = id;
    this.#emulator = new Emulator(element, this.#scheme, {
      input: (data, report) => (!report || this.#view?.controlling) && this.#type(data),
      clipboard: (text) => this.#copyForProgram(text),
      link: (target) => (this.link = target),
      files: (files) => offerPasted(relay, this, files),
    });
    const { terminal } = this.#emulator;
    terminal.onSelectionChange(() => (this.selected = terminal.hasSelection()));
    this.control = new Control(relay, () => this.focus());
    this.search = new Search(terminal);
    this.sizing = new Sizing(terminal, element, (grid) => this.handheld.fitting.offer(grid), {
      pans: device.touch,
      legible: true,
    });
    this.handheld = new Handheld({
      id,
      element,
      emulator: this.#emulator,
      sizing: this.sizing,
      view: () => this.#view,
      refused: () => this.#refused('offline'),
      signal: this.#disposed.signal,
    });

    // A view resumes by itself only once it has been attached. Until then, any news is a reason to try again.
    const retry = (): unknown =>
      this.state.status === 'interrupted' && !this.#view && relay.client.peer && this.attach();
    this.#listeners = [
      relay.client.on('state', retry),
      relay.client.on('list.changed', retry),
      relay.client.on('session.changed', (session) => session.id === id && retry()),
    ];
    const { signal } = this.#disposed;
    addEventListener('pagehide', () => this.#view && leaveViewId(id, this.#view.id), { signal });
    addEventListener('pageshow', ({ persisted }) => persisted && takeViewId(id), { signal });

    // Before the first keyframe, so that a program that asked for focus reports gets none from attaching.
    if (focus) this.focus();
    void this.attach();
  }

  async attach(): Promise<void> {
    this.state = { status: 'attaching' };
    // A guest's new view only watches, so it can spare the round trip that learns the session's owner and size.
    if (this.#relay.guest && !hasViewId(this.#id)) return this.#open('no', null);
    try {
      const session = await this.#relay.client.call('session.status', { session: this.#id });
      if (this.#disposed.signal.aborted) return;
      this.session = session;
      // A phone is mostly opened to look, and must not take a session from under the owner's other screens.
      const own = session.owner === this.#relay.me.name && session.can.control && !device.touch && !this.#watching;
      this.#open(takeClaim(this.#id) ? 'own' : own ? 'free' : 'no', session);
    } catch (error) {
      this.#become({ status: 'closed', error: toPtylineError(error) });
    }
  }

  focus(): void {
    this.#emulator.terminal.focus();
  }

  refresh(): void {
    this.#view?.refresh();
  }

  paint(scheme: Scheme): void {
    if (scheme === this.#scheme) return;
    this.#scheme = scheme;
    this.#emulator.paint(scheme);
    this.#view?.report({ traits: traitsOf(scheme) });
  }

  get selectedText(): string {
    return this.#emulator.terminal.getSelection();
  }

  async copy(): Promise<void> {
    const text = this.#emulator.terminal.getSelection();
    if (!text) notices.show({ text: 'Select some text to copy.' });
    else if (!(await copyText(text))) notices.show({ text: 'The browser did not allow copying.', tone: 'error' });
  }

  /** `divert` may take the text in the terminal's place. */
  async paste(divert?: (text: string) => boolean): Promise<void> {
    const text = await readClipboard();
    if (text === null)
      notices.show({
        text: `The browser did not hand over the clipboard. ${device.touch ? 'Paste into the compose box' : `Press ${describeShortcut('paste')}`} instead.`,
        tone: 'error',
      });
    else if (!text) offerPasted(this.#relay, this, []);
    else if (!divert?.(text)) this.insert(text);
  }

  insert(text: string): void {
    if (!this.disposed) this.#emulator.paste(text);
  }

  get disposed(): boolean {
    return this.#disposed.signal.aborted;
  }

  /** It has control, or typing would take it. */
  get canType(): boolean {
    return this.#view !== null && (this.#view.controlling || this.#view.canTake);
  }

  dispose(): void {
    this.#disposed.abort();
    for (const stop of this.#listeners) stop();
    if (this.#view) leaveViewId(this.#id, this.#view.id);
    void this.#view?.close();
    // They speak of this session, and their buttons act on it.
    notices.clear();
    this.skipping.dispose();
    this.sizing.dispose();
    this.#emulator.dispose();
  }

  #open(take: ViewOptions['take'], known: Session | null): void {
    const view = (this.#view = new View(this.#relay.client, {
      session: this.#id,
      id: takeViewId(this.#id),
      client: 'web',
      display: this.#display(),
      traits: traitsOf(this.#scheme),
      take,
      ...(device.touch && ON_A_PHONE),
      ...this.handheld.fitting.begin(known),
    }));
    view.on('state', (state) => this.#become(state));
    view.on('refused', (reason) => this.#refused(reason));
    view.on('session', (session) => {
      this.session = session;
      this.control.update(session, view.id);
      this.handheld.fitting.update(session);
    });
  }

  #display(): Display {
    return {
      keyframe: (keyframe) => {
        this.#emulator.keyframe(keyframe);
        this.skipping.keyframe(keyframe.full);
        this.drawn = true;
      },
      output: (data, controlling) => {
        this.skipping.output(data.length);
        return this.#emulator.output(data, controlling);
      },
      resize: (size) => this.#emulator.resize(size),
    };
  }

  #become(state: ViewState): void {
    if (this.#disposed.signal.aborted) return;
    if (state.status === 'closed') this.#view = null;
    const error = state.status === 'closed' ? state.error : null;
    this.state = hasCode(error, 'host_offline', 'disconnected', 'unreachable')
      ? { status: 'interrupted', error }
      : state;
  }

  #type(data: Uint8Array): void {
    if (this.#view) this.#view.type(data);
    else if (this.state.status !== 'closed') this.#refused('offline');
  }

  #refused(reason: InputRefusal): void {
    notices.show({
      text: describeRefusal(reason, this.session),
      action: reason === 'not_controller' ? this.control.wayIn : undefined,
    });
  }

  #copyForProgram(text: string): void {
    const copy = async (): Promise<void> => {
      if (await copyText(text)) notices.show({ text: 'The program copied text to your clipboard.' });
      else
        notices.show({
          text: 'The program wants to copy text to your clipboard.',
          action: { label: 'Copy', run: () => void copyText(text) },
        });
    };
    void copy();
  }
}
