import type { CDPSession } from 'playwright-core';
import type { Tab } from './browser.ts';

type Point = { x: number; y: number };

export const PHONE = { viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true };

/** The fingers and the on-screen keyboard of a tab that Chromium shows as a phone. */
export class Handset {
  readonly #tab: Tab;
  readonly #cdp: CDPSession;

  constructor(tab: Tab, cdp: CDPSession) {
    this.#tab = tab;
    this.#cdp = cdp;
  }

  static async of(tab: Tab): Promise<Handset> {
    return new Handset(tab, await tab.page.context().newCDPSession(tab.page));
  }

  /** Taps buttons, by name. */
  async tap(...names: string[]): Promise<void> {
    for (const name of names) await this.#tab.button(name).tap();
  }

  /** Puts fingers down, or moves them. */
  async touch(type: 'touchStart' | 'touchMove' | 'touchEnd', ...touchPoints: Point[]): Promise<void> {
    await this.#cdp.send('Input.dispatchTouchEvent', { type, touchPoints });
  }

  /** Holds a finger down until something has happened. */
  async hold(at: Point, until: () => Promise<unknown>): Promise<void> {
    await this.touch('touchStart', at);
    await until();
    await this.touch('touchEnd');
  }

  /** Each finger goes from its first point to its second. The events carry their times, so load changes no speed. */
  async swipe(paths: [Point, Point][], { fling = false } = {}): Promise<void> {
    const began = Date.now() / 1000;
    const send = (type: 'touchStart' | 'touchMove' | 'touchEnd', share: number, after: number) =>
      this.#cdp.send('Input.dispatchTouchEvent', {
        type,
        timestamp: began + after,
        touchPoints: (type === 'touchEnd' ? [] : paths).map(([from, to]) => ({
          x: from.x + (to.x - from.x) * share,
          y: from.y + (to.y - from.y) * share,
        })),
      });
    await send('touchStart', 0, 0);
    for (const step of [1, 2, 3, 4]) await send('touchMove', step / 4, step * 0.02);
    await send('touchEnd', 1, fling ? 0.09 : 0.5);
  }

  /** As Gboard types: each state of the word that it composes, between key events that name no key. */
  async compose(...states: string[]): Promise<void> {
    for (const text of states)
      await this.#unnamed(() =>
        this.#cdp.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length }),
      );
  }

  /** Opens the last characters again as the word that is being composed, as after Backspace or on a suggestion. */
  async reopen(text: string): Promise<void> {
    const end = await this.#tab.page.evaluate(() => (document.activeElement as HTMLTextAreaElement).value.length);
    const caret = { selectionStart: text.length, selectionEnd: text.length };
    await this.#cdp.send('Input.imeSetComposition', {
      text,
      ...caret,
      replacementStart: end - text.length,
      replacementEnd: end,
    });
  }

  /** Ends the word with this text in its place. */
  commit(text: string): Promise<void> {
    return this.#unnamed(() => this.#cdp.send('Input.insertText', { text }));
  }

  /** Backspace outside a word. */
  erase(): Promise<void> {
    return this.#unnamed(() => this.#tab.page.evaluate(() => document.execCommand('delete')));
  }

  /** A key event with just these fields. */
  async key(key: string, code: string, keyCode: number, modifiers = 0): Promise<void> {
    for (const type of ['rawKeyDown', 'keyUp'] as const)
      await this.#cdp.send('Input.dispatchKeyEvent', { type, key, code, windowsVirtualKeyCode: keyCode, modifiers });
  }

  async #unnamed(edit: () => Promise<unknown>): Promise<void> {
    const key = { key: 'Unidentified', windowsVirtualKeyCode: 229 };
    await this.#cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', ...key });
    await edit();
    await this.#cdp.send('Input.dispatchKeyEvent', { type: 'keyUp', ...key });
  }
}
