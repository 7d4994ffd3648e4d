import type { Role } from '@ptyline/protocol';
import type { Browser, BrowserContextOptions, Cookie } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { Stack } from '../support/stack.ts';
import { launch, Tab } from './browser.ts';

export const PASSWORD = 'a long enough password';

/** A relay, a host and a browser, with the people of one test file. */
class Scene {
  stack!: Stack;
  browser!: Browser;
  tabs: Tab[] = [];
  #ownerCookies: Cookie[] | undefined;

  get owner(): Stack['owner'] {
    return this.stack.owner;
  }

  get url(): string {
    return this.stack.url;
  }

  async tab(options?: BrowserContextOptions, browser = this.browser): Promise<Tab> {
    const tab = await Tab.open(browser, options);
    this.tabs.push(tab);
    return tab;
  }

  /** Starts a shell in the shared workspace, and gives its id. */
  async shell(): Promise<string> {
    const { id } = await this.stack.session(undefined);
    await this.stack.shows(id, '$');
    return id;
  }

  async ownerAt(path: string, options?: BrowserContextOptions, browser?: Browser): Promise<Tab> {
    const tab = await this.tab(options, browser);
    // The login link works once, so the owner's later browsers get a copy of its cookie.
    if (this.#ownerCookies) await tab.page.context().addCookies(this.#ownerCookies);
    else this.#ownerCookies = await this.#redeem(tab, this.stack.loginUrl);
    await tab.page.goto(this.url + path);
    return tab;
  }

  /** The owner, in control of a session that has taken the size of their window. */
  async controller(id: string, options?: BrowserContextOptions): Promise<Tab> {
    const tab = await this.ownerAt(`/s/${id}`, options);
    await tab.hasStatus('Control', 'You have control');
    await expect.poll(async () => (await tab.lines()).length).toBeGreaterThan(24);
    await tab.shows('$');
    return tab;
  }

  /** A new member of the shared workspace, watching a session if one is given. */
  async member(name: string, role: Role, session?: string, options?: BrowserContextOptions): Promise<Tab> {
    const tab = await this.memberAt(session ? `/s/${session}` : '', name, role, options);
    if (session) await tab.hasStatus('Connection', 'live');
    return tab;
  }

  async memberAt(path: string, name: string, role: Role, options?: BrowserContextOptions): Promise<Tab> {
    const { link } = await this.owner.call('user.add', { name, role, workspace: 'ops' });
    const tab = await this.tab(options);
    await this.#redeem(tab, link, PASSWORD);
    await tab.page.goto(this.url + path);
    return tab;
  }

  async size(session: string): Promise<{ cols: number; rows: number }> {
    const { cols, rows } = await this.owner.call('session.status', { session });
    return { cols, rows };
  }

  async output(session: string): Promise<string> {
    return Buffer.from((await this.owner.call('session.output', { session })).data, 'base64').toString();
  }

  async #redeem(tab: Tab, link: string, password?: string): Promise<Cookie[]> {
    const data = { code: new URL(link).hash.slice(1), password, cookie: true, label: 'Test browser' };
    await tab.page.request.post(`${this.url}/api/v1/auth/redeem`, {
      data,
      headers: { origin: this.url },
      failOnStatusCode: true,
    });
    return tab.page.context().cookies();
  }
}

/**
 * Every test that uses it also asserts that no page logged an error or broke the content security policy. The relay is
 * on Postgres unless `pglite` is set; `whole` is as for `launch`.
 */
export function useScene(env = {}, { whole = false, pglite = false } = {}): Scene {
  const scene = new Scene();
  beforeAll(async () => {
    scene.stack = await (pglite ? Stack.start(env) : Stack.onPostgres(env));
    scene.browser = await launch({ whole });
  });
  afterEach(async () => {
    const tabs = scene.tabs.splice(0);
    const problems = tabs.flatMap((tab) => tab.problems);
    await Promise.all(tabs.map(({ page }) => page.context().close()));
    expect(problems).toEqual([]);
  });
  afterAll(async () => {
    await scene.browser?.close();
    await scene.stack?.close();
  });
  return scene;
}
