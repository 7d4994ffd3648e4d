import type { Component } from 'svelte';
import { loadFont } from '../terminal/font.ts';

/** The emulator is most of the app's script, and no other page needs it. */
export async function loadSessionPage(): Promise<Component<{ id: string }>> {
  const [page] = await Promise.all([import('./SessionPage.svelte'), loadFont()]);
  return page.default;
}
