import type { Component } from 'svelte';
import { loadFont } from '../terminal/font.ts';

type TerminalPage = Component<{ id: string }>;

export const loadSessionPage = (): Promise<TerminalPage> => withFont(import('./SessionPage.svelte'));
export const loadReviewPage = (): Promise<TerminalPage> => withFont(import('../review/ReviewPage.svelte'));

/** The emulator is most of the app's script, and no other page needs it. */
async function withFont(module: Promise<{ default: TerminalPage }>): Promise<TerminalPage> {
  const [page] = await Promise.all([module, loadFont()]);
  return page.default;
}
