import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { expect } from 'vitest';

const QUIET = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

const WHOLE = ['chromium', 'chromium-browser', 'google-chrome'];

/**
 * Without WebGL the DOM renderer draws, and a test can read the screen as text. Chromium's headless shell spares each
 * profile a window's own pages; notifications and installing an app need the `whole` browser.
 */
export function launch({ webgl = false, whole = false } = {}): Promise<Browser> {
  const graphics = webgl
    ? ['--use-angle=swiftshader', '--enable-unsafe-swiftshader']
    : ['--disable-gpu', '--disable-3d-apis'];
  const executablePath = findProgram(whole ? WHOLE : ['chromium-headless-shell', ...WHOLE]);
  return chromium.launch({ executablePath, args: [...QUIET, ...graphics] });
}

function findProgram(names: string[]): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
  if (!found) throw new Error('The web tests need chromium on PATH.');
  return found;
}

/** Chromium itself logs every refused request, and these are refusals that the app expects and shows. A relay that is starting answers 503. */
const EXPECTED =
  /^Failed to load resource: .*(status of (4\d\d|503)|ERR_CONNECTION_(REFUSED|RESET)|ERR_INTERNET_DISCONNECTED)|^WebSocket connection to .* failed/;

/** One browser tab, as a person uses it. */
export class Tab {
  readonly page: Page;
  /** Console errors, which include violations of the content security policy, and uncaught exceptions. */
  readonly problems: string[] = [];

  constructor(page: Page) {
    this.page = page;
    page.on('pageerror', (error) => this.problems.push(error.stack ?? error.message));
    page.on('console', (message) => {
      if (message.type() !== 'error') return;
      if (!EXPECTED.test(message.text()) || !`${message.location().url} ${message.text()}`.includes('/api/v1/'))
        this.problems.push(message.text());
    });
  }

  /** In a browser profile of its own. */
  static async open(browser: Browser, options: BrowserContextOptions = {}): Promise<Tab> {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 760 },
      permissions: ['clipboard-read', 'clipboard-write'],
      // Without a GPU, drawing animations is a large part of a test's CPU.
      reducedMotion: 'reduce',
      ...options,
    });
    return new Tab(await context.newPage());
  }

  button(name: string): Locator {
    return this.page.getByRole('button', { name, exact: true });
  }

  get dialog(): Locator {
    return this.page.getByRole('dialog');
  }

  /** Presses a dialog's button, and waits for the dialog to go. */
  async confirm(name: string): Promise<void> {
    await this.dialog.getByRole('button', { name, exact: true }).click();
    await this.dialog.waitFor({ state: 'detached' });
  }

  async goTo(name: string): Promise<void> {
    await this.page.getByRole('navigation').getByRole('link', { name }).click();
  }

  async choose(item: string, menu = 'Session menu'): Promise<void> {
    await this.button(menu).click();
    await this.page.getByRole('menuitem', { name: item, exact: true }).click();
  }

  async sees(text: string | RegExp): Promise<void> {
    await this.page.getByText(text).first().waitFor();
  }

  async hasStatus(name: string, text: string | RegExp): Promise<void> {
    await expect.poll(() => this.page.getByRole('status', { name }).innerText()).toMatch(text);
  }

  lines(): Promise<string[]> {
    return this.page
      .locator('.xterm-rows > div')
      .evaluateAll((rows) => rows.map((row) => row.textContent.replaceAll('\u00a0', ' ').trimEnd()));
  }

  async shows(text: string | RegExp): Promise<void> {
    await expect.poll(async () => (await this.lines()).join('\n')).toMatch(text);
  }

  /** Types into whatever has the focus, which must be the terminal. */
  async run(command: string): Promise<void> {
    await this.page.keyboard.insertText(command);
    await this.page.keyboard.press('Enter');
  }

  /** The middle of the cell where some text starts, in a row with no wide characters. */
  async pointAt(text: string): Promise<{ x: number; y: number }> {
    await this.shows(text);
    const lines = await this.lines();
    const row = lines.findIndex((line) => line.includes(text));
    const [cols = 0] = (await this.page.getByText(/^\d+×\d+/).innerText()).split('×').map(Number);
    const { x, y, width, height } = (await this.page.locator('.xterm-screen').boundingBox())!;
    return { x: x + ((lines[row]!.indexOf(text) + 0.5) * width) / cols, y: y + ((row + 0.5) * height) / lines.length };
  }

  clipboard(): Promise<string> {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async paste(text: string): Promise<void> {
    await this.page.evaluate((pasted) => navigator.clipboard.writeText(pasted), text);
    await this.page.keyboard.press(process.platform === 'darwin' ? 'Meta+V' : 'Control+Shift+V');
  }

  async shortcut(letter: 'C' | 'F'): Promise<void> {
    await this.page.keyboard.press(`${process.platform === 'darwin' ? 'Meta' : 'Control+Shift'}+${letter}`);
  }
}
