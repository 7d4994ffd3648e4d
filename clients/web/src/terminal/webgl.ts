import type { Terminal } from '@xterm/xterm';
import { device } from '../phone/device.svelte.ts';

/** Moves a terminal from the DOM renderer to WebGL. Where that fails, or its context is lost later, the DOM draws. */
export async function preferWebgl(terminal: Terminal, disposed: AbortSignal): Promise<void> {
  // A phone may drop a context whenever it sleeps, and xterm.js then shows nothing for three seconds.
  if (device.touch) return;
  const module = await import('@xterm/addon-webgl').catch(() => null);
  if (!module || disposed.aborted) return;
  const addon = new module.WebglAddon();
  try {
    terminal.loadAddon(addon);
  } catch {
    return addon.dispose();
  }
  addon.onContextLoss(() => addon.dispose());
  // The font's other scripts load on first use, by when their glyphs have been cached in the fallback font.
  document.fonts.addEventListener('loadingdone', () => terminal.clearTextureAtlas(), { signal: disposed });
}
