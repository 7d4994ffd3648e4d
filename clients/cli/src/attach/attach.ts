import { setTimeout as sleep } from 'node:timers/promises';
import { describeExit, describeRefusal, View, type Client, type ViewState } from '@ptyline/client';
import { LIMITS, PtylineError, type Session, type Traits } from '@ptyline/protocol';
import { optimiseEarly } from '@ptyline/system';
import { isReport, type Size } from '@ptyline/terminal';
import type { Invocation } from '../invocation.ts';
import { offerToReconnect } from '../remote/sessions.ts';
import type { Made } from './card.ts';
import { TerminalDisplay } from './display.ts';
import { Keyboard, parseMenuKey, PROBE } from './keyboard.ts';
import { Menu } from './menu.ts';
import { takeTerminal, terminalSize, withinLimits, write } from './terminal.ts';

export interface AttachOptions {
  readOnly?: boolean;
  take?: boolean;
  menuKey?: string | undefined;
  /** Stdout is for something else. Nothing is drawn, no lease is taken, and a terminal is left as it is. */
  unseen?: boolean;
  /** For `share`: its link, which shows at first, and again for the menu's `i`. */
  share?: { made: Made | null; link(session: string): Promise<Made> };
}

/** How long a new program waits for the terminal's colours. Later replies are still used. */
const PROBE_WAIT = 50;
/** Focus reports this soon after a keyframe are the terminal's answer to its modes, and not the person's doing. */
const FOCUS_ECHO = 250;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Shows a session until the person detaches or it ends. `open` gives the session, and may start it for this terminal. */
export async function attach(
  invocation: Invocation,
  client: Client,
  options: AttachOptions,
  open: (terminal: Partial<Size> & { traits: Traits }) => Promise<Session>,
): Promise<void> {
  const { env } = invocation;
  const { readOnly = false, take = false, unseen = false, share } = options;
  const menuKey = parseMenuKey(options.menuKey ?? (env.PTYLINE_MENU_KEY || 'ctrl-\\'));
  const { actor: me } = await client.ready();
  let view: View | undefined;
  let menu: Menu | undefined;
  let traits: Traits = {};
  let probed = (): void => undefined;
  /** What is typed while the view is being opened. */
  let ahead: { bytes: string; at: number }[] | null = [];

  const display = new TerminalDisplay({
    write: unseen ? () => undefined : write,
    size: terminalSize,
    controlling: () => view?.controlling ?? false,
    skipped: () =>
      queueMicrotask(() => menu?.notify('Output came faster than this view could show it, and some was skipped.')),
    wantsHistory: () => view?.refresh(),
  });
  const type = (bytes: string): void => {
    if (ahead) return void ahead.push({ bytes, at: performance.now() });
    const unasked = /^(\x1b\[[IO])+$/.test(bytes) && performance.now() - display.restoredAt < FOCUS_ECHO;
    const dismisses = bytes === '\x1b' && menu?.showsLink;
    if (!isReport(bytes)) menu?.typed();
    if (dismisses) return;
    if (!isReport(bytes) || (view?.controlling && !unasked)) view?.type(Buffer.from(bytes, 'latin1'));
  };
  const keyboard = new Keyboard(menuKey, {
    input: type,
    menuOpened: () => menu?.open(),
    menuKey: (key) => menu?.press(key) ?? false,
    traits(learnt) {
      view?.report({ traits: learnt });
      traits = learnt;
      if (traits.background) probed();
    },
  });

  const restore = unseen
    ? () => process.stdin.pause()
    : takeTerminal(() => display.close(view?.state.status === 'finished'));
  let ending: ViewState;
  const onKeys = (chunk: Buffer): void => keyboard.push(chunk);
  let onResize = (): void => undefined;
  let detach = onResize;
  try {
    if (!unseen || !process.stdin.isTTY)
      process.stdin
        .on('data', onKeys)
        .on('error', () => undefined)
        .resume();
    if (process.stdin.isTTY && process.stdout.isTTY && !/^(dumb|linux)/.test(env.TERM ?? '')) {
      void write(PROBE);
      await Promise.race([sleep(PROBE_WAIT), new Promise<void>((resolve) => (probed = resolve))]);
    }
    const ownSize = (): Size | null => {
      const size = terminalSize();
      return size && withinLimits(size);
    };
    const session = await open({ ...ownSize(), traits });
    if (session.id === env.PTYLINE_SESSION_ID)
      throw new PtylineError(
        'conflict',
        `This terminal is inside ${session.name}, which would show itself without end.`,
      );

    client.persist();
    optimiseEarly();
    const { cols, rows } = ownSize() ?? session;
    const opened = (view = new View(client, {
      session: session.id,
      display,
      client: 'cli',
      cols,
      rows,
      traits,
      readOnly,
      take: take ? 'force' : unseen ? 'no' : 'own',
    }));
    onResize = () => {
      opened.report(ownSize() ?? {});
      display.terminalResized();
      menu?.draw();
    };
    process.stdout.on('resize', onResize);
    ending = await new Promise<ViewState>((resolve) => {
      detach = () => resolve({ status: 'closed', error: null });
      // A closing terminal may send SIGHUP twice, and the second must not cut the leaving short.
      for (const signal of SIGNALS) process.on(signal, detach);
      menu = new Menu({
        client,
        view: opened,
        me,
        key: menuKey,
        readOnly,
        detach,
        size: terminalSize,
        show: (lines, aside = false, picture = []) => display.setOverlay(lines, aside, picture),
        invite: (id) => share?.link(id) ?? client.call('invite.create', { session: id }),
        bell: () => void (unseen || write('\x07')),
      });
      if (share?.made) menu.showLink(share.made);
      opened.on('state', (state) => {
        if (state.status === 'finished' || state.status === 'closed') resolve(state);
        if (state.status !== 'live' || !ahead) return;
        const typed = ahead;
        ahead = null;
        // After the first notice of who has control, which would otherwise replace a refusal.
        queueMicrotask(() => {
          if (typed.some(({ at }) => performance.now() - at > LIMITS.inputAge))
            menu?.notify(describeRefusal('late', opened.session));
          else if (typed.length > 0) type(typed.map(({ bytes }) => bytes).join(''));
        });
      });
    });
  } finally {
    menu?.close();
    restore();
    await view?.close();
  }

  const name = view.session?.name;
  const error = ending.status === 'closed' ? ending.error : null;
  if (error && error.code !== 'session_ended') throw error;
  if (ending.status === 'finished' && view.session?.ssh?.dropped) {
    process.stdin.off('data', onKeys);
    process.stdout.off('resize', onResize);
    for (const signal of SIGNALS) process.off(signal, detach);
    const next = await offerToReconnect(invocation, client, view.session);
    return next ? attach(invocation, client, options, () => Promise.resolve(next)) : undefined;
  }
  const exit = view.session && (view.session.ending ? `was ${view.session.ending}` : describeExit(view.session));
  invocation.note(`[${error?.message ?? (exit ? `${name} ${exit}` : `detached from ${name}; it keeps running`)}]`);
}
